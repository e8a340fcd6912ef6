"""The HDF5 formats of single-cell sequencing: Cell Ranger's, AnnData's and loom."""

import functools
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from txkin.errors import InputError
from txkin.observations import formats
from txkin.observations.layers import MAIN, Layer, from_layers, namings
from txkin.observations.matrix import CountMatrix, build
from txkin.reading.binary import open_hdf5, read_compressed, read_dense, some_values, texts


def read_10x_h5(path: Path, transposed: bool) -> CountMatrix:
    """Returns the matrix in an HDF5 file of Cell Ranger, version 2 or later."""
    with open_hdf5(path, "a 10x HDF5 file") as file:
        groups = [name for name in file if hasattr(file[name], "keys") and "barcodes" in file[name]]
        if len(groups) != 1:
            raise InputError(
                f"{path} must hold one 10x matrix, but holds {len(groups)}. "
                "If it is an AnnData or a loom file, give it the ending .h5ad or .loom."
            )
        group = file[groups[0]]

        def listed(*keys: str) -> list[str] | None:
            return next((texts(group[key][()]) for key in keys if key in group), None)

        counts = read_compressed(group, "csc", group["shape"][()], str(path))
        genes, cells = listed("features/name", "gene_names"), listed("barcodes")
        ids, types = listed("features/id", "genes"), listed("features/feature_type")
    if transposed:
        return build(counts.T, cells, genes, source=str(path))
    # Rebound, so that the columns are freed before any rows are left out.
    counts = counts.tocsr()
    return build(counts, genes, cells, source=str(path), gene_ids=ids, feature_types=types)


def read_h5ad(path: Path, layer: str | None, transposed: bool) -> CountMatrix:
    """Returns one matrix of an AnnData file, and leaves its other layers on disk."""
    try:
        from anndata.io import read_elem
    except ImportError:
        raise InputError(
            f"Reading {path} needs the extra 'single-cell'. In txkin's folder, run: "
            'pip install ".[single-cell]"'
        ) from None
    with open_hdf5(path, "an AnnData file") as file, warnings.catch_warnings():
        # anndata warns of each part that is in an old layout, and reads it all the same.
        warnings.simplefilter("ignore")
        cells, unread = _anndata_table(file, "obs", read_elem)

        def stored(key: str, genes_key: str) -> Layer:
            def load() -> tuple[Any, pd.DataFrame]:
                genes = _anndata_table(file, genes_key, read_elem)[0]
                return _anndata_array(file[key], (len(cells), len(genes)), f"{path}, {key}"), genes

            return Layer(load, lambda: some_values(file[key]))

        places = [(MAIN, "X", "var")]
        places += [(name, f"layers/{name}", "var") for name in file.get("layers", ())]
        if "layers/raw" not in file:
            # Before version 0.7, anndata joined these names with a dot.
            places += [("raw", "raw/X", "raw/var"), ("raw", "raw.X", "raw.var")]
        layers = {name: stored(key, genes) for name, key, genes in places if key in file}
        left_out = {"columns of obs that anndata cannot read": unread}
        again = functools.partial(read_h5ad, path, transposed=transposed)
        return from_layers(
            layers, layer, cells, str(path), again, transposed=transposed, left_out=left_out
        )


def read_loom(path: Path, layer: str | None, transposed: bool) -> CountMatrix:
    """Returns one matrix of a loom file, and leaves its other layers on disk."""
    with open_hdf5(path, "a loom file") as file:
        genes = _loom_table(file["row_attrs"], formats.LOOM_GENES, path)
        cells = _loom_table(file["col_attrs"], formats.LOOM_CELLS, path)

        def stored(dataset: Any) -> Layer:
            def load() -> tuple[Any, pd.DataFrame]:
                _check_fits(dataset.shape, (len(genes), len(cells)), str(path))
                return read_dense(dataset, str(path)).T, genes

            return Layer(load, lambda: some_values(dataset))

        datasets = {MAIN: file["matrix"], **file.get("layers", {})}
        layers = {name: stored(dataset) for name, dataset in datasets.items()}
        again = functools.partial(read_loom, path, transposed=transposed)
        return from_layers(layers, layer, cells, str(path), again, transposed=transposed)


def _anndata_array(stored: Any, shape: tuple[int, int], source: str) -> Any:
    """Not through anndata, which hands a sparse array's parts to SciPy unchecked."""
    if hasattr(stored, "shape"):
        _check_fits(stored.shape, shape, source)
        return read_dense(stored, source)
    facts = stored.attrs
    _check_fits(facts.get("shape", facts.get("h5sparse_shape", ())), shape, source)
    layout = texts(np.ravel(facts.get("encoding-type", facts.get("h5sparse_format"))))[0]
    if layout[:3] not in ("csr", "csc"):
        raise InputError(f"{source} is stored as {layout!r}, which is no dense or sparse matrix.")
    return read_compressed(stored, layout[:3], shape, source)


def _check_fits(shape: Sequence[int], named: tuple[int, int], source: str) -> None:
    if (found := tuple(map(int, shape))) != named:
        raise InputError(f"{source} has the shape {found}, but names for {named}.")


def _anndata_table(
    file: Any, key: str, read: Callable[[Any], Any]
) -> tuple[pd.DataFrame, list[str]]:
    """``obs`` or ``var``, and the names of any columns that could not be read."""
    stored = file[key]
    if hasattr(stored, "shape"):
        # Before version 0.7 a table was one array of records, with its categories in uns.
        table = pd.DataFrame({name: _column(stored[name]) for name in stored.dtype.names})
        for name in table:
            if (categories := file.get(f"uns/{name}_categories")) is not None:
                table[name] = table[name].map(dict(enumerate(texts(np.ravel(categories[()])))))
        return table.set_index(table.columns[0]), []

    def attempt(element: Any) -> Any:
        try:
            return read(element)
        except MemoryError:
            raise
        except Exception:  # The class of anndata's error for an unknown encoding is private.
            return None

    if isinstance(table := attempt(stored), pd.DataFrame):
        return table, []
    index = texts(np.ravel(stored.attrs.get("_index", "_index")))[0]
    names = texts(read(stored[index]))
    columns = {
        name: attempt(stored[name]) for name in stored if name not in (index, "__categories")
    }
    good = {name: values for name, values in columns.items() if np.shape(values) == (len(names),)}
    return pd.DataFrame(good, index=names), [name for name in columns if name not in good]


def _loom_table(attributes: Any, name_keys: Sequence[str], path: Path) -> pd.DataFrame:
    table = pd.DataFrame({k: _column(v[()]) for k, v in attributes.items() if v.ndim == 1})
    # Failing the usual keys, any names will do, and symbols before IDs.
    others = sorted(namings(table), key=lambda key: _are_ids(key, table[key]))
    key = next((key for key in (*name_keys, *others) if key in table), None)
    if key is None:
        raise InputError(
            f"{path} needs its names in {attributes.name} under {' or '.join(name_keys)}, "
            f"but has only {list(table)}."
        )
    return table.set_index(key)


def _are_ids(key: str, names: pd.Series) -> tuple[bool, bool]:
    by_shape = names.str.fullmatch(formats.GENE_ID).mean() > 0.5
    return by_shape, not ("symbol" in key.lower() or "name" in key.lower())


def _column(values: np.ndarray) -> Any:
    return texts(values) if values.dtype.kind in "SO" else values
