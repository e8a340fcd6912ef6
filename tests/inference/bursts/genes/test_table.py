import pickle

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

import txkin
from txkin import InputError
from txkin.inference.bursts.fast import estimates
from txkin.inference.bursts.genes.matrix import as_matrix

CELLS = 120
RNG = np.random.default_rng(0)
DEPTH = RNG.lognormal(0, 0.5, CELLS)
FRAME = pd.DataFrame(
    RNG.poisson(30 * RNG.beta(1, 3, (6, CELLS))).astype(float),
    index=["z", "007", "=SUM(A1)", "a", "a", "b"],
    columns=[f"c{i}" for i in range(CELLS)],
)
RATES = ["k_on", "k_off", "r", "burst_size"]


def test_a_row_for_each_gene_in_order_with_the_fixed_columns():
    table = txkin.fit_genes(FRAME, rivals=False)
    assert table["gene"].tolist() == list(FRAME.index)
    assert list(table) == [
        *("gene", "n_cells", "n_missing", "mean", "status", "max_log_likelihood", "p_value"),
        *(rate + end for rate in RATES for end in ("", "_low", "_high", "_identified")),
    ]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"size": np.where(np.arange(CELLS) == 3, np.nan, 7 * DEPTH)},
        {"copies": 2, "copy_model": "synchronised"},
        {"copies": np.resize([1, 2, np.nan], CELLS)},
        {"copies": 4, "capture": 0.2},
    ],
)
def test_each_row_agrees_with_fit(options):
    counts = FRAME.mask(FRAME == 4)
    for row, (_, gene) in zip(
        txkin.fit_genes(counts, **options).itertuples(), counts.iterrows(), strict=True
    ):
        power = {"size_power": 1} if "size" in options else {}
        fit = txkin.fit(gene, posterior=False, rivals=False, **options, **power)
        assert (row.n_cells, row.n_missing) == (fit.n_cells, fit.n_missing)
        assert row.max_log_likelihood == pytest.approx(fit.max_log_likelihood, abs=0.01)
        bounds = fit.summary().loc["burst_size", ["profile_low", "profile_high"]].tolist()
        assert [row.burst_size_low, row.burst_size_high] == pytest.approx(bounds, rel=0.01)


@pytest.mark.parametrize(
    "options",
    [
        *({"model": name} for name in ("leaky", "silent", "extrinsic", "refractory", "deep-off")),
        {"model": txkin.Scheme({("a", "b"): "up", ("b", "a"): "down"}, {"b": "rate"})},
        {"replicate": np.arange(CELLS) % 3},
        {"half_life": "2h", "per": "hour", "capture": 0.25},
    ],
    ids=lambda options: str(next(iter(options.values())))[:12],
)
def test_every_column_agrees_with_fit_under_any_model(options):
    row = txkin.fit_genes(FRAME[:2], **options).iloc[1]
    fit = txkin.fit(FRAME.iloc[1], posterior=False, rivals=False, **options)
    assert row["max_log_likelihood"] == pytest.approx(fit.max_log_likelihood, abs=0.01)
    for name, own in fit.summary().iterrows():
        bounds = own[["profile_low", "profile_high"]].tolist()
        assert [row[f"{name}_low"], row[f"{name}_high"]] == pytest.approx(bounds, rel=0.02), name


def test_the_fast_path_survives_the_trip_to_a_worker():
    assert pickle.loads(pickle.dumps(txkin.model("two-state"))) is estimates.MODEL


def test_rivals_are_named_where_they_are_true_and_seldom_elsewhere():
    rng, rates = np.random.default_rng(4), {"k_on": 2, "k_off": 1, "r": 40}
    truths = {
        "silent": rates | {"silent": 0.15},
        "leaky": {"k_on": 0.4, "k_off": 4, "r": 120, "leak": 3},
        "extrinsic": {"k_on": 0.4, "k_off": 0.3, "r": 60, "cv": 0.35},
    }
    rows = [txkin.model(name).rvs((4, 1000), rng, **values) for name, values in truths.items()]
    table = txkin.fit_genes(
        np.vstack([*rows, txkin.telegraph.rvs(2, 1, 40, (100, 1000), rng)]), size=None
    )
    assert table["rival"][:12].tolist() == np.repeat(list(truths), 4).tolist()
    # At a true rate of 5%, more than 12 in 100 has a chance of 0.0015.
    assert table["rival"][12:].count() <= 12
    assert f"in {table['rival'].count()} of 112 genes" in table.attrs["findings"]["rivals"]


def test_the_frequency_is_that_of_all_copies_unless_they_are_given():
    counts = txkin.telegraph.rvs(0.5, 200, 2000, (4, 5, 2000), 5).sum(axis=0)
    whole, each = txkin.fit_genes(counts), txkin.fit_genes(counts, copies=4)
    assert whole["burst_frequency"].median() == pytest.approx(2, rel=0.15)
    assert each["burst_frequency"].median() == pytest.approx(0.5, rel=0.15)
    assert "that of the whole cell" in whole.attrs["findings"]["scope"]
    assert "that of the whole cell" not in each.attrs["findings"]["scope"]


def test_two_copies_fit_counts_above_ten_thousand():
    counts = txkin.telegraph.rvs(2, 50, 100_000, (2, 1, 150), 6).sum(axis=0)
    row = txkin.fit_genes(counts, copies=2, rivals=False).iloc[0]
    assert counts.max() > 10_000 and row["status"] == "ok"
    assert row["k_on"] == pytest.approx(2, rel=0.5)


def test_half_lives_by_gene_give_real_time_and_capture_gives_true_mrnas():
    plain = txkin.fit_genes(FRAME)
    real = txkin.fit_genes(FRAME, half_life={"z": "2h", "a": 1800}, per="hour", capture=0.25)
    decay = np.log(2) / np.array([2, np.nan, np.nan, 0.5, 0.5, np.nan])
    np.testing.assert_allclose(real["burst_frequency_low"], plain["burst_frequency_low"] * decay)
    np.testing.assert_allclose(real["r"], 4 * plain["r"] * decay)
    np.testing.assert_allclose(real["burst_size"], 4 * plain["burst_size"])
    assert real["k_on_per_lifetime"].equals(plain["k_on"]) and real["mean"].equals(plain["mean"])
    assert "the 3 genes with no half-life" in real.attrs["findings"]["scope"]


def test_every_container_gives_the_same_table_and_is_left_unchanged():
    frame = FRAME.set_axis(list("123456"))
    halves = sparse.csr_array(frame.to_numpy() / 2)
    # Each entry stored twice, as two halves.
    repeated = sparse.csr_array(
        (halves.data.repeat(2), halves.indices.repeat(2), 2 * halves.indptr), halves.shape
    )
    expected = txkin.fit_genes(frame)
    for data in (
        frame.astype("Int64"),
        frame.astype(pd.SparseDtype(float, 0)),
        frame.to_numpy().tolist(),
        sparse.csc_matrix(frame.to_numpy(np.uint8)),
        repeated,
        anndata.AnnData(frame.T),
    ):
        pd.testing.assert_frame_equal(txkin.fit_genes(data), expected)
    assert repeated.nnz == 2 * halves.nnz


def test_a_normalised_anndata_names_its_counts():
    frame = FRAME.set_axis(list("123456"))
    data = anndata.AnnData(np.log1p(frame.T), layers={"umis": frame.T.to_numpy()})
    with pytest.raises(InputError, match=r"not normalised.*'umis'"):
        txkin.fit_genes(data)
    pd.testing.assert_frame_equal(txkin.fit_genes(data, layer="umis"), txkin.fit_genes(frame))


def test_bad_genes_get_a_reason_and_the_rest_go_on():
    counts = FRAME.copy()
    counts.iloc[0], counts.iloc[1], counts.iloc[2, 0], counts.iloc[3, 40:] = 0, np.nan, 1e7, np.nan
    table = txkin.fit_genes(counts)
    limit = "a count above the limit of 100,000"
    assert table["status"].tolist() == [
        "no expression",
        "no data",
        limit,
        "mostly blank",
        "ok",
        "ok",
    ]
    assert table["k_on"].notna().tolist() == [False] * 3 + [True] * 3
    np.testing.assert_allclose(table["mean"], counts.mean(axis=1))
    pd.testing.assert_frame_equal(table[4:], txkin.fit_genes(FRAME)[4:])


def test_a_fit_that_raises_costs_only_its_own_gene(monkeypatch):
    def fragile(cells, indptr, indices, counts, quantities, periods, fit=estimates.estimate_rows):
        if 999 in counts:
            raise ZeroDivisionError
        return fit(cells, indptr, indices, counts, quantities)

    monkeypatch.setattr(estimates, "estimate_rows", fragile)
    counts = FRAME.copy()
    counts.iloc[4, 0] = 999
    assert txkin.fit_genes(counts)["status"].tolist() == ["ok"] * 4 + ["the fit failed", "ok"]


def test_the_number_of_workers_changes_nothing():
    counts = np.random.default_rng(1).negative_binomial(1, 0.3, (450, 40))
    one, three = (txkin.fit_genes(counts, jobs=jobs) for jobs in (1, 3))
    pd.testing.assert_frame_equal(one, three, check_exact=True)
    np.testing.assert_allclose(three["mean"], counts.mean(axis=1))


def test_depth_does_not_pass_for_bursting():
    counts = np.random.default_rng(2).poisson(10 * DEPTH, (80, CELLS))
    counts[:, 0] = 0
    table, naive = txkin.fit_genes(counts), txkin.fit_genes(counts, size="none")
    assert table.attrs["size_factors"]
    assert table["n_missing"].eq(1).all()
    assert table["burst_size_identified"].mean() < 0.1
    assert naive["burst_size_identified"].mean() > 0.9


def test_groups_find_the_change_and_not_the_depth():
    rng, deep = np.random.default_rng(3), np.arange(600) % 2
    shape = np.full((100, 600), 1.5)
    shape[:4, deep == 1], shape[4:8, deep == 0] = 6, 6
    counts = rng.poisson((1 + deep) * rng.gamma(shape, 4))
    counts[-1, deep == 0] = 0
    groups = np.where(deep, "deep", "shallow")
    table = txkin.fit_genes(counts, groups=groups, rivals=False)
    assert table["comparison"][0] == "deep over shallow"
    assert (table["k_on_q"][:8] < 0.05).all()
    assert (table["k_on_fold"][:4] > 2).all() and (table["k_on_fold"][4:8] < 0.5).all()
    assert (table[["k_on_q", "burst_size_q"]][8:] < 0.05).sum().sum() <= 2
    assert np.isnan(table["k_on_q"].iloc[-1])
    np.testing.assert_allclose(
        table["k_on_q"][:-1], stats.false_discovery_control(table["k_on_p"][:-1])
    )
    reverse = txkin.fit_genes(counts[:8], groups=groups, size=1 + deep, compare=["deep", "shallow"])
    assert (reverse["k_on_fold"][:4] < 0.5).all()


def test_a_series_is_matched_to_the_cells_by_name():
    shuffled = pd.Series(DEPTH, FRAME.columns).sample(frac=1, random_state=0)
    pd.testing.assert_frame_equal(
        txkin.fit_genes(FRAME, size=shuffled), txkin.fit_genes(FRAME, size=DEPTH)
    )


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (FRAME / 7, {}, "gene 'z', cell 'c.'.*not normalised"),
        (FRAME.reset_index(), {}, "names go in its index"),
        ([1, 2, 3], {}, "genes and cells"),
        (FRAME, {"size": DEPTH[1:]}, "each of the 120 cells"),
        (FRAME, {"size": -DEPTH}, "cell 'c0'.*above zero"),
        (FRAME, {"size": pd.Series(DEPTH, FRAME.columns)[1:]}, "no value for the cell 'c0'"),
        (FRAME, {"copies": 9}, "from 1 to 8"),
        (FRAME, {"groups": np.arange(CELLS) % 3}, "Choose two"),
        (FRAME, {"groups": np.arange(CELLS) % 3, "compare": [0, 5]}, "two of the groups"),
        (FRAME, {"replicate": "donor"}, "Cannot find 'donor'"),
        (FRAME, {"groups": np.arange(CELLS) % 2, "paired": True}, "group and replicate"),
        (FRAME, {"half_life": "90"}, "its unit"),
        (FRAME, {"half_life": {"y": "2h"}}, "No gene of the matrix"),
        (FRAME, {"half_life": pd.Series([1, 1, 2, 3], list("zzbb"))}, "'b' is given different"),
        (FRAME, {"per": "hour"}, "need the mRNA's half-life"),
        (FRAME, {"jobs": 0}, "at least 1"),
    ],
)
def test_bad_input(data, options, message):
    with pytest.raises(InputError, match=message):
        txkin.fit_genes(data, **options)


@pytest.mark.parametrize("option", ["size", "copies", "groups", "replicate"])
@pytest.mark.parametrize(
    ("data", "index"),
    [
        (FRAME, FRAME.columns + "-1"),
        (FRAME, RNG.permutation(CELLS)),
        (FRAME, ["c0"] * CELLS),
        (FRAME.to_numpy(), RNG.permutation(CELLS)),
    ],
)
def test_a_series_whose_index_does_not_match_is_refused(option, data, index):
    with pytest.raises(InputError, match=f"{option} .*index must match"):
        txkin.fit_genes(data, **{option: pd.Series(np.resize([1, 2], CELLS), index)})


def test_a_series_goes_by_position_if_either_side_has_no_names():
    expected, named = txkin.fit_genes(FRAME, size=DEPTH)["k_on"], pd.Series(DEPTH, FRAME.columns)
    assert txkin.fit_genes(FRAME, size=pd.Series(DEPTH))["k_on"].equals(expected)
    assert txkin.fit_genes(FRAME.to_numpy(), size=named)["k_on"].equals(expected)
    with pytest.raises(InputError, match="different indexes"):
        txkin.fit_genes(FRAME.to_numpy(), size=named, groups=named[::-1] > 1)


def test_a_matrix_that_was_changed_after_reading_is_checked_again():
    matrix = as_matrix(FRAME)
    matrix.counts.indices[0] = 10**6
    with pytest.raises(InputError, match="damaged"):
        txkin.fit_genes(matrix)
