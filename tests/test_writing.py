import errno
import gzip
import json
import os
import stat
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from txkin import InputError, writing
from txkin.cli.main import main


def contents(folder):
    return {file.name: file.read_text() for file in folder.iterdir()}


def test_an_interrupted_write_leaves_what_was_there(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(KeyboardInterrupt), writing.whole_file(tmp_path / "a") as file:
        file.write_text("half")
        raise KeyboardInterrupt
    for target in (tmp_path, tmp_path / "new" / "folder"):
        with pytest.raises(KeyboardInterrupt), writing.whole_folder(target) as folder:
            (folder / "a").write_text("half")
            raise KeyboardInterrupt
    assert contents(tmp_path) == {"a": "old"}


def test_a_folder_keeps_its_other_files(tmp_path):
    (tmp_path / "a").write_text("old")
    (tmp_path / "notes").write_text("mine")
    with writing.whole_folder(tmp_path) as folder:
        (folder / "a").write_text("new")
    assert contents(tmp_path) == {"a": "new", "notes": "mine"}


def test_missing_parents_are_made(tmp_path):
    with writing.whole_file(tmp_path / "x" / "y" / "a") as file:
        file.write_text("new")
    assert contents(tmp_path / "x" / "y") == {"a": "new"}


def test_an_input_is_never_overwritten(tmp_path):
    (source := tmp_path / "z").write_text("data")
    try:
        (tmp_path / "link").symlink_to(source)
    except OSError:
        pytest.skip("Windows lets only some users make links")
    with pytest.raises(InputError, match="is an input"):
        writing.check_output(tmp_path / "link", [source])
    with (
        pytest.raises(InputError, match="is an input"),
        writing.whole_folder(tmp_path, [source]) as folder,
    ):
        (folder / "a").write_text("result")
        (folder / "z").write_text("result")
    assert contents(tmp_path) == {"z": "data", "link": "data"}


@pytest.mark.parametrize("source", ["~/m.csv", "m.csv"])
@pytest.mark.parametrize("output", ["~/m.csv", "hard.csv", "new/../m.csv", "M.CSV"])
def test_an_input_is_known_under_any_name(tmp_path, monkeypatch, source, output):
    monkeypatch.chdir(tmp_path)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    (tmp_path / "m.csv").write_text("data")
    os.link("m.csv", "hard.csv")
    if output == "M.CSV" and not os.path.exists(output):
        pytest.skip("this file system tells letter cases apart")
    with pytest.raises(InputError, match="is an input"):
        writing.check_output(output, [source])


@pytest.mark.parametrize(
    ("name", "header"),
    [
        ("t.TSV", b'"a"\t"b"'),
        ("t.tab", b'"a"\t"b"'),
        ("t.Tsv.GZ", b'"a"\t"b"'),
        ("t.csv.gz", b'"a","b"'),
        ("t.tsv.csv", b'"a","b"'),
    ],
)
def test_a_table_has_the_format_that_its_name_promises(tmp_path, name, header):
    with writing.whole_file(tmp_path / name) as draft:
        writing.write_csv(pd.DataFrame({"a": [1], "b": [2]}), draft)
    content = (tmp_path / name).read_bytes()
    assert (gzip.decompress(content) if "gz" in name.lower() else content).startswith(header)


@pytest.mark.parametrize(
    "write",
    [
        lambda path: writing.write_bytes(bytes(5000), path),
        lambda path: writing.write_text("x" * 5000, path),
        lambda path: writing.write_csv(pd.DataFrame({"a": range(5000)}), path),
        lambda path: writing.write_figure(Figure(), path, dpi=300),
    ],
)
def test_a_failed_write_names_its_file_and_leaves_nothing(tmp_path, write):
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(InputError) as caught, writing.whole_folder(tmp_path / "out") as folder:
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, before[1]))
        try:
            write(folder / "big.png")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)
    name, cause = tmp_path / "out" / "big.png", os.strerror(errno.EFBIG)
    assert str(caught.value) == f"Cannot write {name}: {cause}."
    assert contents(tmp_path) == {}


def test_files_are_not_staged_in_a_private_folder(tmp_path):
    # On Windows they would keep its access list.
    (tmp_path / "usual").mkdir()
    with writing.whole_file(tmp_path / "a") as draft:
        draft.touch()
        modes = {stat.S_IMODE(f.stat().st_mode) for f in (draft.parent, tmp_path / "usual")}
    assert len(modes) == 1


def test_a_file_is_no_folder_and_a_folder_no_file(tmp_path):
    (tmp_path / "a").touch()
    for path, folder in [(tmp_path, False), (tmp_path / "a", True), (tmp_path / "a" / "b", False)]:
        with pytest.raises(InputError, match="Cannot write"):
            writing.check_output(path, folder=folder)


def test_text_stays_text_and_numbers_numbers(tmp_path):
    genes = ["=SUM(A1)", "-Dox", "007", "-1", 'a,"b"']
    frame = pd.DataFrame({"gene": genes, "@x": [np.inf, np.nan, -1.5, 0, 1]})
    writing.write_csv(frame, tmp_path / "t.csv")
    back = pd.read_csv(tmp_path / "t.csv", dtype={"gene": str})
    assert back["gene"].tolist() == ["'=SUM(A1)", "'-Dox", *genes[2:]]
    np.testing.assert_array_equal(back["'@x"], frame["@x"])
    assert frame["gene"].tolist() == genes


def test_json_has_null_for_what_is_unbounded():
    value = {"a": np.array([1, np.inf]), "b": {"c": float("nan"), "d": np.True_}}
    assert json.loads(writing.to_json(value)) == {"a": [1, None], "b": {"c": None, "d": True}}


@pytest.mark.skipif(os.name != "posix", reason="POSIX modes")
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o444])
def test_a_file_that_is_replaced_keeps_its_mode(tmp_path, mode):
    for name in "abc":
        (tmp_path / name).write_text("old")
        (tmp_path / name).chmod(mode)
    with writing.whole_file(tmp_path / "a") as file:
        file.write_text("new")
    with writing.whole_folder(tmp_path) as folder:
        for name in "bc":
            (folder / name).write_text("new")
    assert contents(tmp_path) == dict.fromkeys("abc", "new")
    assert {stat.S_IMODE(file.stat().st_mode) for file in tmp_path.iterdir()} == {mode}


def hold_open(monkeypatch, name):
    """Refuse to replace a file, as Windows does while Excel has it open."""
    replace = Path.replace

    def unless_held(source, place):
        if Path(place).name == name:
            raise PermissionError(errno.EACCES, "Access is denied", os.fspath(source))
        return replace(source, place)

    monkeypatch.setattr(Path, "replace", unless_held)


@pytest.mark.parametrize("held", "ace")
def test_a_file_that_is_held_open_leaves_the_folder_as_it_was(tmp_path, monkeypatch, held):
    for name in "ace":
        (tmp_path / name).write_text("old")
    hold_open(monkeypatch, held)
    with pytest.raises(InputError, match="Excel") as caught, writing.whole_folder(tmp_path) as new:
        (new / "d").mkdir()
        for name in ("a", "b", "c", "d/x", "e"):
            (new / name).write_text("new")
    assert str(caught.value).startswith(f"Cannot write {tmp_path / held}: Access is denied.")
    assert contents(tmp_path) == dict.fromkeys("ace", "old")


@pytest.mark.parametrize("held", ["rates.csv", "rates.csv.input.json", "report.html"])
def test_a_table_of_genes_its_account_and_its_report_are_of_one_run(
    tmp_path, monkeypatch, capsys, held
):
    counts = np.random.default_rng(0).negative_binomial(2, 0.3, (3, 60))
    matrix = pd.DataFrame(counts, ["Myc", "Fos", "Jun"]).add_prefix("cell")
    matrix.to_csv(tmp_path / "m.csv", index_label="gene")
    (out := tmp_path / "out").mkdir()
    before = dict.fromkeys(["rates.csv", "rates.csv.input.json", "report.html"], "old")
    for name, text in before.items():
        (out / name).write_text(text)
    hold_open(monkeypatch, held)
    command = ["genes", str(tmp_path / "m.csv"), "--no-rivals", "--out", str(out / "rates.csv")]
    assert main([*command, "--figures", str(out)]) == 2
    assert f"Cannot write {out / held}:" in capsys.readouterr().err
    assert contents(out) == before


def test_a_failure_among_several_files_names_the_right_one_and_writes_none(tmp_path):
    with pytest.raises(InputError) as caught, writing.together():
        with writing.whole_file(tmp_path / "a") as draft:
            draft.write_text("new")
        with writing.whole_file(tmp_path / "b"):
            raise OSError(errno.ENOSPC, "No space")
    assert str(caught.value) == f"Cannot write {tmp_path / 'b'}: No space."
    assert contents(tmp_path) == {}


def test_a_file_may_lie_in_a_new_folder_that_is_written_with_it(tmp_path):
    with writing.together():
        with writing.whole_file(tmp_path / "new" / "a") as draft:
            draft.write_text("a")
        with writing.whole_folder(tmp_path / "new") as draft:
            (draft / "b").write_text("b")
    assert contents(tmp_path / "new") == {"a": "a", "b": "b"}
