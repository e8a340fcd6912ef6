"""Refuse, as a matrix, a table with a row for each count or for each molecule."""

import itertools

from txkin.errors import InputError
from txkin.reading.labels import names_genes
from txkin.reading.numbers import is_number, is_word
from txkin.reading.tables import Layout

# Such a table has few columns, and shows what it is in its first rows.
_MOST_COLUMNS, _FEWEST_ROWS, _JUDGED_ROWS = 25, 6, 100_000
# A matrix may repeat a few genes' names, but at least this share of them is distinct.
_DISTINCT = 0.8
# A column with more labels than this names genes or cells.
_MOST_CONDITIONS = 12


def check_not_long(layout: Layout, labels: list[int], name: list[int], transposed: bool) -> None:
    """Stop if the same genes come back in row after row.

    Args:
        layout: The table.
        labels: Its columns that hold no counts.
        name: Those that would name a row.
        transposed: Whether the rows are meant to be cells, whose labels may well repeat.
    """
    if len(layout.names) > _MOST_COLUMNS or not labels:
        return
    rows = list(itertools.islice(layout.body(), _JUDGED_ROWS))
    if len(rows) < _FEWEST_ROWS:
        return
    columns = list(zip(*(cells for _, cells in rows), strict=True))
    values = [set(column) for column in columns]
    filled = {i: [text for text in columns[i] if text.strip()] for i in labels}
    repeating = [i for i in labels if len(values[i] - {""}) < _DISTINCT * len(filled[i])]
    numbers = [own for i, own in enumerate(values) if i not in labels]
    # Counts are whole, so these are the molecules' positions.
    of_molecules = not numbers or any(_is_fraction(text) for own in numbers for text in own)
    has_names = any(i not in repeating and any(map(is_word, values[i])) for i in labels)
    keys = [i for i in repeating if names_genes(layout.names[i], filled[i])]
    if len(numbers) > 2 and (has_names or (transposed and not of_molecules)):
        keys = []
    if not transposed and len(name) == 1 and name[0] in repeating:
        keys.append(name[0])
    if not transposed and of_molecules and not has_names:
        keys += [i for i in repeating if len(values[i]) > _MOST_CONDITIONS]
    if not keys:
        return
    seen: set[str] = set()
    for line, cells in rows:  # noqa: B007
        if (text := cells[keys[0]]).strip() and text in seen:
            break
        seen.add(text)
    opening = f"{layout.grid.place(line)}: {text.strip()!r} is named in more than one row."
    if of_molecules:
        raise InputError(
            f"{opening} This table seems to have a row for each molecule or measurement, and not "
            "one for each gene with a column for each cell. Give the instrument's matrix of "
            "counts, such as Xenium's cell_feature_matrix.h5. If it has a row for each cell, use "
            "txkin fit."
        )
    raise InputError(
        f"{opening} This table seems to have a row for each gene in each cell, and such tables "
        "often leave out the zeros. Pivot it to a row for each gene and a column for each cell, "
        "with 0 wherever a row is missing, and a column of zeros for each cell with no molecule. "
        "If it has a row for each cell, add --transposed or use txkin fit."
    )


def _is_fraction(text: str) -> bool:
    return is_number(text) and bool(text.replace(",", ".").partition(".")[2].strip("0 "))
