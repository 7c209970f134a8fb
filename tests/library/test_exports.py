import base64
import csv
import json
import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image, ImageOps

from skface import Face, FaceDetector, Gallery
from skface.datasets import load_tags, save_tags
from skface.gallery import SortedFaces, load_clusters

from ..gallery.test_photos import side_by_side

NAME, BOX = "=<b>\"Zoë\" & 'co'", (10, 20, 30, 44)


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(
        f"needs {names[0]}"
    )


def exiftool(*arguments):
    return subprocess.check_output([program("exiftool"), *map(str, arguments)])


def photo_with_a_square(path, orientation):
    """Return the white square's box in the upright photo, and its stored area."""
    pixels = np.zeros((80, 120), np.uint8)
    pixels[16:40, 8:40] = 255
    (exif := Image.Exif())[274] = orientation
    Image.fromarray(pixels).save(path, exif=exif)
    upright = ImageOps.exif_transpose(Image.open(path)).convert("L")
    return upright.point(lambda v: v > 128).getbbox(), (
        24 / 120,
        28 / 80,
        32 / 120,
        24 / 80,
    )


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exiftool_and_skface_read_each_others_tags(tmp_path, orientation, suffix):
    box, area = photo_with_a_square(path := tmp_path / f"photo{suffix}", orientation)
    before = path.read_bytes()
    assert save_tags(path, [(NAME, box)])
    (read,) = json.loads(exiftool("-j", "-struct", f"{path}.xmp"))
    (region,) = read["RegionInfo"]["RegionList"]
    assert (region["Name"], region["Type"], path.read_bytes()) == (NAME, "Face", before)
    assert_allclose([region["Area"][key] for key in "XYWH"], area, atol=1e-5)
    assert read["RegionInfo"]["AppliedToDimensions"] == {
        "W": 120,
        "H": 80,
        "Unit": "pixel",
    }

    path.with_name(f"{path.name}.xmp").unlink()
    numbers = ",".join(f"{key}={n}" for key, n in zip("XYWH", area, strict=True))
    info = f"{{RegionList=[{{Name={NAME},Type=Face,Area={{{numbers}}}}}]}}"
    exiftool(f"-RegionInfo={info}", "-overwrite_original", path)
    (face,), names = load_tags(tmp_path)
    assert names.tolist() == [NAME]
    assert_allclose(face.box, box, atol=1e-3)


SIDECAR = """<?xpacket begin="" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/"><!-- mine -->
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="5"
 xmlns:m="http://www.metadataworkinggroup.com/schemas/regions/"
 xmlns:a="http://ns.adobe.com/xmp/sType/Area#">
<m:Regions rdf:parseType="Resource"><m:RegionList><rdf:Bag>
<rdf:li><rdf:Description m:Name="Ada" m:Type="Face">
<m:Area a:x="0.2" a:y="0.2" a:w="0.2" a:h="0.2"/></rdf:Description></rdf:li>
<rdf:li><rdf:Description m:Name="" m:Type="Face">
<m:Area a:x="0.8" a:y="0.2" a:w="0.2" a:h="0.2"/></rdf:Description></rdf:li>
<rdf:li><rdf:Description m:Name="Rex" m:Type="Pet">
<m:Area a:x="0.2" a:y="0.8" a:w="0.2" a:h="0.2"/></rdf:Description></rdf:li>
</rdf:Bag></m:RegionList></m:Regions></rdf:Description></rdf:RDF></x:xmpmeta>
<?xpacket end="w"?>"""


def test_a_sidecar_keeps_all_that_it_holds(tmp_path, caplog):
    Image.new("L", (100, 100)).save(path := tmp_path / "photo.jpg")
    (sidecar := tmp_path / "photo.xmp").write_text(SIDECAR)
    faces = [
        ("Eve", (11, 9, 30, 30)),
        ("Bob", (70, 10, 90, 30)),
        ("Cy", (70, 70, 90, 90)),
    ]
    assert (save_tags(path, faces), save_tags(path, faces)) == (True, False)
    assert load_tags(path)[1].tolist() == ["Ada", "Bob", "Cy"]
    assert set(caplog.messages) == {f"{path}: kept the tag 'Ada' on the face of 'Eve'."}
    for kept in (
        '<?xpacket end="w"?>',
        "<!-- mine -->",
        'xmp:Rating="5"',
        'm:Name="Rex"',
    ):
        assert kept in sidecar.read_text()
    sidecar.write_text(SIDECAR[:300])
    with pytest.raises(ValueError, match=r"photo\.xmp: its XMP is malformed"):
        save_tags(path, faces)
    assert sidecar.read_text() == SIDECAR[:300]


def test_names_go_to_tags_and_tables_and_come_back(cli, gt, family, tmp_path):
    (folder := tmp_path / "holiday").mkdir()
    side_by_side(gt[1][8], gt[2][8]).save(folder / "both.jpg")
    table = tmp_path / "faces.csv"
    assert cli("identify", family.path, folder, "--xmp", "--csv", table)[0] == 0
    with table.open(encoding="utf-8-sig") as file:
        assert {row["name"] for row in csv.DictReader(file)} == {'<b>"Bo" & co', "'=Cy"}
    assert cli("enroll", tmp_path / "new", folder)[0] == 0
    names = [d.name for d in Gallery(tmp_path / "new").identify([gt[1][0], gt[2][0]])]
    assert names == ['<b>"Bo" & co', "=Cy"]


def test_a_closed_pipe_costs_no_file(gt, family, tmp_path):
    table, (reader, writer) = tmp_path / "faces.csv", os.pipe()
    os.close(reader)
    command = "-u", "-m", "skface", "identify", family.path, gt[1][8], "--csv", table
    subprocess.run([sys.executable, *command], stdout=writer, check=False)
    os.close(writer)
    assert "accepted" in table.read_text("utf-8")


def test_blur_hides_the_stranger_and_the_place(cli, gt, family, tmp_path):
    (exif := Image.Exif())[34853] = {1: "N", 2: (52, 0, 0)}
    side_by_side(gt[0][8], gt[7][0]).save(
        path := tmp_path / "both.jpg", exif=exif, comment="home"
    )
    assert (
        cli("identify", family.path, path, "--out", tmp_path / "safe", "--blur")[0] == 0
    )
    copy = tmp_path / "safe/both.jpg"
    assert [d.name for d in family.identify_all(copy)] == ["Ada"]
    assert len(FaceDetector().detect(path)) == 2
    with Image.open(copy) as image:
        assert not image.getexif()
        assert "comment" not in image.info


USER = """<script>
URL.createObjectURL = (blob) => {
  const reader = new FileReader();
  reader.onload = () => (document.body.dataset.saved = reader.result);
  reader.readAsDataURL(blob);
  return "#";
};
HTMLAnchorElement.prototype.click = () => {};
document.querySelector("h2 input").value = %s;
document.querySelectorAll("figure button")[1].click();
document.getElementById("save").click();
document.body.dataset.link = document.querySelector("figcaption a").href;
</script>"""


def test_the_contact_sheet_saves_what_enroll_reads(faces, tmp_path):
    browser = program("chromium", "chromium-browser", "google-chrome")
    paths = [tmp_path / name for name in ('a "<i>#1.png', "b.png", "c.png", "d.png")]
    for path, face in zip(paths, faces[0], strict=False):
        Image.fromarray(face.image).save(path)
    found = [Face(path, (30, 40), (60, 40), box=BOX) for path in paths]
    SortedFaces(found, np.array([0, 0, 1, 2]), {}, {1: "</script>"}).write(
        tmp_path / "out"
    )
    with (page := tmp_path / "out/clusters.html").open("a") as file:
        file.write(USER % json.dumps(NAME))
    options = "--headless --no-sandbox --disable-background-networking --dump-dom"
    command = [browser, *options.split(), "--virtual-time-budget=3000"]
    command += [f"--user-data-dir={tmp_path / 'profile'}", page.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    saved = base64.b64decode(re.search('data-saved=".*?base64,(.*?)"', dom)[1])
    (table := tmp_path / "profile/names.csv").write_bytes(saved)
    X, y = load_clusters(table)
    assert [(face.image, face.box) for face in X] == [(paths[0], BOX), (paths[2], BOX)]
    assert y.tolist() == [NAME, "</script>"]
    assert b"\"'=<b>" in saved
    assert f'data-link="{paths[0].as_uri()}"' in dom
