"""Shots at points θ, on sites with coordinates."""

from phasescope.data.channel import MISSING, Channel
from phasescope.data.dataset import Dataset, Parameter, Part
from phasescope.data.lattice import Lattice
from phasescope.data.layer import Layer

__all__ = ["MISSING", "Channel", "Dataset", "Lattice", "Layer", "Parameter", "Part"]
