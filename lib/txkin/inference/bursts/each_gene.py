"""One fit for each gene of a long table, side by side."""

from collections.abc import Callable
from typing import TypeVar

import pandas as pd

from txkin import progress as showing
from txkin.errors import InputError
from txkin.inference.bursts.genes.workers import open_pool

T = TypeVar("T")


def check_genes(cells: pd.DataFrame) -> None:
    """Refuse anything but a table with a gene and a count in each row."""
    if not (isinstance(cells, pd.DataFrame) and {"gene", "count"} <= set(cells) and len(cells)):
        raise InputError("The cells must be a table with rows, and the columns gene and count.")
    if cells["gene"].isna().any():
        raise InputError(f"gene, row {cells['gene'].isna().to_numpy().argmax() + 1}: no label.")


def each_gene(
    cells: pd.DataFrame, fit: Callable[[str, pd.DataFrame], T], jobs: int | None, progress: bool
) -> tuple[dict[str, T], dict[str, str]]:
    """Returns each gene's result, and why each of the others failed. If all did, that is raised."""
    check_genes(cells)
    ordered = isinstance(cells["gene"].dtype, pd.CategoricalDtype)
    parts = {str(k): rows for k, rows in cells.groupby("gene", observed=True, sort=ordered)}

    def one_gene(gene: str) -> T | Exception:
        if fault := cells.attrs.get("faults", {}).get(gene):
            return InputError(fault)
        try:
            return fit(gene, parts[gene])
        except MemoryError:
            raise
        except Exception as error:  # Whatever it is, it must not cost the other genes.
            return error

    with showing.stages(progress) as announce, open_pool(jobs, None, showing.silent) as pool:
        done = {}
        announce(f"Fitted 0 of {len(parts)} genes")
        for i, outcome in pool.run(one_gene, [(gene,) for gene in parts]):
            done[i] = outcome
            announce(f"Fitted {len(done)} of {len(parts)} genes")
    outcomes = {gene: done[i] for i, gene in enumerate(parts)}
    genes = {k: outcome for k, outcome in outcomes.items() if not isinstance(outcome, Exception)}
    if not genes:
        raise done[0]
    return genes, {k: _cause(outcome) for k, outcome in outcomes.items() if k not in genes}


def _cause(error: object) -> str:
    return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
