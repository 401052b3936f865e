"""QDisc Fig. 3h: the paper's f̃ on longer cluster chains, from DMRG ground states."""

from itertools import product
from typing import Any

import numpy as np
from matplotlib.colors import Normalize
from tenpy.algorithms.dmrg import TwoSiteDMRGEngine
from tenpy.models.lattice import Chain
from tenpy.models.model import CouplingModel, MPOModel
from tenpy.networks.mps import MPS
from tenpy.networks.site import SpinHalfSite

from phasescope.arrays import Array
from phasescope.folders import read_record, whole_folder, write_record
from phasescope.systems import simulation
from reproduce.frame import Page, cached

_SIZES = (15, 45, 75)
_H1 = (0.05, 0.1, 0.15, 0.25, 0.4)
_H2 = (0.1, 0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
_CODINGS = ("±1", "0/1")
_STATES = 32


def _hamiltonian(chain: Any, h1: float, h2: float) -> Any:
    """With X and Z exchanged, so that the paramagnet is a product state of the basis."""
    sites, model = chain.N_sites, CouplingModel(chain)
    for site in range(sites):
        around = [k for k in (site - 1, site, site + 1) if 0 <= k < sites]
        model.add_local_term(-1, [("Sigmaz" if k == site else "Sigmax", [k, 0]) for k in around])
    model.add_onsite(-h1, 0, "Sigmaz")
    model.add_coupling(-h2, 0, "Sigmaz", 0, "Sigmaz", 1)
    return MPOModel(chain, model.calc_H_MPO())


def _order_parameters(state: Any) -> Array:
    """⟨f̃⟩ with the published g(r), for x = X and for x = (1 − X)/2."""
    i, j = np.triu_indices(state.L, 1)
    single = state.expectation_value("Sigmaz")
    pair = state.correlation_function("Sigmaz", "Sigmaz", hermitian=True)[i, j]
    products = np.array([pair, (1 - single[i] - single[j] + pair) / 4])
    return np.asarray(np.mean((-0.20 + 0.07 / (j - i - 0.95)) * products, axis=1))


def _ground_states(sites: int) -> Array:
    """(4, h1, h2) f̃ in both codings, energy and truncation error."""
    folder = cached("dmrg", {"sites": sites, "h1": _H1, "h2": _H2, "states": _STATES})
    if not folder.exists():
        chain = Chain(sites, SpinHalfSite(conserve=None), bc_MPS="finite")
        found = np.empty((4, len(_H1), len(_H2)))
        for row, h1 in enumerate(_H1):
            state = MPS.from_lat_product_state(chain, [["up"]])
            for column, h2 in enumerate(_H2):
                options = {
                    "mixer": column == 0,
                    "mixer_params": {"disable_after": 2},
                    "max_E_err": 1e-6,
                    "max_S_err": 1e-2,
                    "trunc_params": {"chi_max": _STATES, "svd_min": 1e-5},
                }
                engine = TwoSiteDMRGEngine(state, _hamiltonian(chain, h1, h2), options)
                energy, state = engine.run()
                truncation = engine.sweep_stats["max_trunc_err"][-1]
                found[:, row, column] = *_order_parameters(state), energy, truncation
        with whole_folder(folder) as scratch:
            write_record(scratch, {}, {"found": found})
    return read_record(folder)[1]["found"]


def main(page: Page) -> None:
    found = {sites: _ground_states(sites) for sites in _SIZES}
    rows = []
    with page.figure("scaling", 2, 3, "The paper's order parameter on three lengths") as axes:
        for ax, (coding, sites) in zip(axes, product(_CODINGS, _SIZES), strict=True):
            order = found[sites][_CODINGS.index(coding)]
            # The wings are ten times deeper than the feature is high.
            reach = order.max() if coding == "±1" else np.abs(order).max()
            mesh = ax.pcolormesh(_H1, _H2, order.T, cmap="PuOr_r", norm=Normalize(-reach, reach))
            ax.figure.colorbar(mesh, ax=ax, extend="min" if order.min() < -reach else "neither")
            ax.set(xlabel="h1", ylabel="h2", title=f"3h: N = {sites}, x as {coding}")
            row, column = np.unravel_index(order.argmax(), order.shape)
            peak = f"{order.max():.4f} at ({_H1[row]}, {_H2[column]})"
            h1, h2 = (
                np.array(axis)[at]
                for axis, at in zip((_H1, _H2), np.nonzero(order > 0), strict=True)
            )
            extent = f"h1 ≤ {h1.max()}, h2 from {h2.min()} to {h2.max()}" if len(h1) else ""
            rows.append([coding, sites, peak, f"{len(h1)} of {order.size}", extent])
    page.table(["x", "N", "Largest f̃, at (h1, h2)", "Points with f̃ > 0", "They lie within"], rows)
    theta = ";".join(
        f"{name}={','.join(map(str, axis))}" for name, axis in (("h1", _H1), ("h2", _H2))
    )
    exact = simulation("cluster", size=_SIZES[0], theta=theta, shots=1).layers[0].values
    gap = np.abs(found[_SIZES[0]][2].ravel() - exact).max()
    truncation = max(values[3].max() for values in found.values())
    page.say(
        f"The truncation error is at most {truncation:.0e} (paper: 4.5e-07). At N = {_SIZES[0]} "
        f"the energies are within {gap:.0e} of exact diagonalisation."
    )
