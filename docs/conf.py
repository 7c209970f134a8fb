"""Sphinx settings for the manual."""

import re

project = "skface"
extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "sphinx_gallery.gen_gallery",
]
exclude_patterns = ["_build", "examples"]
html_theme = "furo"
html_title = "skface"
html_show_copyright = False
myst_heading_anchors = 3
autodoc_typehints = "none"
autodoc_member_order = "groupwise"
autodoc_default_options = {
    "members": True,
    "inherited-members": (
        "BaseEstimator,ClassifierMixin,_MetadataRequester,_SetOutputMixin,tuple"
    ),
}
napoleon_use_ivar = True
sphinx_gallery_conf = {
    "examples_dirs": "examples",
    "gallery_dirs": "auto_examples",
    "within_subsection_order": "FileNameSortKey",
    "abort_on_example_error": True,
    "download_all_examples": False,
    "write_computation_times": False,
    # The examples read their folder from the command line, which a notebook lacks.
    "notebook_extensions": set(),
}


def _list_references(app, what, name, obj, options, lines):
    """Make each docstring's references a list, as footnotes would clash on one page."""
    for i, line in enumerate(lines):
        line = re.sub(r"^(\s*)\.\. \[(\d)\] ", r"\1\2. ", line)
        lines[i] = re.sub(r"(\[\d\])_", r"\1", line)


def _skip_routing(app, what, name, obj, skip, options):
    """Leave out the methods that scikit-learn adds for metadata routing."""
    return True if re.fullmatch(r"set_\w+_request", name) else None


def setup(app):
    app.connect("autodoc-skip-member", _skip_routing)
    app.connect("autodoc-process-docstring", _list_references)
