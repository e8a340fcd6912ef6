import contextlib

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from txkin import InputError
from txkin.reading.half_lives import names_a_duration, read_half_lives

GENES, GROUPS = ["Nanog", "Tbce (ENSG7)", "Rex1"], ["wt", "KO"]
NAN = np.nan


@pytest.fixture
def read(tmp_path):
    def read(text, **wanted):
        (tmp_path / "h.csv").write_text(text.replace("|", "\n"), encoding="utf-8")
        return read_half_lives(tmp_path / "h.csv", **wanted)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "gene,half-life (h)|Nanog,2|Tbce,0.5|Other,7",
        "gene,half_life_min|NANOG,120|ENSG7,30|Rex1,NA",
        "gene,t1/2|Nanog,2h|Tbce,30 min|Other,1d",
        "Nanog,2h|Tbce,30min|Other,1d",
        "gene,value,unit|Nanog,2,hours|Tbce,1800,s",
        "Chr;Name;End;Half-life (h);k (1/h);stderror Half-life|1;Nanog;9;2,0;3;4|2;Tbce;9;0,5;3;4",
        "gene,half-life [h]|Nanog,1|Nanog,4|Tbce,0.5|Rex1,-3|Rex1,Inf",
        "Nanog (h),Tbce (h)|2,0.5",
    ],
)
def test_by_gene(read, text):
    np.testing.assert_allclose(read(text, genes=GENES) / 3600, [[2], [0.5], [NAN]])


@pytest.mark.parametrize(
    "text",
    [
        "gene,ko (h),wt (h)|Nanog,4,2|Tbce,,1",
        "gene,half_life_wt_min,KO half-life in hours|Nanog,120,4|Tbce,60,",
        "condition,gene,half-life (h)|wt,Nanog,2|KO,Nanog,4|wt,Tbce,1|other,Tbce,9",
        "condition,Nanog,Tbce|wt,2h,1h|KO,4h,",
    ],
)
def test_by_gene_and_group(read, text):
    hours = read(text, genes=GENES, groups=GROUPS) / 3600
    np.testing.assert_allclose(hours, [[2, 4], [1, NAN], [NAN, NAN]])


@pytest.mark.parametrize("text", ["group,half-life (h)|KO,4|wt,2", "wt,KO|2h,4h", "wt,2h|KO,4h"])
@pytest.mark.parametrize("genes", [GENES, []])
def test_by_group(read, text, genes):
    hours = read(text, genes=genes, groups=GROUPS) / 3600
    np.testing.assert_allclose(hours, [[2, 4]] * (len(genes) or 1))


def test_the_account(read):
    text = "Name,Half-life (h),sd|Nanog,1,9|Nanog,4,9|Rex1,0,9|Tbce,1,9"
    said = str(read(text, genes=GENES).attrs["input"])
    assert "2 matching genes" in said and "in hours from 'Half-life (h)'" in said
    assert "geometric mean: Nanog." in said and "finite: line 4." in said


@pytest.mark.parametrize(
    ("text", "groups", "message"),
    [
        ("gene,half-life|Nanog,2", [], "line 2.*no unit.*'half-life \\(h\\)'"),
        ("gene,half-life after 2 h|Nanog,2", [], "no unit"),
        ("gene,decay rate (1/h)|Nanog,2", [], "no column of half-lives"),
        ("gene,log2 half-life (h)|Nanog,2", [], "no column of half-lives"),
        ("gene,wt (h),KO (h)|Nanog,2,3", [], "several columns"),
        ("gene,wt (h),mutant (h)|Nanog,2,3", GROUPS, "no half-life for the group 'KO'"),
        ("gene,condition,half-life (h)|Nanog,a,2|Nanog,b,3", [], "by 'condition'"),
        ("gene,half-life (h)|Sox2,2", [], "None of these names matches.*'Nanog'"),
        ("id,half-life (h)|Sox2,2", [], "None of these names matches"),
        ("what,half-life (h)|Sox2,2|Klf4,3", [], "names no gene"),
        ("gene,half-life (h)|Nanog,>24|Rex1,2|Tbce,3", [], "'>24' is not a number"),
    ],
)
def test_what_is_ambiguous_is_refused(read, text, groups, message):
    with pytest.raises(InputError, match=message):
        read(text, genes=GENES, groups=groups)


def test_a_duration_is_told_from_a_file():
    assert all(map(names_a_duration, ["2h", "1h 30min", "90", "-2.5 hours"]))
    assert not any(map(names_a_duration, ["2h.csv", "h", "slam", "9" * 39 + "x"]))


CELLS = st.sampled_from(
    [*GENES, *GROUPS, "gene", "hl (h)", "unit", "h", "", "2", "3h", "1e308", "0"]
)


@settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.lists(CELLS, min_size=2, max_size=3).map(",".join), max_size=4), st.booleans())
def test_any_table_gives_half_lives_or_a_clear_error(read, rows, grouped):
    with contextlib.suppress(InputError):
        seconds = read("|".join(rows), genes=GENES, groups=GROUPS * grouped)
        assert seconds.shape == (3, 1 + grouped) and not (seconds <= 0).any(axis=None)
