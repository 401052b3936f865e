import itertools

import numpy as np
import orjson
import plotly.graph_objects as go
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import pdist

from phasescope.data import Lattice, Layer, Parameter
from phasescope_ui.figures import charts, sites
from phasescope_ui.figures.axes import Axis, natural_spacing
from phasescope_ui.figures.maps import Mark, latent_figure, map_figure, outline
from phasescope_ui.figures.numbers import numbers
from phasescope_ui.figures.plane import Plane, enclosed
from phasescope_ui.figures.style import Colours, plain

RNG = np.random.default_rng(0)


def grid(*axes):
    return np.array(list(itertools.product(*axes)), float)


def plane_of(theta, *choices, **more):
    return Plane.of(
        [Parameter(f"p{i}", "K") for i in range(theta.shape[1])], theta, *choices, **more
    )


def layer_of(values, scale="magnitude", key="m"):
    return Layer(key, "M", "", values, np.full(len(values), 0.125), scale)


def as_sent(figure):
    """After Plotly's own validation and the trip through JSON."""
    sent = orjson.loads(orjson.dumps(figure, np.ndarray.tolist, orjson.OPT_SERIALIZE_NUMPY))
    go.Figure(sent)
    return sent


UNEVEN = grid([0, 0.1, 0.5, 2], [1, 2, 4])
SWEEPS = {
    "no parameter": (np.zeros((1, 0)), "curve"),
    "one point": (np.ones((1, 2)), "curve"),
    "one parameter": (grid([0, 1, 3]), "curve"),
    "a constant parameter": (grid([5], [0, 1, 3]), "curve"),
    "uneven": (UNEVEN, "grid"),
    "holes": (UNEVEN[[0, 1, 2, 4, 5, 6, 7, 9, 11]], "grid"),
    "three": (grid([0, 1], [0, 1, 2], [0, 1, 2, 3]), "grid"),
    "scattered": (RNG.random((40, 2)), "scatter"),
    "scattered in three": (RNG.random((60, 3)), "scatter"),
    "logarithmic": (grid(np.geomspace(1e-3, 10, 9), [0, 1]), "grid"),
    "zero and decades": (grid([0, *np.geomspace(1e-3, 10, 9)], [0, 1]), "grid"),
    "a curve over decades": (grid([0, *np.geomspace(1e-3, 10, 9)]), "curve"),
    "many parameters": (RNG.random((100, 31)), "scatter"),
}


@pytest.mark.parametrize(("theta", "kind"), SWEEPS.values(), ids=SWEEPS)
@pytest.mark.parametrize("scale", ["signed", "magnitude", "category"])
def test_a_maps_numbers_are_the_layers_at_the_right_places(theta, kind, scale):
    plane, values = plane_of(theta), np.arange(len(theta)) + 1.0
    marks = [Mark("in", values < 3), Mark("out", values > 5, "dash")]
    table = numbers(as_sent(map_figure(plane, layer_of(values, scale), marks=marks, point=0)))
    points = table["M"].to_numpy(int) - 1
    assert plane.kind == kind
    assert sorted(points) == plane.points.tolist()
    for varied in np.flatnonzero(np.ptp(theta, axis=0)):
        assert np.array_equal(table[plane.parameters[varied].label], theta[points, varied])
    assert set(table["standard error"]) == {0.125}
    assert table.columns.is_unique


@pytest.mark.parametrize("name", ["three", "scattered in three"])
def test_slices_cover_every_point_once(name):
    theta = SWEEPS[name][0]
    levels = range(len(plane_of(theta).levels(1)))
    slices = [plane_of(theta, ("2", "0"), {1: level}) for level in levels]
    assert {axis.key for plane in slices for axis in plane.axes} == {"2", "0"}
    assert sorted(np.concatenate([plane.points for plane in slices])) == list(range(len(theta)))


@given(arrays(bool, len(UNEVEN)))
def test_an_outline_encloses_exactly_its_points(mask):
    x, y = (part.reshape(-1, 3)[:, :2] for part in outline(plane_of(UNEVEN), mask))
    upright = x[:, 0] == x[:, 1]
    for (a, b), inside in zip(UNEVEN, mask, strict=True):
        crossings = upright & (x[:, 0] > a) & (y.min(axis=1) < b) & (b < y.max(axis=1))
        assert crossings.sum() % 2 == inside


def test_cells_meet_halfway_between_uneven_ticks():
    ticks = np.array([1, 4, 16.0])
    assert Axis("0", "", ticks).borders(ticks).tolist() == [-0.5, 2.5, 10, 22]
    assert Axis("0", "", ticks, "log").borders(ticks) == pytest.approx([0.5, 2, 8, 32])


@pytest.mark.parametrize(
    ("values", "spacing"),
    [
        (np.linspace(0.01, 5, 12), "linear"),
        ([0, 0.5, 0.9, 0.95, 1, 1.05, 1.1, 1.5, 2], "linear"),
        (RNG.random(50), "linear"),
        (np.geomspace(1e-3, 10, 13), "log"),
        ([0.01, 0.1, 1], "log"),
        ([1, 2, 5, 10, 20, 50, 100, 200, 500], "log"),
        (10 ** RNG.uniform(-4, 0, 50), "log"),
        ([0, *np.geomspace(1e-3, 10, 13)], "even"),
        ([*np.linspace(-1, 1, 11), 1000], "even"),
    ],
)
def test_an_axis_is_spaced_so_that_its_values_stand_apart(values, spacing):
    assert natural_spacing(np.array(values, float)) == spacing


def test_values_that_are_not_all_positive_get_no_logarithmic_axis():
    plane = plane_of(UNEVEN, spaced={0: "log", 1: "log"})
    assert [axis.spacing for axis in plane.axes] == ["linear", "log"]


def test_a_lassos_sides_are_straight_on_a_logarithmic_screen():
    decades = np.geomspace(1, 1e4, 5)
    plane = plane_of(grid(decades, range(5)))
    below_diagonal = plane.within(np.array([[0.1, -1.5], [1e5, 4.5], [1e5, -1.5]]))
    x, y = plane.theta.T
    assert below_diagonal.tolist() == np.flatnonzero(y < np.log10(x).round()).tolist()


def test_the_slice_moves_only_to_points_that_it_does_not_show():
    theta = SWEEPS["three"][0]
    plane, upper = plane_of(theta), np.flatnonzero(theta[:, 0] == 1)
    assert plane.showing([0, *upper]).cuts == plane.cuts == {0: 0}
    assert plane.showing(upper[:2]).points.tolist() == upper.tolist()


def test_many_scattered_parameters_are_projected_whole():
    along = RNG.normal(size=100)
    theta = along[:, None] * np.geomspace(1, 1e6, 31) + 0.1 * RNG.normal(size=(100, 31))
    plane = plane_of(theta)
    assert len(plane.points) == 100
    assert np.corrcoef(plane.places[:, 0], along)[0, 1] > 0.999
    latent = Axis("z1", "Latent z1", along)
    assert plane_of(theta, latents=[latent]).labels == ["Latent z1", "Principal axis 1 of θ"]
    assert plane_of(theta, ("30", "z1"), latents=[latent]).labels == ["p30 (K)", "Latent z1"]


def test_a_concave_lasso_leaves_out_its_notch():
    notched = np.array([[-1, -1], [3, -1], [3, 3], [1.5, 3], [1, 0.5], [0.5, 3], [-1, 3]])
    points = grid(range(4), range(3))[:9]
    assert points[~enclosed(points, notched)].tolist() == [[1, 1], [1, 2]]


def test_signed_colours_centre_on_zero_unless_a_range_is_chosen():
    values = np.array([-1, np.nan, 3])
    assert Colours().limits(values, signed=True) == (-3, 3)
    assert Colours().limits(values, signed=False) == (-1, 3)
    assert Colours(low=0).limits(values, signed=True) == (0, 3)


def test_a_signed_map_that_keeps_one_sign_uses_a_whole_scale():
    energy = layer_of(np.array([-20.0, -15.0]), "signed")
    assert Colours().settled(energy) == Colours("viridis", -20, -15)


def test_small_changes_of_a_large_value_are_drawn_and_exported():
    values = 1e9 + RNG.random(len(UNEVEN))
    figure = as_sent(map_figure(plane_of(UNEVEN), layer_of(values)))
    assert sorted(numbers(figure)["M"]) == sorted(values)
    assert "%{z:.13~g}" in figure["data"][0]["hovertemplate"]
    assert sites.shading(values)[1] == (values.min(), values.max())


def test_one_spike_does_not_set_the_colours_of_the_change_map():
    theta = grid(range(10), range(10))
    values = np.r_[np.ones(99), 1e4]
    figure = map_figure(plane_of(theta), layer_of(values, key="change"))
    assert figure["layout"]["coloraxis"]["cmax"] == 1


@given(st.text(alphabet="<>&%{}$b/;#a"))
def test_plotly_finds_no_markup_in_users_text(text):
    assert not set(plain(text)) & set("<>%$")
    plane = Plane.of([Parameter(text + "a")], grid([0, 1]))
    assert numbers(map_figure(plane, layer_of(np.zeros(2)))).columns[0] == text + "a"


LATTICES = {
    "one site": Lattice.regular((1,)),
    "chain": Lattice.regular((13,)),
    "long chain": Lattice.regular((200,)),
    "rectangle": Lattice.regular((3, 4)),
    "large": Lattice.regular((30, 40)),
    "irregular": Lattice(RNG.random((20, 2)) * 1e-5),
    "box": Lattice.regular((3, 2, 4)),
    "large box": Lattice.regular((7, 6, 6)),
    "stacked traps": Lattice(Lattice.regular((2, 3, 3)).positions * [5e-6, 5e-6, 7e-6]),
}


def positions(trace):
    if trace["type"] == "scatter":
        return np.column_stack([trace["x"], trace["y"]])
    filled = np.argwhere(np.isfinite(np.array(trace["z"], float)))
    by_site = np.array(trace["customdata"], float)[*filled.T].argsort()
    return filled[by_site, ::-1] + [trace["x0"], trace["y0"]]


@pytest.mark.parametrize("lattice", LATTICES.values(), ids=LATTICES)
def test_a_lattices_numbers_go_by_site(lattice):
    values = np.arange(lattice.sites, dtype=float)
    table = numbers(as_sent(sites.site_figure(lattice, [sites.Image("n", values, values / 8)])))
    assert table["value"].tolist() == table["site"].tolist() == values.tolist()
    assert np.array_equal(table["standard error"], values / 8)


@pytest.mark.parametrize("lattice", LATTICES.values(), ids=LATTICES)
def test_shots_do_not_overlap_and_missing_sites_stay_blank(lattice):
    shots = RNG.integers(2, size=(6, lattice.sites)).astype(float)
    shots[0, 0] = np.nan
    figure = as_sent(sites.shots_figure(lattice, shots, ["0", "1"]))
    drawn = np.concatenate([positions(trace) for trace in figure["data"]])
    assert len(drawn) == shots.size - 1
    assert pdist(drawn[:3000]).min() >= 0.99 * pdist(sites.places(lattice)).min(initial=1)
    assert numbers(figure)["value"].tolist() == shots.ravel()[1:].tolist()


@pytest.mark.parametrize("lattice", LATTICES.values(), ids=LATTICES)
def test_each_site_is_drawn_at_its_position_and_within_the_axes(lattice):
    values = np.arange(lattice.sites, dtype=float)
    figure = as_sent(sites.site_figure(lattice, [sites.Image("n", values)] * 3))
    for trace in figure["data"]:
        drawn = positions(trace)
        assert np.allclose(drawn - drawn.min(axis=0), sites.places(lattice), atol=1e-3)
        for along, axis in zip(drawn.T, ("xaxis", "yaxis"), strict=True):
            low, high = sorted(figure["layout"][axis]["range"])
            assert low < along.min() <= along.max() < high


def test_the_layers_of_a_box_lie_side_by_side():
    first, second, third = sites.places(LATTICES["box"]).reshape(3, 8, 2)
    assert np.array_equal(first, sites.places(Lattice.regular((2, 4))))
    assert np.array_equal(second - first, third - second)
    assert second[:, 0].min() > first[:, 0].max() + 1


def test_an_upright_chain_is_laid_flat():
    upright = Lattice(np.column_stack([np.zeros(5), np.arange(5) * 6e-6]))
    assert np.allclose(sites.places(upright), sites.places(Lattice.regular((5,))))


def test_bonds_are_orange_or_purple_by_sign_and_wider_by_size():
    pairs, weights = np.array([[0, 1], [0, 3]]), np.array([2.0, -1.0])
    figure = as_sent(sites.bond_figure(Lattice.regular((2, 2)), np.zeros(4), pairs, weights))
    weak, strong = (trace["line"] for trace in figure["data"][:2])
    assert (weak["color"], strong["color"]) == (sites.style.NEGATIVE, sites.style.POSITIVE)
    assert weak["width"] < strong["width"]
    assert numbers(figure).tail(2).to_numpy().tolist() == [[0, 1, 2], [0, 3, -1]]


def test_bonds_between_layers_are_faint():
    pairs, weights = np.array([[0, 1], [0, 4]]), np.ones(2)
    figure = as_sent(sites.bond_figure(Lattice.regular((2, 2, 2)), np.zeros(8), pairs, weights))
    between, within = figure["data"][:2]
    assert (between["x"][2], within["x"][2]) == (3, 1)
    assert between["opacity"] < within["opacity"]


def test_curves_export_one_series_each():
    history = {"step": [1, 2], "log_variance": [[0, -1], [0, -2]]}
    table = numbers(as_sent(charts.variance_figure(history)))
    assert table[table["series"] == "latent 2"]["log σ²"].tolist() == [-1, -2]


def test_the_latent_space_rings_the_selected_points():
    values = np.arange(4.0)
    layers = layer_of(values), layer_of(-values), layer_of(np.ones(4), "category")
    rings = as_sent(latent_figure(*layers, [Mark("in", values > 1)]))["data"][1]
    assert (rings["x"], rings["y"]) == ([2, 3], [-2, -3])
