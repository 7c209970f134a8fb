"""Spread work over the cores, or over the joblib backend that the caller chose."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache, partial
from itertools import chain
from typing import Any, TypeVar

import joblib
import numpy as np
import sklearn
from joblib.parallel import get_active_backend
from threadpoolctl import ThreadpoolController

from ._forking import process_lock

Item = TypeVar("Item")
Result = TypeVar("Result")

#: Wraps the results of a long job, given their number and the job's name.
#: The command line sets it to draw progress bars.
progress: ContextVar[Callable[[Iterable[Any], int, str], Iterable[Any]] | None] = (
    ContextVar("progress", default=None)
)

_inside_task = ContextVar("inside_task", default=False)
_blas_owner = process_lock()


def slices(n: int, size: int) -> list[slice]:
    """Cut ``range(n)`` into the fewest near-equal runs of at most ``size``."""
    count = -(-n // max(size, 1))
    return [slice(n * i // count, n * (i + 1) // count) for i in range(count)]


def even_slices(n: int, size: int) -> list[slice]:
    """Cut as :func:`slices` does, into two runs or more for every core alike.

    Inside another call's task there is one core, so the fewest runs are fastest.
    """
    if _inside_task.get():
        return slices(n, size)
    per_round = 2 * _n_cores()
    count = per_round * math.ceil(n / (per_round * size))
    return slices(n, math.ceil(n / count))


def stack(arrays: Iterable[np.ndarray], n: int) -> np.ndarray:
    """Stack ``n`` arrays as they come, without holding them all twice."""
    for i, array in enumerate(arrays):
        if i == 0:
            stacked = np.empty((n, *array.shape), array.dtype)
        stacked[i] = array
    return stacked


def parallel_map(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    n_jobs: int | None = None,
    name: str | None = None,
) -> Iterator[Result]:
    """Compute ``function(item)`` for each item, and yield the results in order.

    By default the work runs on as many threads as BLAS may use, with BLAS itself
    held to one. joblib lowers that allowance in its workers, so a call inside a
    parallel search takes only its share of the cores. A call inside another call's
    task runs in that task. No limit outlasts the call.
    """
    if _inside_task.get():
        return map(function, items)
    backend, _ = get_active_backend(prefer="threads")
    n_jobs = get_active_backend()[1] if n_jobs is None else n_jobs
    if n_jobs == 0:
        raise ValueError("n_jobs must not be 0; use None for all cores.")
    task = partial(_run_task, function, sklearn.get_config())
    if getattr(backend, "uses_threads", False) or len(items) < 2:
        results = _on_threads(task, items, n_jobs, name)
    else:
        results = deque(
            tracked(_on_workers(task, items, n_jobs or -1), len(items), name)
        )
    # Each result is let go as soon as the caller has taken it.
    return (results.popleft() for _ in range(len(results)))


def tracked(items: Iterable[Item], total: int, name: str | None) -> Iterator[Item]:
    """Pass on the items of a named job, showing progress if that is switched on."""
    track = progress.get()
    return iter(track(items, total, name) if track and name else items)


def using_jobs(n_jobs: int | None) -> AbstractContextManager[Any]:
    """Within this context, ``n_jobs=None`` means this number."""
    return nullcontext() if n_jobs is None else joblib.parallel_config(n_jobs=n_jobs)


def _run_task(
    function: Callable[[Item], Result], config: dict[str, Any], item: Item
) -> Result:
    token = _inside_task.set(True)
    try:
        with sklearn.config_context(**config):
            return function(item)
    finally:
        _inside_task.reset(token)


def _on_workers(
    task: Callable[[Item], Result], items: Sequence[Item], n_jobs: int
) -> Iterator[Result]:
    # The task holds the model, so send it a few times per worker, not once per item.
    size = -(-len(items) // (3 * max(joblib.effective_n_jobs(n_jobs), 1)))
    calls = (joblib.delayed(_run_all)(task, items[p]) for p in slices(len(items), size))
    return chain.from_iterable(joblib.Parallel(n_jobs, batch_size=1)(calls))


def _run_all(task: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    return list(_on_threads(task, items, 1))


def _on_threads(
    task: Callable[[Item], Result],
    items: Sequence[Item],
    n_jobs: int | None,
    name: str | None = None,
) -> deque[Result]:
    _keep_freed_memory()
    with one_core() as n_cores:
        if n_jobs is not None:
            n_cores = min(n_cores, n_jobs if n_jobs > 0 else n_cores + 1 + n_jobs)
        if min(n_cores, len(items)) < 2:
            return deque(tracked(map(task, items), len(items), name))
        # joblib's thread backend polls every 10 ms, a tenth of an EM iteration. MKL's
        # limit holds for one thread, so each sets it again.
        with ThreadPoolExecutor(n_cores, initializer=_limit_blas) as pool:
            return deque(tracked(pool.map(task, items), len(items), name))


@contextmanager
def one_core() -> Iterator[int]:
    """Hold BLAS to one thread and yield how many it had; 1 if another call has them."""
    if not _blas_owner.acquire(blocking=False):
        yield 1
        return
    try:
        # The most that any may use: some OpenCV wheels bring a BLAS with one thread.
        allowed = max(
            (pool.num_threads for pool in _blas().lib_controllers), default=None
        )
        with _limit_blas():
            yield min(_n_cores(), allowed or _n_cores())
    finally:
        _blas_owner.release()


def _limit_blas() -> AbstractContextManager[Any]:
    return _blas().limit(limits=1)


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@cache
def _keep_freed_memory() -> None:
    """Stop glibc from handing each batch's arrays back to the system.

    It does so until it has seen a larger one freed, and threads then wait for each
    other's page faults.
    """
    np.empty(31 * 2**20, np.uint8)


_n_cores = cache(joblib.cpu_count)
