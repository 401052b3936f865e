"""`python -m reproduce` rewrites the results in docs/papers.md from scratch.

With names it makes only those parts, and reuses the data and runs of earlier calls.
"""

import shutil
import sys
import time
from importlib import import_module

from reproduce.frame import CACHE, Page

PARTS = (
    "rydberg",
    "corners",
    "cluster",
    "cluster_formula",
    "bubbles",
    "scaling",
    "fkm",
    "j1j2_figure",
    "j1j2_tables",
    "mattis_ising",
    "mattis_xy",
)


def main(names: list[str]) -> None:
    if unknown := set(names) - set(PARTS):
        sys.exit(f"There is no part {unknown.pop()!r}. The parts are: {', '.join(PARTS)}.")
    if not names:
        shutil.rmtree(CACHE, ignore_errors=True)
    for name in names or PARTS:
        start, page = time.monotonic(), Page(name)
        import_module(f"reproduce.{name}").main(page)
        page.write()
        print(f"{name} took {time.monotonic() - start:.0f} s.\n", file=sys.stderr)


if __name__ == "__main__":
    main(sys.argv[1:])
