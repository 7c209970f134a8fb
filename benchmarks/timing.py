"""Time two ways of doing a job, and print a row of a Markdown table."""

import contextlib
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psutil

HEADER = (
    "| Job | skface | Peak MB | Against | Time | Ratio |\n|---|---|---|---|---|---|"
)


def seconds(job, budget=1.0):
    """Return the best time of as many runs as fit in the budget, and at least one."""
    times = []
    while sum(times) < budget and len(times) < 200:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def on_threads(function, items, size=16):
    """Return a job that maps a function over items, with a thread per core."""

    def job():
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(pool.map(lambda part: list(map(function, part)), parts))

    parts = [items[start : start + size] for start in range(0, len(items), size)]
    return job


def measure(job):
    """Return the time, and the most memory that the process held meanwhile."""
    process, done, sizes = psutil.Process(), threading.Event(), []

    def watch():
        sizes.append(process.memory_info().rss)
        while not done.wait(0.02):
            sizes.append(process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        elapsed = seconds(job)
    finally:
        done.set()
        watcher.join()
    return elapsed, max(sizes) / 1e6


def run_python(*arguments, repeats=1):
    """Return the best time of a new Python process, and its peak memory."""
    runs = []
    for _ in range(repeats):
        start = time.perf_counter()
        child = subprocess.Popen(
            [sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL
        )
        peak = 0
        # The kernel's own peak would include what this process held when it forked.
        while child.poll() is None:
            with contextlib.suppress(psutil.Error):
                peak = max(peak, psutil.Process(child.pid).memory_info().rss)
            time.sleep(0.005)
        if child.returncode:
            raise RuntimeError(f"{arguments} exited with {child.returncode}")
        runs.append((time.perf_counter() - start, peak / 1e6))
    return min(runs)


def text(elapsed):
    return (
        f"{1000 * elapsed:.3g} ms"
        if elapsed < 0.9995
        else f"{elapsed:,.{elapsed < 100:d}f} s"
    )


def row(name, ours, *peers):
    """Print a job beside each peer.

    `ours` is a function, or (seconds, MB). A peer is a name, a function or seconds,
    and optionally how many times that work the whole job is, which is marked "~".
    """
    elapsed, memory = measure(ours) if callable(ours) else ours
    cells = f"| {name} | {text(elapsed)} | {memory:,.0f} |"
    for peer, job, *scale in peers:
        theirs = (seconds(job) if callable(job) else job) * (scale[0] if scale else 1)
        ratio = theirs / elapsed
        shown = "~" * len(scale) + text(theirs)
        print(f"{cells} {peer} | {shown} | {float(f'{ratio:.3g}'):,g} |")
        cells = "| | | |"
    if not peers:
        print(f"{cells} | | |")
    sys.stdout.flush()


def row_in_turns(name, ours, peers):
    """Print the medians of five turns, since threads' speed wanders by the second."""
    turns = [(measure(ours), *map(seconds, peers.values())) for _ in range(5)]
    median, *theirs = (sorted(times)[2] for times in zip(*turns, strict=True))
    row(name, median, *zip(peers, theirs, strict=True))
