"""`python -m reproduce [NAME...]` makes some parts, or all, and rewrites them in docs/papers.md."""

import sys
import time
from importlib import import_module

from reproduce.frame import Page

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
    for name in names or PARTS:
        start, page = time.monotonic(), Page(name)
        import_module(f"reproduce.{name}").main(page)
        page.write()
        print(f"{name} took {time.monotonic() - start:.0f} s.\n", file=sys.stderr)


if __name__ == "__main__":
    main(sys.argv[1:])
