"""Which values become θ, and which file gets which."""

import numpy as np
import pandas as pd
import pytest

from phasescope.errors import PhasescopeError
from phasescope.readers import Question, ReadOptions, load, read, save
from tests.readers.writers import Sweep, counts_of

SIGNED = Sweep.random(delta=(-2, -1.5, -0.5, 0, 0.5, 1.5, 10), shots=20)
SWEEP = Sweep.random(delta=np.linspace(0, 1, 5), shots=40)
NOISE = np.random.default_rng(0).normal(size=200)


def write(folder, spell):
    for delta, shots in SIGNED.points():
        path = folder / f"{spell(f'{delta:g}')}.txt"
        path.parent.mkdir(exist_ok=True)
        np.savetxt(path, shots, fmt="%d")


SPELLINGS = [
    "delta_{}".format,
    "delta{}".format,
    "{}".format,
    lambda d: f"delta_{float(d):.1e}",
    lambda d: f"delta_{d}".replace("-", "m").replace(".", "p"),
    lambda d: f"delta{d}".replace("-", "m").replace(".", "p"),
    lambda d: d.replace("-", "m").replace(".", "p"),
    lambda d: f"delta_{d}".replace("-", "neg"),
    lambda d: f"delta_{d}".replace("-", "m").replace(".", "d"),
    lambda d: f"delta{d}".replace(".", "pt"),
    lambda d: f"delta_{d}".replace("-", "minus_"),
    lambda d: f"L8_h_{float(d):+}".replace("-", "n").replace("+", "p"),
    lambda d: f"scan_d{d}/shots_d{d}_final",
]


@pytest.mark.parametrize("spell", SPELLINGS, ids=range(len(SPELLINGS)))
def test_signed_values_in_names_are_read_and_order_typed_ones(spell, tmp_path):
    write(tmp_path, spell)
    SIGNED.check(load(tmp_path))
    reading = read(tmp_path, ReadOptions(theta="x=1:7:7"))
    assert np.array_equal(reading.data.channel().values, SIGNED.rows)
    assert [(file.file, file.theta["x"][0], file.shots) for file in reading.files] == [
        (f"{spell(f'{delta:g}')}.txt", x, 20) for x, delta in enumerate(SIGNED.delta, 1)
    ]


def test_typed_values_that_contradict_the_names_are_refused(tmp_path):
    write(tmp_path, "delta_{}".format)
    with pytest.raises(Question, match=r"delta_-2\.txt would get delta = 10"):
        load(tmp_path, theta={"delta": SIGNED.delta[::-1]})


def test_each_row_is_traced_to_its_file(tmp_path):
    write(tmp_path, lambda d: f"delta_{d}".replace("-", "m"))
    reading = read(tmp_path)
    traced = [reading.files[index].theta["delta"][0] for index in reading.origin]
    assert traced == SIGNED.column.tolist()


def test_an_underscore_that_may_be_a_decimal_point_is_asked_about(tmp_path):
    write(tmp_path, lambda d: f"delta_{d}".replace(".", "_"))
    with pytest.raises(Question, match="decimal point"):
        load(tmp_path)
    SIGNED.check(load(tmp_path, underscores="decimal"))


def test_an_m_before_every_value_may_be_a_mass(tmp_path):
    for mass in (0.5, 1.5):
        np.savetxt(tmp_path / f"schwinger_m{mass}.txt", SWEEP.rows)
    with pytest.raises(Question, match="is the m a minus sign"):
        load(tmp_path)
    data = load(tmp_path, hyphens="separator")
    assert (data.names, data.theta.ravel().tolist()) == (["m"], [0.5, 1.5])


def test_a_theta_of_nan_is_refused(tmp_path):
    for name in ("h=0.5", "h=nan"):
        np.savetxt(tmp_path / f"{name}.txt", SWEEP.rows)
    counts = [{"h": h, "counts": {"01": 1}} for h in (0.5, float("nan"))]
    for source, options in ((tmp_path, {}), (counts, {}), (SWEEP.rows, {"theta": "h=0,nan"})):
        with pytest.raises(PhasescopeError, match=r"no number for h|no new axis"):
            load(source, **options)


@pytest.mark.parametrize("others", [{}, {"g": np.arange(200) // 20 % 2 / 2}])
@pytest.mark.parametrize(
    "noise", [1e-4 * NOISE, (1e-3 * NOISE).round(3), 1e-4 * NOISE[::10].repeat(10)], ids=range(3)
)
def test_theta_that_was_read_back_with_noise_is_offered_rounded(noise, others):
    frame = SWEEP.frame.assign(delta=SWEEP.column + noise, **others)
    with pytest.raises(Question, match="5 groups"):
        load(frame)
    data = load(frame, rounding="groups")
    assert np.unique(data.theta[:, 0]) == pytest.approx(SWEEP.delta, abs=1e-3)
    assert data.points == 5 * (1 + len(others))


def test_wide_noise_is_asked_about_and_takes_a_step():
    frame = SWEEP.frame.assign(delta=SWEEP.column + 0.12 * np.sin(1e3 * NOISE) ** 3)
    for source in (frame, frame.assign(g=np.arange(200) // 100 / 2)):
        with pytest.raises(Question, match="delta"):
            load(source)
    SWEEP.check(load(frame, rounding="delta=0.25"))


def test_copies_in_single_precision_are_one_point_but_a_fine_scan_is_not():
    sweep = Sweep.random(delta=(0.1, 1 / 3, 0.7))
    copies = np.where(np.arange(90) % 30 < 15, sweep.column, sweep.column.astype(np.float32))
    sweep.check(load(sweep.frame.assign(delta=copies)))
    fine = Sweep.random(delta=6_834_682_610.5 + np.arange(5))
    fine.check(load(fine.frame))


@pytest.mark.parametrize(
    "column",
    [
        {"unix_time": 1_700_000_000 + np.arange(200) // 10},
        {"t": 1.7e12 + np.arange(200) // 40 * 5e4},
        {"rep_counter": np.arange(200) // 10 % 4},
        {"delta_measured": SWEEP.column + 1e-4 * NOISE},
        {"repeat": np.arange(200) // 10 % 4},
        {"T": 1.7e9 + np.arange(200) // 40 * 50},
        {"theta1": 1.7e9 + 2.5 * np.arange(200)},
    ],
    ids=range(7),
)
def test_stamps_counters_and_read_back_copies_are_no_parameters(column):
    SWEEP.check(load(SWEEP.frame.assign(**column)))


@pytest.mark.parametrize(
    "column",
    [
        {"k": np.arange(200) // 10 % 4},
        {"loop": 17 + np.arange(200) // 10},
        {"time": np.arange(200) // 10 * 0.3},
    ],
    ids=range(3),
)
def test_a_column_that_may_only_count_is_asked_about(column):
    frame = SWEEP.frame.assign(**column)
    with pytest.raises(Question, match="count or time") as asked:
        load(frame)
    SWEEP.check(load(frame, parameters=asked.value.alternatives[0]))


def test_typed_parameters_are_kept_whatever_their_names():
    assert load(SWEEP.rows, theta="run=1,2;h=0:1:5").names == ["run", "h"]


def test_a_column_of_theta_that_is_empty_is_refused():
    with pytest.raises(PhasescopeError, match="delta is missing in row 1"):
        load(SWEEP.frame.assign(delta=np.nan))


@pytest.mark.parametrize("name", ["U", "layers", "density"])
def test_a_quantity_that_is_swept_in_whole_steps_is_a_parameter(name):
    steps = np.arange(200) // 10 % 4 / (4 if name == "density" else 1)
    assert load(SWEEP.frame.assign(**{name: steps})).points == 20


def test_a_temperature_is_no_clock():
    data = load({"snapshots": SWEEP.rows, "T": SWEEP.column, "h": 1.0 * (SWEEP.column > 0.4)})
    assert data.names == ["T", "h"]


def test_what_was_measured_at_each_point_is_no_parameter(tmp_path):
    density = SWEEP.shots.mean(axis=(1, 2))
    for delta, shots in SWEEP.points():
        np.savez(tmp_path / f"delta_{delta}.npz", snapshots=shots, density=shots.mean())
    arrays = {"snapshots": SWEEP.shots, "density": density, "delta": SWEEP.delta}
    for source in (arrays, SWEEP.frame.assign(mag=density.repeat(40)), tmp_path):
        SWEEP.check(load(source))
    assert load(arrays, parameters="delta,density").names == ["delta", "density"]
    assert load(arrays, ignore="delta").names == ["density"]


def test_a_density_that_differs_between_repetitions_is_asked_about(tmp_path):
    frame = SWEEP.frame.assign(density=np.arange(200) // 20 / 16)
    with pytest.raises(Question, match="set, or measured") as asked:
        load(frame)
    assert [load(frame, parameters=a).points for a in asked.value.alternatives] == [5, 10]
    save(load(frame, parameters="delta,density"), tmp_path / "a.npz")
    assert load(tmp_path).points == 10


def test_many_random_couplings_in_any_format(tmp_path):
    rng = np.random.default_rng(0)
    couplings, shots = rng.random((12, 31)), rng.integers(2, size=(12, 25, 20))
    table = pd.DataFrame(couplings.repeat(25, axis=0)).add_prefix("g")
    for point, (own, rows) in enumerate(zip(couplings, shots, strict=True)):
        np.savetxt(tmp_path / f"model_4x5_id{point}_samples.txt", rows, fmt="%d")
        np.savetxt(tmp_path / f"model_4x5_id{point}_couplings.txt", own)
    sources = [
        tmp_path,
        {"snapshots": shots, "J": couplings},
        {"snapshots": shots.reshape(-1, 20), "couplings": table.to_numpy()},
        table.join(pd.DataFrame(shots.reshape(-1, 20)).add_prefix("s")),
        [{"J": own, "counts": counts_of(rows)} for own, rows in zip(couplings, shots, strict=True)],
        [{"J": own, "shots": rows} for own, rows in zip(couplings, shots, strict=True)],
    ]
    for source in sources:
        data = load(source)
        assert np.array_equal(data.theta, np.unique(couplings, axis=0))
        assert (data.sites, set(data.shots())) == (20, {25})
