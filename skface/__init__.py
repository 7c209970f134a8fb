"""Face verification and identification as scikit-learn estimators."""

import lazy_loader

__version__ = "0.4.0"

# The public names are in __init__.pyi. Each is imported on first use, which keeps
# scikit-learn out of `skface --help`.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
