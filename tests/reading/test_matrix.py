import gzip
import sys

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

from txkin import InputError, read_matrix
from txkin.inference.bursts.genes.matrix import as_matrix

GENES, CELLS = ["=SUM(A1)", "007", "NA", "Actb"], ["c1", "c2", "c3", "c4", "c5"]
COUNTS = np.random.default_rng(0).poisson(1.5, (4, 5))
FRAME = pd.DataFrame(COUNTS, GENES, CELLS)


def assert_same(matrix, cells=CELLS):
    assert (matrix.genes, matrix.cells) == (GENES, cells)
    assert matrix.counts.nnz == np.count_nonzero(COUNTS)
    np.testing.assert_array_equal(matrix.counts.toarray(), COUNTS)


TABLES = {
    "csv": FRAME.to_csv(),
    "tsv": FRAME.to_csv(sep="\t", index_label="gene"),
    "floats": FRAME.astype(float).to_csv(),
    "decimal commas": FRAME.astype(float).to_csv(sep=";", decimal=","),
    "R": FRAME.to_csv(sep=" ", index_label=False),
    "title": "UMI counts\n\n" + FRAME.to_csv(lineterminator="\n").replace("\n", ",\r\n"),
    "annotated": FRAME.assign(Chr="chrX", Length=900)[["Chr", "Length", *CELLS]].to_csv(),
    "names last": FRAME.assign(gene=GENES).to_csv(index=False),
}


@pytest.mark.parametrize("form", TABLES)
def test_tables(tmp_path, form):
    (tmp_path / "m.txt").write_bytes(TABLES[form].encode())
    assert_same(read_matrix(tmp_path / "m.txt"))


def test_gzipped_transposed_and_spreadsheet(tmp_path):
    FRAME.T.to_csv(tmp_path / "m.tsv.gz", sep="\t")
    assert_same(read_matrix(tmp_path / "m.tsv.gz", transposed=True))
    FRAME.iloc[1:].to_excel(tmp_path / "m.xlsx")
    assert read_matrix(tmp_path / "m.xlsx").genes == GENES[1:]


@pytest.mark.parametrize("header", [True, False])
def test_cells_named_by_numbers_or_not_at_all(tmp_path, header):
    FRAME.set_axis(range(1, 6), axis=1).to_csv(tmp_path / "m.csv", header=header)
    assert_same(read_matrix(tmp_path / "m.csv"), cells=list("12345"))


@pytest.mark.parametrize("header", ["", "gene,a,b,c,d,e\n"])
def test_blanks_are_missing_not_zero(tmp_path, header):
    (tmp_path / "m.csv").write_text(header + "g,0,,4,NA,2\n")
    counts = read_matrix(tmp_path / "m.csv").counts.toarray()
    np.testing.assert_array_equal(counts, [[0, np.nan, 4, np.nan, 2]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (",a,b\ng,1,2\nh,2.37,0\n", r"line 3 \('h'\), column 'a'.*not normalised"),
        (",a,b\ng,1,many\nh,2,0\n", r"line 2 \('g'\), column 'b'.*not a number"),
        ("g,1,many,3\nh,2,0,1\nk,1,1,1\n", r"line 1 \('g'\).*not a number"),
        (",a,b\ng,1,-1\n", "negative"),
        (",a,Total\ng,1,1\nh,2,2\n", "summary"),
        (",a,b\n", "no counts"),
    ],
)
def test_bad_tables(tmp_path, content, message):
    (tmp_path / "m.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        read_matrix(tmp_path / "m.csv")


WITH_ANTIBODY = sparse.csc_array(np.vstack([COUNTS, np.full(5, 900)]))
KINDS = ["Gene Expression"] * 4 + ["Antibody Capture"]


def test_10x_folder(tmp_path):
    with gzip.open(tmp_path / "GSM1_matrix.mtx.gz", "wb") as file:
        io.mmwrite(file, WITH_ANTIBODY, symmetry="general")
    features = pd.DataFrame({"id": range(5), "name": [*GENES, "CD3"], "kind": KINDS})
    features.to_csv(tmp_path / "GSM1_features.tsv.gz", sep="\t", header=False, index=False)
    with pytest.raises(InputError, match=r"barcodes\.tsv"):
        read_matrix(tmp_path)
    (tmp_path / "GSM1_barcodes.tsv").write_text("\n".join(CELLS))
    assert_same(read_matrix(tmp_path))
    assert_same(read_matrix(tmp_path / "GSM1_matrix.mtx.gz"))
    (tmp_path / "GSM1_barcodes.tsv").write_text("\n".join(CELLS[1:]))
    with pytest.raises(InputError, match="5 cells, but 4 names"):
        read_matrix(tmp_path)


@pytest.mark.parametrize("version", [2, 3])
def test_10x_h5(tmp_path, version):
    counts = WITH_ANTIBODY if version == 3 else WITH_ANTIBODY[:4]
    with h5py.File(tmp_path / "m.h5", "w") as file:
        group = file.create_group("matrix" if version == 3 else "mm10")
        for part in ("data", "indices", "indptr", "shape"):
            group[part] = getattr(counts, part)
        group["barcodes"] = np.array(CELLS, "S")
        if version == 3:
            group["features/name"] = np.array([*GENES, "CD3"], "S")
            group["features/feature_type"] = np.array(KINDS, "S")
        else:
            group["gene_names"] = np.array(GENES, "S")
    assert_same(read_matrix(tmp_path / "m.h5"))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
def test_h5ad_names_the_layer_that_holds_counts(tmp_path, form):
    data = anndata.AnnData(FRAME.T.astype("f4"))
    data.raw = data
    data.layers.update(umis=form(data.X.copy()), scaled=form(data.X / 3))
    data.X = form(np.log1p(data.X))
    data.write_h5ad(file := tmp_path / "m.h5ad")
    with pytest.raises(InputError, match=r"not normalised.*'umis' and the layer 'raw':"):
        read_matrix(file)
    with pytest.raises(InputError, match=r"no layer 'umi'.*'umis'"):
        read_matrix(file, layer="umi")
    assert_same(read_matrix(file, layer="umis"))
    assert_same(read_matrix(file, layer="raw"))


@pytest.mark.parametrize("name", ["m.h5", "m.h5ad", "m.csv.gz", "m.xlsx"])
def test_a_damaged_file_is_named(tmp_path, name):
    (tmp_path / name).write_text("not what its name says")
    with pytest.raises(InputError, match=f"{name} cannot be read"):
        read_matrix(tmp_path / name)


def test_a_missing_library_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "anndata.io", None)
    (tmp_path / "m.h5ad").touch()
    with pytest.raises(InputError, match=r'pip install "\.\[single-cell\]"'):
        read_matrix(tmp_path / "m.h5ad")


def write_market(folder, counts, names=("matrix.mtx", "features.tsv", "barcodes.tsv")):
    with (folder / names[0]).open("wb") as file:
        io.mmwrite(file, sparse.coo_array(counts), symmetry="general")
    (folder / names[1]).write_text("\n".join(GENES))
    (folder / names[2]).write_text("\n".join(CELLS[: sum(counts.shape) - len(GENES)]))


KALLISTO = [f"cells_x_genes.{end}" for end in ("mtx", "genes.txt", "barcodes.txt")]


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("names", [KALLISTO, ["counts.mtx", "genes.tsv", "barcodes.tsv"]])
def test_the_lists_show_which_way_round_a_matrix_is(tmp_path, names, transposed):
    (folder := tmp_path / "données").mkdir()
    write_market(folder, COUNTS.T, names)
    (folder / f"._{names[0]}").write_bytes(b"\0\5\26\7")
    assert_same(read_matrix(folder, transposed=transposed))


def test_a_square_matrix_from_kallisto_has_cells_in_rows(tmp_path):
    write_market(tmp_path, COUNTS[:, :4].T, KALLISTO)
    np.testing.assert_array_equal(read_matrix(tmp_path).counts.toarray(), COUNTS[:, :4])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("integer general\n2000000000 5 1\n1 1 3\n", "2,000,000,000 genes, but 4 names"),
        ("integer general\n4 5 2000000000\n1 1 3\n", "cut short"),
        ("integer general\n4 5 1\n1 1 1.5\n", "not a whole number"),
        ("integer general\n4 5 1\n0 1 3\n", "cannot be read"),
        # Each of these two crashes SciPy's parser when it is given the file itself.
        ("real general\n4 5 1\n1 1 -3 ", "negative"),
        ("real general\n4 5 1\n1 1 3\0", "cannot be read"),
        ("pattern general\n4 5 1\n1 1\n", "not counts"),
    ],
)
def test_bad_market_files(tmp_path, text, message):
    write_market(tmp_path, COUNTS)
    (tmp_path / "matrix.mtx").write_text("%%MatrixMarket matrix coordinate " + text)
    with pytest.raises(InputError, match=message):
        read_matrix(tmp_path)


def test_a_shared_symbol_keeps_its_id_and_antibodies_alone_are_refused(tmp_path):
    write_market(tmp_path, COUNTS)
    features = pd.DataFrame({"id": list("wxyz"), "name": list("ABAC"), "kind": KINDS[0]})
    options = {"sep": "\t", "header": False, "index": False}
    features.to_csv(tmp_path / "features.tsv", **options)
    assert read_matrix(tmp_path).genes == ["A (w)", "B", "A (y)", "C"]
    features.assign(kind=KINDS[-1]).to_csv(tmp_path / "features.tsv", **options)
    with pytest.raises(InputError, match=r"no genes, only .*Antibody Capture"):
        read_matrix(tmp_path)


@pytest.fixture
def h5ad(tmp_path):
    obs = pd.DataFrame({"kind": list("ababa")}, CELLS)
    var = pd.DataFrame({"feature_types": KINDS}, [*GENES, "CD3"])
    anndata.AnnData(WITH_ANTIBODY.T, obs, var).write_h5ad(tmp_path / "m.h5ad")
    return tmp_path / "m.h5ad"


def test_h5ad_antibodies_are_left_out_from_disk_and_from_memory(h5ad):
    (packed := h5ad.with_suffix(".h5ad.gz")).write_bytes(gzip.compress(h5ad.read_bytes()))
    for matrix in (read_matrix(h5ad), read_matrix(packed), as_matrix(anndata.read_h5ad(h5ad))):
        assert_same(matrix)
        assert "'Antibody Capture': CD3" in str(matrix.summary)


def test_h5ad_with_indices_from_one(h5ad):
    with h5py.File(h5ad, "r+") as file:
        file["X/indices"][:] += 1
    with pytest.raises(InputError, match="indices run from 1 to 5"):
        read_matrix(h5ad)


def test_h5ad_in_half_precision_with_a_column_in_an_unknown_encoding(h5ad):
    with h5py.File(h5ad, "r+") as file:
        file["X/data"] = file["X"].pop("data")[:].astype("f2")
        file["obs/odd"] = np.arange(5)
        file["obs/odd"].attrs.update({"encoding-type": "odd", "encoding-version": "9"})
        file["obs"].attrs["column-order"] = ["kind", "odd"]
    matrix = read_matrix(h5ad)
    assert_same(matrix)
    assert list(matrix.annotations["kind"]) == list("ababa")
    assert "cannot read: odd" in str(matrix.summary)


def test_h5ad_with_a_bare_raw_as_seuratdisk_writes_it(h5ad):
    with h5py.File(h5ad, "r+") as file:
        file.pop("raw", None)
        file.copy("X", "raw/X")
        file["raw/var/_index"] = [*GENES, "__no_feature"]
    assert_same(read_matrix(h5ad, layer="raw"))


def test_h5ad_from_before_anndata_07(tmp_path):
    counts = sparse.csr_array(COUNTS.T)
    with h5py.File(tmp_path / "m.h5ad", "w") as file:
        file["X"] = np.log1p(COUNTS.T)
        for part in ("data", "indices", "indptr"):
            file[f"raw.X/{part}"] = getattr(counts, part)
        file["raw.X"].attrs.update(h5sparse_format="csr", h5sparse_shape=counts.shape)
        file["obs"] = np.rec.fromarrays([np.array(CELLS, "S"), [0, 1, 0, 1, 0]], names="index,kind")
        file["var"] = file["raw.var"] = np.rec.fromarrays([np.array(GENES, "S")], names="index")
        file["uns/kind_categories"] = np.array(["a", "b"], "S")
    matrix = read_matrix(tmp_path / "m.h5ad", layer="raw")
    assert_same(matrix)
    assert list(matrix.annotations["kind"]) == list("ababa")


def test_loom(tmp_path):
    with h5py.File(tmp_path / "m.loom", "w") as file:
        file["matrix"], file["layers/spliced"] = COUNTS / 7, COUNTS.astype("f2")
        file["row_attrs/Gene"], file["col_attrs/CellID"] = GENES, CELLS
    with pytest.raises(InputError, match="Counts are in the layer 'spliced'"):
        read_matrix(tmp_path / "m.loom")
    assert_same(read_matrix(tmp_path / "m.loom", layer="spliced"))


@pytest.mark.parametrize(("name", "advice"), [("m.rds", "write10xCounts"), ("m.tar.gz", "Unpack")])
def test_other_formats_are_told_how_to_convert(tmp_path, name, advice):
    (tmp_path / name).touch()
    with pytest.raises(InputError, match=advice):
        read_matrix(tmp_path / name)


@pytest.mark.parametrize("key", ["gene_name", "gene_symbols", "target_name", "hugo"])
def test_a_looms_symbols_are_found_under_any_key(tmp_path, key):
    ids = [f"ENSG{i:011}" for i in range(4)]
    with h5py.File(tmp_path / "m.loom", "w") as file:
        file["matrix"], file["col_attrs/barcode"], file["col_attrs/batch"] = (
            COUNTS,
            CELLS,
            ["a"] * 5,
        )
        file["row_attrs/accession_name"], file[f"row_attrs/{key}"] = ids, GENES
        file["row_attrs/biotype"] = ["coding"] * 4
    assert_same(matrix := read_matrix(tmp_path / "m.loom"))
    assert ids in matrix.aliases


@pytest.mark.parametrize("kind", ["", ".mature", ".nascent"])
def test_each_of_kallistos_matrices_gets_the_symbols(tmp_path, kind):
    io.mmwrite(tmp_path / f"cells_x_genes{kind}.mtx", sparse.coo_array(COUNTS.T))
    for name, lines in {"genes": "wxyz", "genes.names": GENES, "barcodes": CELLS}.items():
        (tmp_path / f"cells_x_genes.{name}.txt").write_text("\n".join(lines))
    assert_same(read_matrix(tmp_path / f"cells_x_genes{kind}.mtx"))
