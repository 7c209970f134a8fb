"""Face regions in XMP, as the Metadata Working Group's guidelines 2.0 define them.

A region's area is its centre and size, as shares of the image as it is stored, which is
before the EXIF orientation turns it.
"""

from typing import Any, NamedTuple

from lxml import etree

Box = tuple[float, float, float, float]

_SPACES = {
    "x": "adobe:ns:meta/",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "stArea": "http://ns.adobe.com/xmp/sType/Area#",
    "stDim": "http://ns.adobe.com/xap/1.0/sType/Dimensions#",
}
_EMPTY = '<x:xmpmeta xmlns:x="{x}"><rdf:RDF xmlns:rdf="{rdf}"/></x:xmpmeta>'
_REGIONS = "//mwg-rs:RegionList/*/rdf:li"


class Region(NamedTuple):
    """A name, perhaps empty, and left, top, right and bottom from 0 to 1."""

    name: str
    box: Box

    def overlaps(self, other: "Region") -> bool:
        """Say whether each holds the other's centre."""
        return all(
            a.box[i] <= (b.box[i] + b.box[i + 2]) / 2 <= a.box[i + 2]
            for a, b in ((self, other), (other, self))
            for i in (0, 1)
        )


def read_regions(packet: bytes) -> list[Region]:
    """Return the faces that a packet marks."""
    return [region for _, region in _faces(_parse(packet))]


def with_regions(
    packet: bytes, regions: list[Region], size: tuple[int, int]
) -> tuple[bytes | None, list[tuple[str, str]]]:
    """Add names to a packet, for the faces that have none there.

    Return the packet, or None if it is unchanged; and for each face that had a name,
    that one and the one given.
    """
    tree, is_changed = _parse(packet or _EMPTY.format_map(_SPACES).encode()), False
    known, kept = _faces(tree), []
    for region in regions:
        there = [(item, other) for item, other in known if other.overlaps(region)]
        if names := [other.name for _, other in there if other.name]:
            kept += [(name, region.name) for name in names]
            continue
        item = (
            there[0][0] if there else _new_region(_region_list(tree, size), region.box)
        )
        _set_name((_find(item, "rdf:Description") or [item])[0], region.name)
        is_changed = True
    return etree.tostring(tree, encoding="UTF-8") if is_changed else None, kept


def _parse(packet: bytes) -> Any:
    parser = etree.XMLParser(resolve_entities=False, no_network=True)
    try:
        tree = etree.fromstring(packet.strip(b"\0 \t\r\n"), parser).getroottree()
    except etree.XMLSyntaxError as error:
        raise ValueError(f"its XMP is malformed ({error.msg}).") from None
    if not _find(tree, "//rdf:RDF"):
        raise ValueError("it is not XMP.")
    return tree


def _find(node: Any, path: str) -> list:
    return node.xpath(path, namespaces=_SPACES)


def _value(node: Any, field: str) -> str:
    """Return a field, which RDF may write as an attribute or an element."""
    paths = (
        f"{inner}{kind}{field}"
        for inner in ("", "rdf:Description/")
        for kind in ("@", "")
    )
    return node.xpath(f"string({'|'.join(paths)})", namespaces=_SPACES).strip()


def _faces(tree: Any) -> list[tuple[Any, Region]]:
    faces = []
    for item in _find(tree, _REGIONS):
        areas = _find(item, "mwg-rs:Area|rdf:Description/mwg-rs:Area")
        numbers = [
            _value(area, f"stArea:{key}") for area in areas[:1] for key in "xywh"
        ]
        if _value(item, "mwg-rs:Type") in ("Face", "") and numbers and all(numbers):
            x, y, width, height = map(float, numbers)
            box = x - width / 2, y - height / 2, x + width / 2, y + height / 2
            faces.append((item, Region(_value(item, "mwg-rs:Name"), box)))
    return faces


def _qualified(name: str) -> str:
    prefix, _, local = name.partition(":")
    return f"{{{_SPACES[prefix]}}}{local}"


def _add(parent: Any, tag: str, fields: dict[str, object] | None = None) -> Any:
    attributes = {_qualified(key): str(value) for key, value in (fields or {}).items()}
    spaces = {
        p: _SPACES[p]
        for p in (name.partition(":")[0] for name in [tag, *(fields or ())])
    }
    return etree.SubElement(parent, _qualified(tag), attributes, spaces)


def _region_list(tree: Any, size: tuple[int, int]) -> Any:
    if bags := _find(tree, "//mwg-rs:RegionList/*"):
        return bags[0]
    if found := _find(tree, "//mwg-rs:Regions"):
        regions = (_find(found[0], "rdf:Description") or found)[0]
    else:
        about = [*_find(tree, "//rdf:RDF/rdf:Description/@rdf:about"), ""][0]
        about = _add(
            _find(tree, "//rdf:RDF")[0], "rdf:Description", {"rdf:about": about}
        )
        regions = _add(about, "mwg-rs:Regions", {"rdf:parseType": "Resource"})
        fields = {"stDim:w": size[0], "stDim:h": size[1], "stDim:unit": "pixel"}
        _add(regions, "mwg-rs:AppliedToDimensions", fields)
    return _add(_add(regions, "mwg-rs:RegionList"), "rdf:Bag")


def _new_region(bag: Any, box: Box) -> Any:
    left, top, right, bottom = box
    numbers = (left + right) / 2, (top + bottom) / 2, right - left, bottom - top
    area: dict[str, object] = {
        f"stArea:{k}": f"{n:.6f}" for k, n in zip("xywh", numbers, strict=True)
    }
    item = _add(bag, "rdf:li", {"rdf:parseType": "Resource"})
    _add(item, "mwg-rs:Type").text = "Face"
    _add(item, "mwg-rs:Area", area | {"stArea:unit": "normalized"})
    return item


def _set_name(region: Any, name: str) -> None:
    region.attrib.pop(_qualified("mwg-rs:Name"), None)
    (_find(region, "mwg-rs:Name") or [_add(region, "mwg-rs:Name")])[0].text = name
