"""The type of an array whose shape and dtype are stated where it is defined."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
