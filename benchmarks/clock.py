"""Timing a call, and a whole command with its peak memory."""

import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Row = tuple[str, ...]

# A child inherits its parent's peak memory, so a small process stands between us and the command.
_METER = """import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def seconds(value: float) -> str:
    return f"{value * 1000:.0f} ms" if value < 0.995 else f"{value:.1f} s"


@dataclass(frozen=True)
class Cost:
    seconds: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{seconds(self.seconds)}, {self.gigabytes:.2f} GB"


def timed(call: Callable[..., Any], *arguments: Any, **keywords: Any) -> float:
    start = time.perf_counter()
    call(*arguments, **keywords)
    return time.perf_counter() - start


def command(*arguments: object) -> Cost:
    """`phasescope ARGUMENTS`, start-up included."""
    words = [Path(sys.executable).with_name("phasescope"), *map(str, arguments)]
    done = subprocess.run([sys.executable, "-c", _METER, *words], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    elapsed, kibibytes = map(float, done.stdout.split())
    return Cost(elapsed, kibibytes * 1024 / 1e9)
