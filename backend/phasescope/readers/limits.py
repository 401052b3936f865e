"""How much can be read. Each limit is checked before the memory is spent."""

from phasescope.errors import PhasescopeError

UPLOAD_BYTES = 8 * 2**30
UNPACKED_BYTES = 16 * 2**30
JSON_BYTES = 2 * 2**30
FILES = 100_000
ROWS = 10**8
SITES = 10**5
POINTS = 10**6
PARAMETERS = 1000
LEVELS = 32
SHOTS = 10**15


def check(count: float, limit: int, what: str) -> None:
    if count > limit:
        raise PhasescopeError(f"There are {count:,.0f} {what}; the limit is {limit:,}.")
