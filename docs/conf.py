"""Sphinx settings for the manual."""

project = "skface"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
exclude_patterns = ["_build"]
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
    "exclude-members": "set_score_request,set_fit_request",
}
napoleon_use_ivar = True
