"""Run the command line as a process of its own."""

import atexit
import gc

from .cli import main


def run() -> None:
    """Start ``skface``, without collecting garbage among freshly imported modules."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    main()


if __name__ == "__main__":
    run()
