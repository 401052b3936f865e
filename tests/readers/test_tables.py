from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from phasescope.errors import PhasescopeError
from phasescope.readers import Question, describe, load
from tests.readers.writers import Sweep

SWEEP = Sweep.random()
CLEAN = SWEEP.frame.to_csv(index=False)


@pytest.fixture
def text(tmp_path):
    def read(content, **options):
        (tmp_path / "a.csv").write_bytes(content.encode())
        return load(tmp_path / "a.csv", **options)

    return read


@pytest.mark.parametrize(
    "content",
    [
        "\ufeffsep=;\r\n" + CLEAN.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
        "Sweep of 2 May,,,,,,,\n\n" + CLEAN.replace("\n", "\n,,,,,,,\n"),
        CLEAN.upper().replace("\n", ",\n"),
        CLEAN.replace(",", "  ").replace(".", ",").replace("\n", " \n"),
        "# Run 7\n# " + CLEAN.replace(",", " ").replace("-", "−"),
        CLEAN.replace("delta\n", "delta\n,,,,,,,MHz\n"),
        SWEEP.frame.iloc[:, ::-1].to_csv(index=False, quoting=1),
        SWEEP.frame.assign(shot=range(90), timestamp="2024-05-02", note="ok").to_csv(index=False),
        SWEEP.frame[:30].to_csv(index=False) + SWEEP.frame[30:].to_csv(index=False),
        SWEEP.frame.astype({f"s{i}": bool for i in range(7)}).to_csv(header=False),
        SWEEP.frame.assign(delta=[f"{d} MHz" for d in SWEEP.column]).to_csv(index=False),
        SWEEP.frame[["delta"]].assign(state=[*map(str, SWEEP.rows.tolist())]).to_csv(index=False),
        "".join(f"# delta = {d}\n" + "".join(f"{r}\n" for r in x) for d, x in SWEEP.points()),
        "".join(f"delta = {d}\n" + "".join(f"{r}\n" for r in x) for d, x in SWEEP.points()),
        "delta,bits\nMHz,-\n" + "\n".join(map("{},{}".format, SWEEP.column, SWEEP.strings)),
    ],
    ids=range(15),
)
def test_tables_as_people_save_them(text, content):
    SWEEP.check(text(content))


def test_units_and_a_lattice_from_the_header(text):
    data = text("Δ (MHz),r0c0,r0c1,r0c2,r1c0,r1c1,r1c2\n1.5,0,1,0,0,0,1\n2.5,1,1,,0,0,0")
    assert (data.parameters[0].label, data.lattice.shape) == ("Δ (MHz)", (2, 3))
    assert describe(data)["site_means"] == [0.5, 1, 0, 0, 0, 0.5]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("rows", [1, 30_000])
def test_one_rare_letter_survives_in_each_encoding(encoding, rows, tmp_path):
    (tmp_path / "a.csv").write_bytes(("t (µs),bits\r\n" + "0.5,0010\r\n" * rows).encode(encoding))
    assert load(tmp_path, parameters="t").parameters[0].label == "t (µs)"


def test_a_first_row_of_ascending_numbers_is_no_header(text):
    assert text("a,b,bits,note\n1,5,0110,ok\n2,5,0100,ok\n2,5,0101,ok").rows == 3


def test_two_families_are_two_channels(text):
    data = text("U,f0,f1,f2,f3,d0,d1,d2,d3\n1,0,1,1,0,.9,.1,.2,.8\n2,1,1,1,0,.3,.1,.2,.7")
    assert [(c.name, c.kind) for c in data.channels] == [("f", "levels"), ("d", "real")]


def test_theta_in_equal_blocks(text):
    content = "\n".join(SWEEP.strings)
    SWEEP.check(text(content, theta="delta=-1.5,0.25,2"))
    assert text(content, theta="a=0:1:3;b=5,6").theta[1].tolist() == [0, 6]
    with pytest.raises(PhasescopeError, match="90 rows do not split"):
        text(content, theta="delta=0:1:7")


def test_sites_as_rows_are_asked_about(text):
    rows = Sweep.random(shots=50).rows
    content = "\n".join(" ".join(map(str, site)) for site in rows.T)
    with pytest.raises(Question, match="`transpose`"):
        text(content)
    assert np.array_equal(text(content, transpose=True).channel().values, rows)


def test_a_parameter_that_looks_like_a_site_is_asked_about(text):
    content = SWEEP.frame[:60].assign(delta=np.arange(60) // 30).to_csv(header=False, index=False)
    with pytest.raises(Question, match="Is column 8 a parameter"):
        text(content)
    assert (text(content, parameters="8").sites, text(content, parameters="none").sites) == (7, 8)


def test_lost_leading_zeros_are_restored_only_when_the_width_is_certain(text):
    content = SWEEP.frame[["delta"]].assign(bits=[*map(int, SWEEP.strings)]).to_csv(index=False)
    with pytest.raises(Question, match="lose their leading zeros") as asked:
        text(content)
    assert asked.value.alternatives == ("7",)
    SWEEP.check(text(content, lattice=7))
    SWEEP.check(text("N = 7\n" + content))


@pytest.mark.parametrize("count", ["26175.0", "2.6175e+04", '"26,175"', "26.175", "26 175"])
def test_counts_in_their_spellings(text, count):
    data = text(f"bitstring;count\n0011;{count}\n0101;1\n0111;0")
    assert data.counts.tolist() == [26175, 1]


@pytest.mark.parametrize(
    "content", ["3\nZ 1 X -1 Y 1\nY -1 Z -1 X 1", "basis,bits\nZXY,010\nYZX,110", "zxy 10\nyzx 110"]
)
def test_shadows_in_rows(text, content):
    channel = text(content).channel()
    assert channel.bases.tolist() == [[2, 0, 1], [1, 2, 0]]
    assert channel.numbers().tolist() == [[1, -1, 1], [-1, -1, 1]]


def test_reversing_bit_strings_reverses_their_bases(text):
    channel = text("basis,bits\nZXY,011\nYZX,110", bit_order="right").channel()
    assert (channel.bases[0].tolist(), channel.values[0].tolist()) == ([1, 0, 2], [1, 1, 0])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN + "0,1,0\n", "Row 92 has 3 values"),
        (CLEAN + "0,1,0,l,0,0,0,2\n", "row 92, s3: 'l' is not a number"),
        (CLEAN + "0,1,0,1,0,0,0,\n", "delta is missing in row 92"),
        (CLEAN + "0,1,0,2,0,0,0,2\n", "2 first in row 92"),
        (CLEAN.replace("s1", "s0"), "two columns 's0'"),
        ("0,1,x,1\n" + "0,1,1,0\n1,0,0,1\n" * 3, "row 1, column 3"),
        ("0101\n0011\n011\n0001", "row 3, .* 3 digits"),
        ("bits\n1.01011E+19\n1.1E+18", "rounded as a number"),
        ("state,probability\n001,0.25\n010,0.75", "whole number of shots"),
        ("t\tbits\n500\t001\n1,500\t010", "thousands or a decimal"),
        ("shot,site,value\n0,0,1\n0,1,0\n1,0,1\n1,1,1", "Pivot"),
        ("delta,s0,s1\n", "no rows"),
        ("h,bits\nn/a,00110\n" + "1.5,01010\n" * 5, "h is missing in row 2"),
        ("(1.5),00110\n" + "1.5,01010\n" * 5, "row 1, column 1"),
        ("h,state\n0.5,17\n0.5,243\n1.5,9", "243 a number whose bits"),
        ("h,state\n0.5,uud\n0.5,udd\n1.5,dud", "no columns of sites"),
        ("h,energy\n0.5,17\n0.5,243\n1.5,9", "no columns of sites"),
        ("bits,h\n011,0.25\n001,0.25\n111,1.75\n101,1.75\n110,1.", "row 6, h: .* cut short"),
        ("h,bits\n1,001111\n1,010111\n2,111011\n2,1110", "row 5, .* 4 digits"),
        ("h,bits\n1,101111\n1,110111\n2,111011\n2,1110", "row 5, .* cut short"),
        ("s0,s1,s2\n0,1,1\n1,0,1\n1,1,0\n0,1,", "Row 5 ends without its last site"),
        ("bits,weight\n0011,1.959\n0101,1.280\n0111,2", "row 2 is 1.959"),
        ("bits;weight\n0011;1,959\n0101;1,280\n0111;2", "row 2 is 1.959"),
        ("bits,count\n0011,1.959\n0101,1.280", "row 2 is 1.959"),
        ("bits;count\n0011;1.959\n0101;1.280", "thousands or a decimal"),
        ("state\n+0-\n-+0\n+0\n00+", "row 4, .* 3 of the signs"),
    ],
    ids=range(26),
)
def test_mistakes_name_the_file_the_row_and_the_cause(text, content, cause):
    with pytest.raises(PhasescopeError, match=f"^a.csv: .*{cause}"):
        text(content)


def test_bit_strings_that_a_spreadsheet_cut_to_15_digits_are_refused(text):
    strings = Sweep.random(sites=20).strings
    cut = [f"{int(bits):.15g}" for bits in strings]
    for spell in (lambda n: f"{Decimal(n):f}", lambda n: f"{Decimal(n):020f}"):
        with pytest.raises(PhasescopeError, match="after the first 15"):
            text("\n".join(map(spell, cut)), lattice=20)
    assert text("\n".join(strings)).sites == text("11000000000000000000\n" * 50).sites == 20


def test_integers_are_asked_about_and_become_bits():
    for counts in ({"16": 3, "24": 1}, {16: 3, 24: 1}):
        with pytest.raises(Question, match="How many sites"):
            load(counts)
        assert describe(load(counts, lattice=6))["site_means"] == [0, 1, 0.25, 0, 0, 0]
    assert load({"16": 3, "24": 1}, lattice=2).channel().numbers().tolist() == [[1, 6], [2, 4]]


def test_a_frame_of_integers_as_cirq_gives_it():
    frame = pd.DataFrame({"m": [16, 24, 24, 1], "t": [0.5, 0.5, 1.5, 1.5]})
    with pytest.raises(PhasescopeError, match="`channels`"):
        load(frame)
    named = frame.rename(columns={"m": "result"})
    for source, options in ((frame, {"channels": "m"}), (named, {})):
        facts = describe(load(source, lattice=5, **options))
        assert (facts["theta"], facts["site_means"]) == (["t"], [0.75, 0.5, 0, 0, 0.25])


def test_mostly_single_counts_under_another_name():
    counts = np.tile([1, 1, 2, 1, 1, 3], 10)
    frame = pd.DataFrame({"bits": [f"{n:07b}" for n in range(60)], "hits": counts})
    assert load(frame).counts.tolist() == counts.tolist()


def test_three_levels_written_as_signs(text):
    spins = [[1, 0, -1], [0, 0, 0], [-1, -1, 1], [-1, 0, 0]]
    strings = ["+0-", "000", "--+", "-00"]
    tables = "\n".join(strings), "h,shot\n" + "".join(f"1,{s}\n" for s in strings)
    for data in (*map(text, tables), load(dict.fromkeys(strings, 2)), load(strings)):
        assert data.channel().numbers().tolist() == spins
