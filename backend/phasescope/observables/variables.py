"""The variables of a data set, and the products of them that are worth taking."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from phasescope.arrays import CACHE_CELLS
from phasescope.data import Dataset
from phasescope.data.measurements import Coding, Factors, symbol_of
from phasescope.data.variable import Variable


@dataclass(frozen=True, eq=False)
class Variables:
    data: Dataset
    by_channel: Sequence[Sequence[Variable]]

    @classmethod
    def of(cls, data: Dataset, coding: Coding = "auto") -> "Variables":
        """With two levels written as `coding` says. A single channel chooses its own symbol."""
        rows = data.rows_of("train")
        sample = rows[:: 2 * len(rows) * data.sites // CACHE_CELLS + 1]
        symbols = [symbol_of(channel.name) for channel in data.channels]
        found = []
        for place, (channel, symbol) in enumerate(zip(data.channels, symbols, strict=True)):
            unique = symbol if symbol and symbols.count(symbol) == 1 else f"x{place}"
            base = Variable(place, unique if len(symbols) > 1 else "")
            found.append(channel.measurement.variables(base, coding, sample))
        return cls(data, found)

    def products(self, order: int) -> list[Factors]:
        """Of `order` variables of one channel."""
        pairs = zip(self.data.channels, self.by_channel, strict=True)
        return [f for channel, own in pairs for f in channel.measurement.products(own, order)]

    def spins(self) -> list[Variable]:
        """Those that are correlated with themselves, and so have a structure factor."""
        return [first for first, second in self.products(2) if first == second]

    def mixed(self) -> list[Factors]:
        """The pairs from two channels."""
        singles = (single for (single,) in self.products(1))
        return [(a, b) for a, b in combinations(singles, 2) if a.channel != b.channel]
