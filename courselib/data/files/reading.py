"""Read a transition matrix as people save it."""

import math
import re
from collections.abc import Hashable
from fractions import Fraction
from os import PathLike

import numpy as np

from courselib.data.files import sheets
from courselib.data.files.layout import DIRECTION, Block, find_block, loosely
from courselib.data.files.sheets import SheetRow, is_number
from courselib.engine import sizes
from courselib.engine.errors import ModelError
from courselib.engine.inputs import totals
from courselib.engine.inputs.numbers import as_exact, exact_to_floats, simplest_fraction
from courselib.engine.inputs.probabilities import SLACK
from courselib.engine.inputs.typed import read_float
from courselib.engine.labelled import Matrix
from courselib.engine.saving import MOST_STATES, as_path, read_label
from courselib.markov.chain import MarkovChain

FLOAT_DIGITS = 15  # So many were written by a program, from a float.
SIMPLE_DENOMINATOR = 10**6
SURELY_DECIMAL = re.compile(r"%|^[0.,]|[.,](?!\d{3}$)|\d{4}")
TO, FROM = re.compile(r"(?i)(to|next)(?![a-z])"), re.compile(r"(?i)from( state)?:?")


def read_chain(
    path: str | PathLike[str],
    *,
    normalize: bool = False,
    sheet: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
) -> MarkovChain:
    """Read a transition matrix of up to 1,000 states from a CSV, TSV or xlsx file. Rows are "from".

    Names may stand along the top, down the side, both (in any order) or nowhere. Entries may be decimals with
    a point or comma, fractions or percentages, and a blank is 0. Titles, notes and totals are passed over.
    No cell is evaluated, and one that cannot be read in just one way is named in a ModelError.
    The chain is exact as typed, or numeric past 500 states or if an entry of 15 digits is no
    simple fraction.

    Parameters
    ----------
    path : str or Path
    normalize : bool
        Scale each row to sum to 1, for counts or rounded figures.
    sheet : str, optional
        Which sheet of a workbook, if several hold numbers.
    encoding : str, optional
        Needed only if the text is from a machine with another code page: "cp1251" for Cyrillic, say.
    separator : str, optional
        The character between cells, if it is not found by itself.

    Examples
    --------
    >>> from courselib.examples.datasets import DATA
    >>> read_chain(DATA / "credit_jlt_1997.csv", normalize=True).matrix["A", "D"]
    9/9998
    """
    file = as_path(path)
    try:
        with sizes.clocked("Reading", large=file.stat().st_size > 10**5):
            rows = sheets.load(file, sheet, encoding, separator)
            block = find_block(rows, normalize)
            _refuse_rows_of_destinations(block, rows)
            return _as_chain(block, normalize)
    except OSError as error:
        raise ModelError(f"Cannot open {file.absolute()}: {error.strerror}. Check its name.") from None
    except ModelError as error:
        raise ModelError(f"{file.name}: {error}") from None


def _as_chain(block: Block, normalize: bool) -> MarkovChain:
    if block.header and block.side is not None:
        rows, columns = _without_totals(block.header, block.side, block, normalize)
        block = _by_name(block.header, block.side, rows, columns)
    if len(block.rows) > MOST_STATES:
        raise ModelError(sheets.TOO_LARGE)
    states, entries = _states(block), _entries(block.rows, block.columns, normalize)
    if normalize:  # Otherwise the rows' sums expose these.
        A, corner = exact_to_floats(entries), block.rows[-1].address(block.columns[-1])
        totals.refuse_unnamed_totals(A, f"The row and column that meet in cell {corner}")
        _refuse_missing_figures(block, A)
    try:
        return MarkovChain(Matrix(_in_one_arithmetic(entries), states, states), normalize=normalize)
    except ModelError as error:
        # A file's rows are not numbered as its states are, so say where the row is.
        for state, row in zip(states, block.rows, strict=True):
            if str(error).startswith(f"Row {state!r} "):
                cells = f"{row.address(min(block.columns))} to {row.address(max(block.columns))}"
                raise ModelError(f"{error} The row is cells {cells}.") from None
        raise


def _refuse_rows_of_destinations(block: Block, rows: list[SheetRow]) -> None:
    """Heed a corner such as "to/from", a caption "To" or "From", and names such as "To calm"."""
    header, side, first = block.header, block.side, block.columns[0]
    down = [] if side is None else [row.at(side) for row in block.rows]
    along = [header.at(j) for j in block.columns] if header else []
    captions = [text for row in block.rows for text in row.cells[: max(first - 1, 0)] if text]
    of_rows = captions or ([header.at(first - 1)] if header else [])
    of_columns = ["".join(row.cells[first:]) for row in rows if header and row.number == header.number - 1]
    if set(down).isdisjoint(along):
        of_rows += down if all(map(DIRECTION.match, down)) else []
        of_columns += [text[:4] for text in along] if all(map(DIRECTION.match, along)) else []
    if any(map(TO.match, of_rows)) or any(map(FROM.fullmatch, of_columns)):
        raise ModelError(
            'Its headings say that rows are "to" and columns are "from", but here rows are "from". '
            "Transpose the table or, if the headings are wrong, correct them."
        )


def _without_totals(
    header: SheetRow, side: int, block: Block, normalize: bool
) -> tuple[list[SheetRow], list[int]]:
    """The rows and the columns, less totals and columns of notes."""
    rows, heads = list(block.rows), [loosely(row.at(side)) for row in block.rows]
    wanted = {j for j in block.columns if header.at(j) and loosely(header.at(j)) in heads}
    columns = [j for j in block.columns if j in wanted or any(is_number(row.at(j)) for row in rows)]
    for row, j in [*((row, side) for row in rows), *((header, j) for j in columns)]:
        if not row.at(j):
            raise ModelError(f"There is no name in cell {row.address(j)}. Add one, or delete its figures.")
    down, along = [row.at(side) for row in rows], [header.at(j) for j in columns]
    i, k = totals.named_total(down), totals.named_total(along)
    if i is not None and k is not None and down[i].lower() != along[k].lower():  # One may be a state.
        i, k = None if down[i] in along else i, None if along[k] in down else k
    if i is not None or k is not None:
        name = rows[i].cite(side) if i is not None else header.cite(columns[k or 0])
        mend = "Delete totals, or put a state's name in single quotes in both places."
        A = exact_to_floats(_entries(rows, columns, normalize))
        if (i is None and not normalize) or totals.are_totals(A, i, k, name, mend):
            rows = [row for n, row in enumerate(rows) if n != i]
            columns = [j for n, j in enumerate(columns) if n != k]
    return rows, columns


def _by_name(header: SheetRow, side: int, rows: list[SheetRow], columns: list[int]) -> Block:
    """Put the columns in the order of the rows."""
    down, along = [row.at(side) for row in rows], [header.at(j) for j in columns]
    # Above the columns, R's data frames spell "in work" as in.work, and -1 as X.1.
    of_r = {re.sub(r"[^\w.]", ".", text if text[0].isalpha() else f"X{text}"): text for text in down}
    if len(of_r) == len(down) and set(of_r) == set(along):
        along = [of_r[text] for text in along]
    elif len(down) == len(along) and not set(map(loosely, down)) & set(map(loosely, along)):
        # R and pandas number a side that has no names, and R writes V1 above the column 1.
        bare = [re.sub(r"^[VX](?=\d+$)", "", text) for text in along]
        numberings = [[str(start + n) for n in range(len(down))] for start in (0, 1)]
        if set(bare) == set(down):
            along = bare
        elif bare in numberings and not any(map(is_number, down)):
            return Block(rows, columns, None, side)
        elif down in numberings and not any(map(is_number, along)):
            return Block(rows, columns, header, None)
    exact = dict(zip(map(read_label, along), columns, strict=True))
    loose = dict(zip(map(loosely, along), columns, strict=True))
    found: dict[int, SheetRow] = {}
    for row, text in zip(rows, down, strict=True):
        column = exact.get(read_label(text), loose.get(loosely(text)))
        if column is None or column in found:
            fault = "already has a row" if column in found else f"heads no column in row {header.number}"
            raise ModelError(
                f"{row.cite(side)} names a state that {fault}. Give each state one row and one column, "
                "spelled alike, and delete other figures."
            )
        found[column] = row
    if spare := [j for j in columns if j not in found]:
        raise ModelError(
            f"{header.cite(spare[0])} heads a column of numbers but has no row of its own. "
            "Add its row (an absorbing state moves to itself with probability 1), or delete the column."
        )
    return Block(rows, list(found), header, side)


def _states(block: Block) -> list[Hashable]:
    header, side = block.header, block.side
    places = [(header, j) for j in block.columns] if header else []
    if side is not None:
        places = [(row, side) for row in block.rows]
    texts = [row.at(j) for row, j in places]
    if header and side is not None and all(map(DIRECTION.match, texts)) and texts[0] not in header.cells:
        texts = [DIRECTION.sub("", text) for text in texts]
    labels = list(map(read_label, texts))
    # 00, 01 and 10 are names of one kind, as are 0.5 and 1.
    as_typed = (text for text, label in zip(texts, labels, strict=True) if text == label)
    if any(re.fullmatch(r"[-+]?\d+([.,]\d+)?", text) for text in as_typed):
        labels = [text if isinstance(x, int) else x for text, x in zip(texts, labels, strict=True)]
    for n, (row, j) in enumerate(places):
        if labels[n] in labels[:n]:
            raise ModelError(f"{row.cite(j)} repeats a name. Give each state a name of its own.")
    return labels or list(range(len(block.rows)))


def _entries(rows: list[SheetRow], columns: list[int], normalize: bool) -> np.ndarray:
    places = {row.at(j): (row, j) for row in reversed(rows) for j in reversed(columns)}
    marks = ".,"
    if normalize:  # The rows' sums settle what 1,250 is. Among counts, another cell such as 0,25 must.
        decimals = "".join(filter(SURELY_DECIMAL.search, places))
        marks = "".join(mark for mark in marks if mark in decimals)
    numbers = {text: _read_entry(*place, marks) for text, place in reversed(places.items())}
    return np.array([[numbers[row.at(j)] for j in columns] for row in rows], object)


def _read_entry(row: SheetRow, column: int, marks: str) -> Fraction | float:
    if (text := row.at(column)) in sheets.ZEROS:
        return 0
    written, digits = read_float(text)
    if digits > 5 and 1e-29 <= abs(written) < 1e-14:
        # Residue is known by its bits, so put back those that R or Excel cut off. Its row then decides.
        whole = round(written * 2**60) / 2**60
        return whole if math.isclose(whole, written, rel_tol=5 * 0.1**digits) else written
    if digits >= FLOAT_DIGITS and 0 < written < math.inf:
        return written
    if not is_number(text):
        advice = "Type a probability such as 0.25, 1/4 or 25%, and check the separator= between cells."
        if text.startswith("="):
            advice = "Formulas are never run: save the file from a spreadsheet, to store their results."
        elif re.match(r"\d{4}-\d\d-\d\d|\d\d?[-. ]+[^\W\d]{3}$|[^\W\d]{3}[- ]\d\d$", text):
            advice = "A spreadsheet may have made a date of a fraction. Type it again as =1/4 or 0.25."
        raise ModelError(f"{row.cite(column)} is not a number. {advice}")
    if (number := row.value(column, marks)) < 0:
        raise ModelError(f"{row.cite(column)} is negative, which a probability cannot be. Correct it.")
    return int(number) if number.denominator == 1 else number


def _refuse_missing_figures(block: Block, A: np.ndarray) -> None:
    """A blank is 0, unless the row is cut short, or misses 1 where others make it, or 0 is typed too."""
    whole = [np.isclose(A.sum(axis=1), total, totals.PRINTED, 0) for total in (1, 100)]
    shares = max(whole, key=np.sum)
    blanks = np.array([[not row.at(j) for j in block.columns] for row in block.rows])
    doubtful = (A[~blanks] == 0).any() or (shares.any() and shares[~blanks.any(axis=1)].all())
    for i, k in np.argwhere(blanks):
        row, column = block.rows[i], block.columns[k]
        if (doubtful and not shares[i]) or (row.source and column >= len(row.cells)):
            raise ModelError(
                f"Cell {row.address(column)} is blank, and may be a missing figure. "
                "Fill it in, with 0 if the move never happens."
            )


def _in_one_arithmetic(entries: np.ndarray) -> np.ndarray:
    """Exact entries, unless there are too many or they are what rounding to floats left."""
    denominators = (simplest_fraction(x).denominator for x in entries.flat if isinstance(x, float))
    if len(entries) <= sizes.EXACT_STATES and all(q <= SIMPLE_DENOMINATOR for q in denominators):
        exact = as_exact(entries, lambda *_: "An entry")
        if not any(0 < abs(sum(filter(None, row)) - 1) <= SLACK for row in exact):
            return exact
    return exact_to_floats(entries)
