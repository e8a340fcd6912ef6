"""Whatever a reader is given, it returns a result or raises InputError."""

import contextlib
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from txkin import InputError, read_counts
from txkin.reading.time_course import read_time_course

seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)

HOURS = range(0, 28, 4)
COUNTS = [["m", "g", "s", "f"], *([i * 7 % 5, "ab"[i % 2], 1 + i / 4, i % 3] for i in range(8))]
COURSES = [
    [["gene", "time", "value", "x"], *(["g", t, t + r, r] for t in HOURS for r in (1, 2))],
    [["gene", "time", "mean", "sd", "n"], *(["g", t, t + 1, 0.5, 3] for t in HOURS)],
    [["gene", "time", "mean_log", "sd_log", "n"], *(["g", t, 1, 0.5, 3] for t in HOURS)],
    [["time", "g", "h"], *([t, t + 1, 2.5] for t in HOURS)],
    [["id", *(f"ZT{t}" for t in HOURS)], ["g", *range(1, 8)], ["h", *range(2, 9)]],
]
ODD = st.sampled_from(
    [
        *["", " ", "#", "# x", '"', "NA", "#REF!", "0", "-1", "1e308", "1e-320", "inf", "9" * 5000],
        *["²", "٣", "1,5", "1.2.3", "2.1", "12:30", "1e999h", "\u200b", "\ufeff", "é", "a\nb"],
        *["time", "gene", "g", "m", "rep", "day", "total", "mın", "2 dayſ", "ZT4_a"],
    ]
)
OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "column": st.sampled_from(["m", 1, 9, "²"]),
        "by": st.just("g"),
        "frequency": st.sampled_from(["f", "none"]),
        "size": st.just("s"),
        "area": st.just("s"),
    },
)


@st.composite
def mangled(draw, tables, values=ODD):
    rows = [list(row) for row in draw(st.sampled_from(tables))]
    for _ in range(draw(st.integers(0, 4))):
        row = draw(st.integers(0, len(rows) - 1))
        column = draw(st.integers(0, len(rows[row])))
        match draw(st.sampled_from(["cell", "cell", "column", "cut", "copy", "head"])):
            case "cell":
                rows[row][column : column + 1] = [draw(values)]
            case "column":
                value = draw(values)
                for cells in rows[1:]:
                    cells[column : column + 1] = [value]
            case "cut":
                del rows[row][column:]
            case "copy":
                rows.insert(row, list(rows[row]))
            case "head":
                del rows[row + 1 :]
    return rows


def as_bytes(tables):
    def save(rows, separator, encoding):
        text = "\n".join(separator.join(map(str, row)) for row in rows)
        return text.encode(encoding, errors="replace")

    encodings = st.sampled_from(["utf-8", "utf-8", "utf-16", "cp1252"])
    text = st.builds(save, mangled(tables), st.sampled_from(",;\t "), encodings)
    return st.one_of(text, text.map(bytes), text.map(bytearray), st.binary(max_size=60))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("any")


def try_course(source, noise):
    with contextlib.suppress(InputError):
        course = read_time_course(source)
        str(course.input)
        series = course.series("g", noise)
        assert np.isfinite([series.time, series.mean, series.n, series.scatter]).all()
        json.dumps(course.input.to_dict(), allow_nan=False)


@seeded
@given(as_bytes([COUNTS]), OPTIONS, st.sampled_from(["csv"] * 8 + ["csv.gz", "xlsx"]))
def test_counts(folder, content, options, suffix):
    (file := folder / f"counts.{suffix}").write_bytes(content)
    with contextlib.suppress(InputError):
        cells = read_counts(file, **options)
        assert (cells["count"].dropna() % 1 == 0).all()
        assert cells.attrs["input"]["counts"]["cells"] == len(cells)
        json.dumps(cells.attrs["input"], allow_nan=False)


@seeded
@given(as_bytes(COURSES), st.sampled_from(["log", "linear"]))
def test_time_courses_in_files(folder, content, noise):
    (file := folder / "course.csv").write_bytes(content)
    try_course(file, noise)


OBJECTS = st.sampled_from(
    [None, pd.NA, pd.NaT, np.inf, 1e308, 10**30, True, 1j, b"x", (1, 2), pd.Timedelta(hours=1)]
)


@seeded
@given(
    mangled(COURSES, ODD | OBJECTS),
    st.sampled_from(["as it is", "indexed", "categories", "turned"]),
    st.sampled_from(["log", "linear"]),
)
def test_time_courses_in_frames(rows, form, noise):
    padded = [(list(row) + [None] * len(rows[0]))[: len(rows[0])] for row in rows[1:]]
    frame = pd.DataFrame(padded, columns=range(len(rows[0])))
    frame.columns = pd.Index(rows[0], dtype=object, tupleize_cols=False)
    if form == "indexed" and frame.shape[1]:
        frame = frame.iloc[:, 1:].set_axis(pd.Index(frame.iloc[:, 0]))
    if form == "categories":
        frame = frame.astype(str).astype("category")
    try_course(frame.T if form == "turned" else frame, noise)


@pytest.mark.parametrize("source", [None, 3, [1, 2], np.ones((3, 3)), pd.Series([1]), "a\0b", ""])
@pytest.mark.parametrize("reader", [read_counts, read_time_course])
def test_what_is_no_table_is_refused(reader, source):
    with pytest.raises(InputError):
        reader(source)
