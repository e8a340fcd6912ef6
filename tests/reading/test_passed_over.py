import numpy as np
import pandas as pd
import pytest

import txkin
from txkin import InputError, read_counts

GROUP, DAY = np.repeat([0, 1], 600), np.tile(np.repeat([0, 1, 2], 200), 2)
TIME, ARM = np.repeat([0, 10, 20, 40, 60, 120], 240), np.tile(np.repeat([0, 1], 120), 6)
SLIDE = np.tile(np.repeat([1, 2, 3], 40), 12)


@pytest.fixture
def read(tmp_path):
    def saved_and_read(table, **options):
        table.to_csv(tmp_path / "t.csv", index=False)
        return read_counts(tmp_path / "t.csv", "mrna", **options)

    return saved_and_read


def bursty(mean):
    return np.random.default_rng(0).negative_binomial(2, 2 / (2 + mean))


def days(heading, labels):
    counts = bursty(np.array([[30, 14, 21], [21, 20, 14]])[GROUP, DAY])
    return pd.DataFrame({"drug": GROUP, heading: np.array(labels)[DAY], "mrna": counts})


def course(**columns):
    return pd.DataFrame({"min": TIME, "mrna": bursty(6 + ARM * TIME / 6), **columns})


@pytest.mark.parametrize(
    ("heading", "labels"),
    [
        ("day", [1, 2, 3]),
        ("experiment", ["exp 7", "exp 8", "exp 9"]),
        ("Versuch", ["A", "B", "C"]),
        ("well", ["B02", "C02", "C03"]),
        ("imaged", ["2024-03-01", "2024-03-19", "2024-05-02"]),
    ],
)
def test_numbered_samples_that_differ_are_replicates(read, heading, labels):
    table = days(heading, labels)
    expected = read(table, by="drug", replicate=heading)
    pd.testing.assert_frame_equal(read(table, by="drug"), expected)
    assert "replicate" in read(table.sample(frac=1, random_state=0), by="drug")
    assert "replicate" not in read(table, by="drug", replicate="none")
    assert "replicate" not in read(table.drop(columns="drug"))


@pytest.mark.parametrize(
    ("heading", "labels"),
    [("line", ["wt", "ko", "rescue"]), ("x", [0, 10, 100]), ("dose", [1, 2, 3])],
)
def test_named_samples_that_differ_are_refused_with_ways_out(read, heading, labels):
    table = days(heading, labels)
    with pytest.raises(InputError, match=f"--where '{heading}={labels[0]}'.*--replicate none"):
        read(table, by="drug")
    assert len(read(table, by="drug", where=f"{heading}={labels[0]}")) == 400
    assert len(read(table, by="drug", replicate="none")) == 1200


@pytest.mark.parametrize("slides", [{}, {"slide": SLIDE}, {"slide": SLIDE + 3 * ARM}])
@pytest.mark.parametrize("labels", [["DMSO", "Dex"], [0, 100], [1, 2]])
def test_a_course_of_two_conditions_is_refused_until_one_is_picked(read, labels, slides):
    table = course(given=np.array(labels)[ARM], **slides)
    with pytest.raises(InputError, match=f"--where 'given={labels[1]}'"):
        read(table, time="min")
    assert len(read(table, time="min", where=f"given={labels[1]}")) == 720


def test_two_conditions_may_share_their_time_zero_and_come_in_any_order(read):
    table = course(given=np.array(["DMSO", "Dex"])[ARM * (TIME > 0)])
    with pytest.raises(InputError, match="--where 'given=Dex'"):
        read(table.sample(frac=1, random_state=0), time="min")


def test_files_of_two_conditions_are_not_taken_for_replicates(tmp_path):
    def read(names, **options):
        for name, (_, own) in zip(names, course().groupby(ARM), strict=True):
            own.to_csv(tmp_path / name, index=False)
        return read_counts([tmp_path / name for name in names], time="min", by="none", **options)

    with pytest.raises(InputError, match="--where 'file=dex'"):
        read(["dmso.csv", "dex.csv"])
    assert read(["dmso.csv", "dex.csv"], replicate="file")["replicate"].nunique() == 2
    assert read(["wt_rep1.csv", "wt_rep4.csv"])["replicate"].nunique() == 2


def test_fields_of_view_within_replicates_are_passed_over(read):
    scatter = np.random.default_rng(1).lognormal(0, 0.4, 36).repeat(40)
    table = course(rep=ARM, field=SLIDE).assign(mrna=bursty(20 * scatter))
    assert read(table, time="min")["replicate"].nunique() == 2


def test_measurements_of_cells_are_passed_over(read):
    counts = bursty(np.where(GROUP, 40, 3))
    active = np.random.default_rng(1).random(1200) < counts / (counts + 8)
    table = pd.DataFrame({"drug": GROUP, "mrna": counts, "active": active})
    assert list(read(table, by="drug")) == ["count", "group"]

    sizes = txkin.datasets.cells("lacuv5_counts")
    both = pd.concat([sizes.assign(drug=0), sizes.assign(drug=1, mrna=2 * sizes["mrna"])])
    histogram = both.groupby(["drug", "size_class", "mrna"], as_index=False, observed=True).size()
    assert list(read(histogram, by="drug", frequency="size")) == ["count", "group"]


def test_a_label_for_each_cell_is_no_replicate(read):
    table = days("cell", [1, 2, 3]).assign(
        cell=np.tile(np.arange(40), 30), drug=np.arange(1200) // 40
    )
    with pytest.raises(InputError, match="'cell' divides 1,200 cells into 1,200 replicates"):
        read(table, by="drug", replicate="cell")
    with pytest.raises(InputError, match="labels cells rather than samples"):
        txkin.fit(table["mrna"][:40], replicate=range(40))
