import hashlib
import json
import os
import re
import tempfile
from importlib.metadata import version

import nbformat
import pytest
from bs4 import BeautifulSoup

from txkin.book import parameters, report
from txkin.book.chapter import find
from txkin.cli.main import main


@pytest.fixture
def run(tiny, tmp_path, monkeypatch):
    folder = tmp_path / "my {lab} data"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return lambda *words: main(["run", str(tiny.path), *words])


def write(name, text):
    with open(name, "w", encoding="utf-8") as file:
        file.write(text)


def read(name):
    with open(name, encoding="utf-8") as file:
        return file.read()


def test_a_report_on_a_users_file(run, tmp_path, monkeypatch):
    write("my counts.txt", "1\n2\n6\n")
    write("settings.yaml", "data: my counts.txt\nlabel: 007\nperiods: [30, 12]\nseed: 1\n")
    write("numpy.py", "raise SystemExit('the folder shadows a library')")
    kernel = tmp_path / "kernels" / "python3"
    kernel.mkdir(parents=True)
    write(kernel / "kernel.json", json.dumps({"argv": ["false"], "language": "python"}))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))

    assert run("-f", "settings.yaml", "-p", "seed", "5", "--out", "r.html", "--figures", "f") == 0
    page = BeautifulSoup(read("r.html"), "html.parser")
    text, record = page.main.get_text(), page.footer.get_text(" ", strip=True)
    assert "'007' [30.0, 12.0] 3" in text
    assert page.main.h2.get_text() == "The counts of 007 average 3"
    assert [c.strong.get_text() for c in page("figcaption")] == [
        "Figure 1.",
        "Table 1.",
        "Figure 2.",
    ]
    assert page.img["alt"] == "A histogram of 007."
    assert not any(word in text for word in ("lacUV5", "Exercises", "the total", "secret"))
    assert "the notation page" in text
    assert page.main.select("a:not([href^='#']), [src]:not([src^='data:'])") == []
    assert all(page.find(id=link["href"][1:]) for link in page.main("a"))
    sentence = (
        "See Equation 2, Figure 2, the summary, Table 1 of the book and Exercise 1 of the book."
    )
    assert sentence in " ".join(text.split())
    assert hashlib.sha256(b"1\n2\n6\n").hexdigest() in record
    assert "seed 5" in record
    assert version("txkin") in record
    assert len(list(tmp_path.glob("*/f/figure-*.png"))) == 2


def settings_listed(name, **given):
    chapter = find(name)
    chosen = parameters.assign(chapter.defaults, given)
    notebook = chapter.notebook(chosen, exercises=False)
    notebook.metadata.txkin = report.provenance(chapter, chosen)
    for cell in notebook.cells:
        cell.pop("outputs", None)
    return dict(re.findall(r"\| `(\w+)` \| (.*) \|", report.record(notebook)))


@pytest.mark.parametrize(
    ("name", "given", "defaults"),
    [
        ("9", {}, {"size", "replicate"}),
        ("9", {"copies": "2"}, {"size", "replicate", "copy_model"}),
        ("2", {}, {"polymerases", "energies", "sites", "bounds", "seed"}),
        ("3", {"copies": "n"}, {"replication_age"}),
        ("3", {"area": "a"}, {"replication_age", "margin"}),
        ("10", {}, set()),
    ],
)
def test_the_record_lists_only_settings_that_bear_on_the_data(name, given, defaults):
    assert set(settings_listed(name, data=__file__, **given)) == {"data", *given, *defaults}


def test_the_record_says_when_a_setting_did_nothing():
    assert "not used" in settings_listed("9", data=__file__, capture="0.2")["capture"]
    assert "not used" not in settings_listed("9", capture="0.2")["capture"]
    assert "n_genes" in settings_listed("9")


@pytest.mark.parametrize(
    ("files", "subject"),
    [
        (["x/a.csv"], "a.csv"),
        (["x/a.csv", "<b>.csv"], "a.csv and <b>.csv"),
        (["x/a.csv", "y/a.csv"], "x/a.csv and y/a.csv"),
        (list("abcdef"), "a, b, c and 3 more files"),
    ],
)
def test_the_title_names_every_file(tiny, files, subject):
    notebook = tiny.notebook()
    notebook.cells = notebook.cells[:1]
    settings = {"data": files[0], "more_data": files[1:]}
    notebook.metadata.txkin = report.provenance(tiny, []) | {"parameters": settings}
    page = BeautifulSoup(report.to_page(tiny, notebook, fold_code=True), "html.parser")
    assert page.title.get_text() == f"{subject}: A tiny chapter"
    assert page.main.b.get_text() == subject


def test_a_notebook_keeps_the_example_for_another_seed(run):
    assert run("-p", "seed", "3", "--out", "r.ipynb") == 0
    notebook = nbformat.read("r.ipynb", 4)
    nbformat.validate(notebook)
    assert notebook.metadata.txkin.parameters.seed == 3
    assert "lacUV5" in json.dumps([cell.get("outputs") for cell in notebook.cells])
    assert "seed = 0" not in read("r.ipynb")


@pytest.mark.parametrize(
    ("words", "code", "message"),
    [
        (["-p", "draws", "0"], 2, "txkin: tiny: There must be at least one draw."),
        (["-p", "draws", "-1"], 1, "The chapter tiny failed with ValueError"),
        (["-p", "loud", "yes", "--full"], 1, "UserWarning: a loud run"),
        (["-p", "lable", "x"], 2, "Did you mean label?"),
        (["-p", "data", "absent.csv"], 2, "There is no file absent.csv"),
        (["-p", "data", "r.html"], 2, "is an input"),
        (["-f", "r.html"], 2, "name: value"),
        (["--figures", "r.html"], 2, "not a folder"),
        (["--out", "new.html", "--figures", "new.html"], 2, "both the report and a folder"),
        (["--out", "r.html.gz"], 2, "must end in .html or .ipynb"),
        (["--out", "r.pdf"], 2, "must end in .html or .ipynb"),
    ],
)
def test_a_failure_names_its_cause_and_spares_the_earlier_report(run, capfd, words, code, message):
    write("r.html", "earlier")
    assert run("--out", "r.html", *words) == code
    errors = capfd.readouterr().err
    assert message in errors
    assert code == 1 or "Traceback" not in errors
    assert read("r.html") == "earlier"


def test_chapters_lists_types_and_defaults(tiny, capsys):
    assert main(["chapters", str(tiny.path)]) == 0
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert lines[0] == "tiny: A tiny chapter"
    assert "periods list of numbers [48.0, 24.0] hours" in lines


@pytest.mark.parametrize("name", ["1", "01", "01_peccoud_ycart", "peccoud-ycart"])
def test_a_chapter_answers_to_its_number_or_name(name):
    assert find(name).name == "01_peccoud_ycart"


def test_an_unknown_chapter_is_refused_with_the_list(capsys):
    assert main(["run", "99", "--out", "r.html"]) == 2
    assert "01_peccoud_ycart" in capsys.readouterr().err


def test_a_users_chapter_and_parameters_are_inputs(tiny, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    write("mine.py", '# %% tags=["parameters"]\nfiles = ["none"]\n')
    os.link("mine.py", "mine.html")
    write("settings.html", "files: [listed.html]")
    write("listed.html", "data")
    for out in ("mine.html", "settings.html", "listed.html"):
        assert main(["run", "~/mine.py", "-f", "~/settings.html", "--out", out]) == 2
        assert "is an input" in capsys.readouterr().err


def test_a_long_temporary_folder_does_no_harm(run, tmp_path, monkeypatch):
    (long := tmp_path / ("t" * max(1, 105 - len(str(tmp_path))))).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(long))
    assert run("--out", "r.html") == 0


@pytest.mark.parametrize(
    "code",
    [
        "import numpy; numpy.empty(2**58)",
        pytest.param(
            "import os; os.kill(os.getpid(), 9)",
            marks=pytest.mark.skipif(os.name != "posix", reason="POSIX signals"),
        ),
    ],
)
def test_a_chapter_that_runs_out_of_memory_exits_with_2(tmp_path, capfd, code):
    write(tmp_path / "greedy.py", f"# %%\n{code}\n")
    assert main(["run", str(tmp_path / "greedy.py"), "--out", str(tmp_path / "r.html")]) == 2
    assert "txkin: There is not enough memory." in capfd.readouterr().err
