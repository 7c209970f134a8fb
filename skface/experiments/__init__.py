"""Run protocols, reproduce the papers, and report the results."""

import lazy_loader

# The names are in __init__.pyi. Loading them on first use keeps Matplotlib and
# Jinja out of `from skface import evaluate`.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
