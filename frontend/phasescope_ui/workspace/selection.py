"""A selection: θ points painted in or out, and its short form in the address."""

import base64
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from phasescope.arrays import Array
from phasescope_ui.figures.maps import Mark

NEITHER, IN, OUT = 0, 1, 2


@dataclass(frozen=True, eq=False)
class Selection:
    labels: Array
    """(points,) uint8. With no point painted out, all that are not in count as out."""

    @classmethod
    def of(
        cls, points: int, inside: Sequence[int], outside: Sequence[int] | None = None
    ) -> "Selection":
        labels = np.zeros(points, np.uint8)
        labels[list(outside or ())] = OUT
        labels[list(inside)] = IN
        return cls(labels)

    @classmethod
    def decode(cls, text: str, points: int) -> "Selection":
        """Empty if the text is damaged or belongs to another data set."""
        try:
            raw = zlib.decompressobj(-15).decompress(
                base64.urlsafe_b64decode(text + "=="), points + 1
            )
        except (ValueError, zlib.error):
            raw = b""
        return cls(np.frombuffer(raw, np.uint8)) if len(raw) == points else cls.of(points, [])

    def encode(self) -> str:
        packed = zlib.compress(self.labels.tobytes(), 9, -15) if self.labels.any() else b""
        return base64.urlsafe_b64encode(packed).decode().rstrip("=")

    @property
    def inside(self) -> list[int]:
        return [int(point) for point in np.flatnonzero(self.labels == IN)]

    @property
    def outside(self) -> list[int] | None:
        return [int(point) for point in np.flatnonzero(self.labels == OUT)] or None

    def marks(self) -> list[Mark]:
        both = Mark("in", self.labels == IN), Mark("out", self.labels == OUT, "dash")
        return [mark for mark in both if mark.mask.any()]

    def painted(self, points: Array, label: int, mode: str) -> "Selection":
        """`mode` is new (in place of what had this label), add, or subtract (from that alone)."""
        labels = self.labels.copy()
        if mode == "new":
            labels[labels == label] = NEITHER
        if mode != "subtract":
            labels[points] = label
            return Selection(labels)
        if label == OUT and self.inside and not self.outside:
            labels[labels == NEITHER] = OUT
        labels[points[labels[points] == label]] = NEITHER
        return Selection(labels)

    def with_margin(self, edges: Array) -> "Selection":
        """Widen by one point the gap between in and out, given the (edges, 2) of neighbours."""
        near = self.labels == IN
        out = self.labels == OUT if self.outside else ~near
        while (out & ~near).sum() == out.sum():
            reached = near.copy()
            reached[edges[near[edges].any(axis=1)]] = True
            if reached.sum() == near.sum():
                break
            near = reached
        return Selection(np.where(out & ~near, OUT, self.labels == IN).astype(np.uint8))
