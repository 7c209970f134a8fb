import importlib
import inspect
import pydoc
from functools import cached_property

import pytest
from numpydoc.validate import validate

import skface

from .test_layers import LAYERS, ROOT

# A summary may start on the first line, and needs no paragraph after it.
IGNORED = {"GL01", "ES01", "SA04", "RT02"}
ONLY_ON_CLASSES = {"SA01", "EX01"}


def public_objects():
    """Yield the full name of each public class, method and function."""
    for layer in LAYERS:
        if layer == "cli" or not list(ROOT.glob(f"{layer}*")):
            continue
        module = importlib.import_module(f"skface.{layer}")
        for name in getattr(module, "__all__", set(dir(module)) & set(skface.__all__)):
            value = getattr(module, name)
            if inspect.isfunction(value) or inspect.isclass(value):
                yield f"skface.{layer}.{name}"
            if inspect.isclass(value):
                yield from (f"skface.{layer}.{name}.{m}" for m in methods(value))


def methods(cls):
    """An override with no docstring inherits one, which is checked at its source."""
    for name, member in inspect.getmembers(cls, inspect.isroutine):
        is_ours = (getattr(member, "__module__", None) or "").startswith("skface")
        inherits = not member.__doc__ and inspect.getdoc(member)
        is_property = isinstance(member, cached_property)
        if name[0] != "_" and is_ours and not (inherits or is_property):
            yield name


@pytest.mark.parametrize("layer", LAYERS)
def test_numpydoc(layer):
    errors = []
    for name in public_objects():
        if name.split(".")[1] == layer:
            result = validate(name)
            is_class = name.count(".") == 2 and name.split(".")[2][0].isupper()
            ignored = IGNORED if is_class else IGNORED | ONLY_ON_CLASSES
            errors += [(name, *e) for e in result["errors"] if e[0] not in ignored]
    assert not errors, "\n".join(map(str, errors))


def test_help_shows_types_by_their_short_names():
    """Without postponed annotations, each ArrayLike is spelt out over several lines."""
    functions = filter(inspect.isfunction, map(pydoc.locate, public_objects()))
    assert not [f for f in functions if "numpy._typing" in str(inspect.signature(f))]
