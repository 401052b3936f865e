import os
import sys
from importlib import import_module
from importlib.metadata import version

PARTS = ("reference", "baseline", "features", "sizes", "browser", "load")


def main(names: list[str]) -> None:
    if unknown := set(names) - {*PARTS, "gpu"}:
        sys.exit(f"There is no part {unknown.pop()!r}. The parts are: {', '.join(PARTS)}, gpu.")
    python = sys.version.split()[0]
    print(f"{os.cpu_count()} cores, Python {python}, PyTorch {version('torch')}")
    for name in names or PARTS:
        part = import_module(f"benchmarks.{name}")
        print(f"\n## {name}\n\n| {' | '.join(part.COLUMNS)} |\n|{'---|' * len(part.COLUMNS)}")
        for row in part.rows():
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
