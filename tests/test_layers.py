import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

import skface

ROOT = Path(skface.__file__).parent
LAYERS = [
    *("photos", "networks", "detection", "alignment", "mixture", "metrics"),
    *("features", "identification", "verification", "datasets", "persistence"),
    *("recipes", "gallery", "library", "experiments", "cli", "testing"),
]


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def imports(tree, package):
    """Yield each imported name in full, as a list of its parts."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from ([*module.split("."), alias.name] for alias in node.names)


def faults(source, layer, package):
    above = LAYERS[: LAYERS.index(layer)] if layer in LAYERS else []
    for top, *rest in imports(ast.parse(source), package):
        other = rest[0] if top == "skface" and rest else None
        if top != "skface":
            allowed = not any(map(is_private, rest))
        elif other is None or (other in skface.__all__ and other not in LAYERS):
            allowed = layer in ("cli", "testing")
        elif other in LAYERS and other != layer:
            allowed = other in above and not any(map(is_private, rest))
        else:  # The package itself, or a helper module that all share.
            allowed = other == layer or not any(map(is_private, rest[1:]))
        if not allowed:
            yield ".".join([top, *rest])


def test_imports_go_one_way_and_take_public_names():
    for path in ROOT.rglob("*.py"):
        parts = path.relative_to(ROOT).with_suffix("").parts
        if parts != ("__main__",):
            package = ".".join(["skface", *parts[:-1]])
            assert list(faults(path.read_text("utf-8"), parts[0], package)) == [], path


@pytest.mark.parametrize(
    "line",
    [
        "from ..gallery import Gallery",
        "import skface.gallery",
        "from skface import Gallery",
        "from skface.gallery import Gallery",
        "from ..photos._face import Face",
        "from ..photos import _face",
        "from sklearn.utils._tags import Tags",
        "import sklearn.utils._tags",
    ],
)
def test_the_check_sees_each_kind_of_fault(line):
    assert list(faults(line, "metrics", "skface.metrics"))


def test_no_package_uses_private_attributes_of_anothers_objects():
    for folder in filter(Path.is_dir, ROOT.iterdir()):
        trees = [ast.parse(path.read_text("utf-8")) for path in folder.glob("*.py")]
        nodes = [node for tree in trees for node in ast.walk(tree)]
        attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
        own = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
        own |= {
            a.attr
            for a in attributes
            if ast.unparse(a.value) in ("self", "cls", "super()")
        }
        own |= {"_asdict", "_fields", "_replace"}  # Public in named tuples.
        assert {a.attr for a in attributes if is_private(a.attr)} <= own, folder
