"""Run the command line as a process of its own."""

import atexit
import gc

from .cli import main


def run() -> None:
    """Start ``skface``, without collecting garbage among freshly imported modules."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # Python 3.11 maps and unmaps memory at each call that crosses a 16 kB chunk of its
    # stack (python/cpython#142183), which costs SciPy's imports up to half a second.
    # One large frame makes it take a chunk that holds them all.
    main.__code__ = main.__code__.replace(co_stacksize=2**14)
    main()


if __name__ == "__main__":
    run()
