"""Shots at points θ, on sites with coordinates."""

from phasescope.data.channel import Channel
from phasescope.data.dataset import Dataset, Parameter, Part
from phasescope.data.lattice import Lattice
from phasescope.data.layer import Layer
from phasescope.data.measurements import MISSING, PAULIS

__all__ = ["MISSING", "PAULIS", "Channel", "Dataset", "Lattice", "Layer", "Parameter", "Part"]
