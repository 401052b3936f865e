"""QDisc Figs. 3g and 7e and Table 6: the sizes of X-bubbles in the cluster Ising chain."""

import numpy as np

from phasescope.analysis.bubbles import bubbles
from phasescope.arrays import Array
from reproduce.drawing import heat
from reproduce.frame import Page, simulated

_SLOW_DECAY = -1.5
"""Table 6 covers the points whose η is above this."""


def _span(values: Array) -> str:
    return f"{values.min():.3f} to {values.max():.3f}"


def _straight_line(sizes: Array, probability: Array) -> tuple[float, float]:
    """R² and RMSE, in P, of an exponential that is fitted to log P."""
    s, p = sizes[probability > 0], probability[probability > 0]
    squares = np.mean((np.exp(np.polyval(np.polyfit(s, np.log(p), 1), s)) - p) ** 2)
    return 1 - squares / p.var(), np.sqrt(squares)


def main(page: Page) -> None:
    data = simulated("cluster", paper=True, basis="X").data
    found = bubbles(data)
    power, exponential, sizes = found.power, found.exponential, found.sizes
    mirrored = [np.abs(data.theta - (0.05, h2)).sum(axis=1).argmin() for h2 in (0.7, -0.7)]
    with page.figure("bubbles", 1, 4, "Sizes of X-bubbles, and the fits to them") as axes:
        for point, colour in zip(mirrored, ("C0", "C1"), strict=True):
            label = f"h2 = {data.theta[point, 1]:.2f}"
            axes[0].loglog(sizes, found.probability[point], "." + colour, label=label)
            axes[0].plot(sizes, power.curve[point], colour)
            axes[0].plot(sizes, exponential.curve[point], ":" + colour)
        axes[0].set(xlabel="s", ylabel="P(s)", ylim=(1e-4, 1), title="3g: power (—), exp. (···)")
        axes[0].legend()
        heat(axes[1], data, power.slope.clip(-2), "7e: exponent η, from −2 up")
        heat(axes[2], data, power.r2.clip(0), "R² of the power law")
        heat(axes[3], data, exponential.r2.clip(0), "R² of the exponential")
    slow = power.slope > _SLOW_DECAY
    lines = np.array([_straight_line(sizes, own) for own in found.probability[slow]]).T
    page.table(
        ["Table 6", "R², paper", "R², ours", "RMSE, paper", "RMSE, ours"],
        [
            [
                "Power law",
                "0.989 to 0.999",
                _span(power.r2[slow]),
                "0.004 to 0.015",
                _span(power.rmse[slow]),
            ],
            [
                "Exponential",
                "0.571 to 0.778",
                _span(exponential.r2[slow]),
                "0.059 to 0.103",
                _span(exponential.rmse[slow]),
            ],
            ["Exponential, as a line through log P", "", _span(lines[0]), "", _span(lines[1])],
        ],
    )
    top = np.nanargmax(power.slope)
    page.say(
        f"η is largest, {power.slope[top]:.2f} ± {power.error[top]:.2f}, at (h1, h2) = "
        f"({data.theta[top, 0]:.2f}, {data.theta[top, 1]:.2f}), which is the paper's place with "
        f"Eq. 17's sign of h2. The table covers the {slow.sum()} points with η > {_SLOW_DECAY}. "
        "The power law fits about as well as published, but we cannot confirm that it beats an "
        "exponential: with the same loss for both, least squares in P, the exponential is the "
        f"better at {np.sum(exponential.r2[slow] > power.r2[slow])} of them. It falls as low as "
        "the paper's only when it is fitted to log P and scored on P. The paper does not say how "
        f"it fitted, and {data.sites} sites give little more than one decade of s."
    )
