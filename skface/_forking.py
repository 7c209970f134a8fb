"""Keep a forked child from waiting for threads that it does not have."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Condition, Lock, get_ident

_changed = Condition()
# How deep each thread is in `without_forks`, and the threads that wait to fork.
_depths: Counter[int] = Counter()
_forking: set[int] = set()


def at_fork(**hooks: Callable[[], object]) -> None:
    """Do as ``os.register_at_fork``, where processes can fork."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(**hooks)


def process_lock() -> Lock:
    """Return a lock for a module, which a forked child finds free."""
    lock = Lock()
    at_fork(after_in_child=lambda: lock.release() if lock.locked() else None)
    return lock


@contextmanager
def without_forks() -> Iterator[None]:
    """Make other threads' forks wait until this context has ended.

    SQLite keeps a table of the files that the process has locked. A child would
    inherit it, and wait for transactions that never end.
    """
    me = get_ident()
    with _changed:
        _changed.wait_for(lambda: me in _depths or not _forking)
        _depths[me] += 1
    try:
        yield
    finally:
        with _changed:
            _depths[me] -= 1
            if not _depths[me]:
                del _depths[me]
                _changed.notify_all()


def _before() -> None:
    _changed.acquire()
    _forking.add(get_ident())
    _changed.wait_for(lambda: _depths.keys() <= _forking)


def _after(is_child: bool) -> None:
    _forking.difference_update(set(_forking) if is_child else {get_ident()})
    _changed.notify_all()
    _changed.release()


at_fork(
    before=_before,
    after_in_parent=lambda: _after(is_child=False),
    after_in_child=lambda: _after(is_child=True),
)
