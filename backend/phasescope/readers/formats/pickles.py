"""Pickles, which are refused with the lines that convert one."""

import re

from phasescope.readers.errors import NotShots
from phasescope.readers.files import File
from phasescope.readers.log import Log
from phasescope.readers.records import Record

REFUSAL = (
    "It is pickled, and loading a pickle can run code.\n"
    "    # If you trust it, these lines convert it:\n"
    "    import numpy as np, phasescope as ps\n"
    "    data = np.load(FILE, allow_pickle=True)  # a list, a dict, an array or a result\n"
    '    ps.save(ps.load(data), "shots.npz")  # a list without θ needs theta="h=0,0.5,1"'
)


def claims(file: File) -> bool:
    pickled = re.match(rb"\x80[\x02-\x05]", file.start)
    return bool(pickled) or file.suffix in (".pkl", ".pickle", ".pt")


def read(file: File, log: Log) -> list[Record]:
    raise NotShots(REFUSAL)
