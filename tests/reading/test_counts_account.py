import pytest

from txkin.cli.main import main
from txkin.reading.counts import read_count_rows


@pytest.fixture
def long_table(tmp_path):
    """Three genes in the same 20 cells, on two slides. One count is blank."""
    lines = [
        f"{gene},{'ab'[cell % 2]},{'' if (gene, cell) == ('Fos', 3) else cell % 7}"
        for gene in ("Fos", "Jun", "Myc")
        for cell in range(20)
    ]
    (path := tmp_path / "long.csv").write_text("\n".join(["gene,slide,mrna", *lines]))
    return path


@pytest.mark.parametrize("role", ["gene", "group"])
def test_a_long_table_has_rows_and_not_cells(long_table, role):
    account = read_count_rows([long_table], {"count": "mrna", role: "gene"}).attrs["input"]
    first, *rest = str(account).splitlines()
    assert first.endswith(f"long.csv: 60 rows, 3 {role}s (Fos to Myc), values from 0 to 6.")
    assert "  Left out 1 row with no value in 'mrna': line 5." in rest
    assert account["counts"] == {"rows": 60, "cells": 60, f"{role}s": 3, "replicates": 6}


def test_one_gene_of_a_long_table_has_cells(long_table):
    rows = read_count_rows([long_table], {"count": "mrna", "gene": "gene"}, None, ["gene=Jun"])
    assert "long.csv: 20 cells, 1 gene (Jun), 2 replicates" in str(rows.attrs["input"])


def test_the_terminal_names_only_the_columns_that_were_guessed(long_table, capsys):
    quick = ["--where", "gene=Jun", "--no-rivals", "--no-posterior"]
    assert main(["fit", str(long_table), "--column", "mrna", *quick]) == 0
    said = capsys.readouterr().err
    assert "  Took replicates from column 'slide' (guessed from its name;" in said
    assert "'mrna'" not in said
