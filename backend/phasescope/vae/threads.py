"""Using no more threads than there are free cores.

PyTorch's threads spin while they wait for one another. If a browser, or a container's quota, takes
the core of one of them, a training takes many times as long as it would on a single thread.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import torch

_WINDOW_SECONDS = 0.4
_ENOUGH = 0.75
"""The share of a core that each thread must get."""


@contextmanager
def restoring_threads() -> Iterator[None]:
    before = torch.get_num_threads()
    try:
        yield
    finally:
        torch.set_num_threads(before)


def on_free_cores(rounds: Iterator[int]) -> Iterator[int]:
    """Pass `rounds` on, and drop the threads that get no core while they are computed."""
    wall = busy = 0.0
    while True:
        began = time.perf_counter(), time.process_time()
        if (done := next(rounds, None)) is None:
            return
        wall += time.perf_counter() - began[0]
        busy += time.process_time() - began[1]
        if wall > _WINDOW_SECONDS:
            if busy / wall < _ENOUGH * torch.get_num_threads():
                torch.set_num_threads(max(int(busy / wall), 1))
            wall = busy = 0.0
        yield done
