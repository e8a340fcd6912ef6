import numpy as np
import pandas as pd
import pytest

from txkin import InputError, read_counts

MINUTES = [0, 5, 30, 90]


def cells(minutes, fold=1):
    return pd.DataFrame({"mrna": np.random.default_rng(0).poisson(5 + fold * minutes, 20)})


@pytest.fixture
def read(tmp_path):
    def saved_and_read(tables, **options):
        for name, table in tables.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            table.to_csv(tmp_path / name, index=False)
        return read_counts([tmp_path / name for name in tables], time="file", by="none", **options)

    return saved_and_read


def is_the_course(found):
    means = found.groupby("time")["count"].mean()
    return means.tolist() == [cells(t)["mrna"].mean() for t in MINUTES]


@pytest.mark.parametrize("options", [{}, {"replicate": "file"}])
@pytest.mark.parametrize(
    ("pattern", "unit"),
    [
        ("rep{r}_{t}min.csv", "minute"),
        ("rep{r}/{t}min.csv", "minute"),
        ("{t} min/dish {r}.csv", "minute"),
        ("{t}min/cells_{r}{t}.csv", "minute"),
        ("Npas4_t{t}_List{r}.txt", None),
        ("240301-Dex100nM-{t}m-R{r}.csv", "minute"),
        ("4sU_2h_{t}minRep{r}.csv", "minute"),
        ("rep{r}_{t}.csv", None),
    ],
)
def test_times_and_replicates_come_from_names(read, pattern, unit, options):
    found = read({pattern.format(r=r, t=t): cells(t) for r in (1, 2) for t in MINUTES}, **options)
    assert sorted(set(found["time"])) == MINUTES and found.attrs["time_unit"] == unit
    assert is_the_course(found)
    assert set(found.groupby("time")["replicate"].nunique()) == {2}


def test_names_may_mix_units_and_signs(read):
    names = ["a_-10min.csv", "a_0p5h.csv", "a_1.5h.csv", "a_120 min.csv"]
    found = read(dict.fromkeys(names, cells(0)))
    assert found["time"].unique().tolist() == [-10, 30, 90, 120] and "replicate" not in found


@pytest.mark.parametrize(
    ("names", "odd"),
    [
        (["a_5min", "a_control", "a_9min"], "a_control"),
        (["a_0_5h", "a_1h", "a_2h"], "a_0_5h"),
        (["0h30min", "1h00min", "2h15min"], "0h30min"),
        (["1_0", "2_0", "1_30", "2_30"], "1_0"),
    ],
)
def test_a_name_with_no_plain_time_is_refused(read, names, odd):
    with pytest.raises(InputError, match=f"cannot read a time from the name '{odd}"):
        read({f"{name}.csv": cells(0) for name in names})


def test_conditions_in_names_are_not_replicates(read):
    folds = {"dmso": 0, "dex": 1}
    with pytest.raises(InputError, match=r"'dmso'.*'dex'.*only the files"):
        read({f"{k}_{t}min.csv": cells(t, fold) for k, fold in folds.items() for t in MINUTES})


@pytest.mark.parametrize(("books", "time"), [(1, "sheet"), (1, "file"), (2, "Sheet")])
def test_a_workbook_may_have_a_sheet_for_each_time(tmp_path, books, time):
    files = [tmp_path / f"rep{r}.xlsx" for r in range(1, books + 1)]
    for file in files:
        with pd.ExcelWriter(file) as book:
            pd.DataFrame({"notes": ["imaged by hand"]}).to_excel(book, index=False)
            for t in MINUTES:
                cells(t).to_excel(book, sheet_name=f"{t} min", index=False)
    found = read_counts(files, time=time, by="none")
    assert is_the_course(found) and len(found) == 80 * books
    assert found.attrs["input"]["counts"].get("replicates", 1) == books
    with pytest.raises(InputError, match=r"--sheet\. To read them all"):
        read_counts(files, time="minutes")


@pytest.mark.parametrize("column", [None, "mrna"])
@pytest.mark.parametrize(
    ("heading", "units"),
    [("time (h)", ",h,-"), ("time", "name,h,count"), ("time", ",[hours],"), ("time", ",h,")],
)
def test_a_row_of_units_gives_the_times_theirs(tmp_path, heading, units, column):
    (tmp_path / "t.csv").write_text(f"cell,{heading},mrna\n{units}\na,0,4\nb,0.5,0\nc,2,7\n")
    found = read_counts(tmp_path / "t.csv", column, time=heading)
    assert (found["time"].tolist(), found.attrs["time_unit"]) == ([0, 0.5, 2], "hour")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time (min),mrna\nh,-\n0,4\n1,0\n", "also has the unit hour"),
        ("time,mrna\n0,4\n5,0\nn/a,3\n5,1\n", "line 4, column 'time': the time is missing"),
        ("time,mrna\n0,4\n5,0\n5,3\nmock,1\n", "line 5, column 'time': the time 'mock'"),
    ],
)
def test_a_faulty_time_is_refused_with_its_place(tmp_path, text, message):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_counts(tmp_path / "t.csv", "mrna", time=1)


def test_a_time_may_be_spelt_in_any_way(tmp_path):
    (tmp_path / "t.csv").write_text("time,mrna\n" + "30 min,4\n0,0\n" * 20 + "30min,2\n")
    assert set(read_counts(tmp_path / "t.csv", time="time")["time"]) == {0, 30}
