import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from txkin import InputError
from txkin.reading.time_course import read_time_course
from txkin.reading.times import parse_time

HOURS = np.arange(0, 24, 4)
TIMES = np.tile(HOURS, 3)
VALUES = np.random.default_rng(0).lognormal(2, 0.5, len(TIMES)).round(4)
TIDY = pd.DataFrame({"gene": "007", "time": TIMES, "value": VALUES})
LOGS = np.log(VALUES).reshape(3, -1)


def wide(heading, labels="gene\tlocus", row="007\tAT1G0"):
    names = [heading(t, i // len(HOURS) + 1) for i, t in enumerate(TIMES)]
    return "\r".join(["\t".join([labels, *names]), "\t".join([row, *map(str, VALUES)])])


def summary(**columns):
    return pd.DataFrame({"gene": "007", "time": HOURS, **columns}).to_csv(index=False)


@pytest.fixture
def read(tmp_path):
    def series(text, gene="007", noise="log"):
        (tmp_path / "course.txt").write_text(text, newline="")
        return read_time_course(tmp_path / "course.txt").series(gene, noise)

    return series


def assert_is_the_gene(series):
    np.testing.assert_allclose(series.time, HOURS)
    np.testing.assert_allclose(series.n, 3)
    np.testing.assert_allclose(series.mean, LOGS.mean(axis=0))
    np.testing.assert_allclose(series.scatter, 3 * LOGS.var(axis=0))


LAYOUTS = {
    "tidy": TIDY.to_csv(index=False),
    "unsorted, with an index": TIDY.sample(frac=1, random_state=0).to_csv(),
    "European, with a title": "Leaves\n\n" + TIDY.to_csv(index=False, sep=";", decimal=","),
    "capitals": TIDY.set_axis(["Gene", "Time (h)", "RLU"], axis=1).to_csv(index=False),
    "minutes": TIDY.assign(time=60 * TIMES).rename(columns={"time": "time_min"}).to_csv(),
    "labelled times": TIDY.assign(time=[f"ZT{t}" for t in TIMES], rep=1).to_csv(index=False),
    "missing values": TIDY.to_csv(index=False) + "007,4,NA\n007,5,\n",
    "genes in columns": pd.DataFrame({"ZT": TIMES, "007": VALUES, "b": 1}).to_csv(index=False),
    "repeated times": wide(lambda t, r: str(t)),
    "CT0.Rep1": wide(lambda t, r: f"CT{t}.Rep{r}"),
    "WT_ZT04_a": wide(lambda t, r: f"WT_ZT{t:02}_{'abc'[r - 1]}"),
    "as R renames them": wide(lambda t, r: f"X{t}" + f".{r - 1}" * (r > 1)),
    "no heading over the genes": wide(lambda t, r: f"{t}h", "", "007"),
    "summary": summary(mean_log=LOGS.mean(0), sd_log=LOGS.std(0, ddof=1), replicates=3),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_series(read, layout):
    assert_is_the_gene(read(LAYOUTS[layout]))


def test_a_gene_is_found_under_any_of_its_labels(read):
    assert_is_the_gene(read(LAYOUTS["repeated times"], "at1g0"))


def test_frames_are_read_like_files():
    assert_is_the_gene(read_time_course(TIDY).series("007"))
    assert_is_the_gene(read_time_course(TIDY.set_index(["gene", "time"])).series("007"))
    renamed = pd.read_csv(io.StringIO(LAYOUTS["repeated times"]), sep="\t", index_col="locus")
    assert "4.1" in renamed
    assert_is_the_gene(read_time_course(renamed).series("AT1G0"))


def test_half_hours_are_times(read):
    series = read("gene,0,0.5,1,1.5,2,2.5,4\ng,1,2,3,4,5,6,7", "g")
    assert series.time.tolist() == [0, 0.5, 1, 1.5, 2, 2.5, 4]


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.permutations(range(len(TIDY))))
def test_the_order_of_samples_changes_nothing(order):
    first, second = (read_time_course(t).series("007") for t in (TIDY, TIDY.iloc[list(order)]))
    np.testing.assert_array_equal([first.mean, first.scatter], [second.mean, second.scatter])


def test_a_summary_converts_between_scales_as_a_log_normal_does(read):
    mean, sd = np.exp(1 + 0.5**2 / 2), np.exp(1 + 0.5**2 / 2) * np.sqrt(np.expm1(0.5**2))
    log = read(summary(mean=mean, sem=sd / 2, n=4))
    assert (log.mean[0], log.pooled_sd) == pytest.approx((1, 0.5))
    linear = read(summary(mean_log=1, sd_log=0.5, replicates=4), noise="linear")
    assert (linear.mean[0], linear.pooled_sd) == pytest.approx((mean, sd))


@pytest.mark.parametrize(
    ("text", "hours"),
    [
        ("ZT2", 2),
        ("CT0.Rep1", 0),
        ("2.5", 2.5),
        ("2,5", 2.5),
        ("30 min", 0.5),
        ("-4", -4),
        ("26:30", 26.5),
        ("CT2_14_B", 2),
        ("2.5E+01", 25),
    ],
)
def test_times_as_people_write_them(text, hours):
    assert parse_time(text).hours == hours


@pytest.mark.parametrize("text", ["AT1G01060", "sample 3", "12:75", "2020-01-02", "ZT2_day2", "2d"])
def test_what_is_not_plainly_a_time_is_not_guessed(text):
    assert parse_time(text) is None


@pytest.mark.parametrize("heading", ["value", "mean"])
def test_a_zero_is_half_of_the_lowest_amount_under_log_noise_alone(heading):
    table = pd.DataFrame({"gene": "g", "time": HOURS, heading: [0, 4, 9, 5, 3, 0]})
    if heading == "mean":
        table = table.assign(sd=0, n=3)
    course = read_time_course(table)
    assert course.series("g").level == pytest.approx([1.5, 4, 9, 5, 3, 1.5])
    assert "2 in g" in course.notes[0]
    assert course.series("g", "linear").level == pytest.approx(table[heading])
    assert course.notes == []
    course = read_time_course(table, values="log2")
    assert (course.series("g").level[0], course.notes) == (1, [])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TIDY.assign(gene="other").to_csv(index=False), "no gene '007'. Its genes are other"),
        (TIDY.assign(value=np.where(TIMES < 8, 1, np.nan)).to_csv(), "too few points"),
        (TIDY.assign(value=np.nan).to_csv(), "too few points"),
        (LAYOUTS["tidy"] + "007,4,-1", "line 20, column 'value': -1 has no logarithm"),
        (TIDY.assign(value=0).to_csv(index=False), "zero in every sample"),
        (LAYOUTS["tidy"] + "007,4,inf", "line 20.*not finite"),
        (LAYOUTS["tidy"] + "007,4,many", "line 20.*not a number"),
        (LAYOUTS["tidy"] + "007,noon,3", "line 20.*not a time"),
        (TIDY.assign(genotype=["wt", "ko"] * 9).to_csv(), "both 'wt' and 'ko'"),
        (wide(lambda t, r: f"{'KO' if r == 3 else 'WT'}_ZT{t}"), "both 'WT' and 'KO'"),
        (wide(lambda t, r: f"ZT{t}" + "_day2" * (r == 3)), "cannot be read as a time"),
        ("gene,0,4,8\n007,1,2,3\n007,2,3,4", "line 3: '007' has more than one row"),
        ("gene,0,0.1,4,8,12\n007,1,2,3,4,5", "could be a time or a replicate"),
        ("gene,time,a,b\n007,1,2,3", "holds the measurements. Give it the heading 'value'"),
        ("gene,,4,8\n007,1,2,3", "heading 2 cannot be read as a time"),
        ("gene,a,b\n007,2,3", "not a time course"),
        (summary(mean_log=1, sd_log=0.5), "needs both"),
        (summary(mean_log=1, sd_log=-1, replicates=3), "cannot be a standard deviation"),
        (summary(mean_log=1, sd_log=1, replicates=2.5), "not a number of replicates"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_files_are_refused_by_name(read, text, message):
    with pytest.raises(InputError, match=rf"course\.txt.*{message}"):
        read(text)
