"""Help for the options of reading and simulating, apart from their models so `--help` is quick."""

import re
from collections.abc import Callable

READ = {
    "lattice": "The sites as a chain (64), ROWSxCOLUMNS (8x8) or LAYERSxROWSxCOLUMNS (4x4x4).",
    "periodic": "Whether the lattice wraps around.",
    "kind": "What a site holds: levels, real or angle (radians). One for each channel.",
    "coding": "The numbers that the file's values stand for, lowest first: 1,0 flips bits.",
    "missing": "The value that marks a missing site, beside NaN and empty cells.",
    "bit_order": "Where site 0 is in a bit string or a row: left or right.",
    "bases": "The Pauli bases that 0, 1 and 2 stand for, such as XYZ or ZXY.",
    "empty_sites": "Shots with unfilled traps or missing sites: drop them, or keep them (missing).",
    "layout": "Arrays as a grid (θ axes, shots, lattice) or as a list (shots, lattice).",
    "axes": "The arrays that are a grid's axes, in the order of its dimensions.",
    "channels": "The arrays, columns or registers that hold the shots.",
    "transpose": "Whether sites are rows and shots are columns.",
    "parameters": "The columns (names, or numbers from 1) or metadata that are θ, or none.",
    "counts": "The column (name, or number from 1) that counts each row's shots, or none.",
    "ignore": "Columns (names, or numbers from 1), arrays or metadata to leave out.",
    "theta": "θ of equal blocks of shots: delta=0,0.5,1 or, for a grid, a=0:1:11;b=1,2.",
    "files": "Read only the files that match this pattern, such as *_samples.csv.",
    "exclude": "Files to leave out: names or patterns, with ; between them.",
    "hyphens": "Whether the sign in names such as h-1.5 or h_m1.5 is a minus or a separator.",
    "underscores": "Whether the last _ in names such as h_1_5 is a decimal point or a separator.",
    "rounding": "For θ that was read back with noise: groups (of close values), h=0.01, or none.",
    "names": "New names of the parameters, in order.",
    "units": "Units of the parameters, in order.",
    "name": "The name of the data set.",
    "holdout": "The fraction of each point's shots that is held out; 0.1 by default.",
}

SIMULATE = {
    "seed": "Seed of the shots and of a planted gauge.",
    "paper": "Start from the paper's size, grid and shots.",
    "size": "Sites along one edge of the lattice, or along the chain.",
    "shots": "Shots at each point.",
    "grid": "Points along each axis, such as 21x20, over the usual ranges.",
    "theta": "The values of some or all axes, such as T=1.5:3.5:21 or h1=0.05;h2=-0.7,0.7.",
    "basis": "Cluster chain: random for shadows, or letters such as X or XZ, repeated along it.",
    "readout_error": "Rydberg array: the chance that an atom is read wrongly; 0.01 by default.",
    "loss": "Rydberg array: the chance that an atom is lost, which leaves its site missing.",
    "sweeps": "Rydberg array: Monte Carlo sweeps while Δ/Ω rises by one; more is a slower ramp.",
    "gauge": "Mattis models: each site's sign or angle, in place of a random gauge.",
}


def spell_options(text: str, spell: Callable[[str], str]) -> str:
    """A message with each `keyword` of a read option as an interface names it: a flag, a label."""
    return re.sub(f"`({'|'.join(READ)})`", lambda found: spell(found[1]), text)
