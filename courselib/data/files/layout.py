"""Find the matrix among the rows of a file: a block of figures, with names above, beside, both or neither."""

import re
from itertools import groupby
from typing import NamedTuple

from courselib.data.files.sheets import SheetRow, is_number, is_word
from courselib.engine.errors import ModelError
from courselib.engine.inputs.totals import PRINTED
from courselib.engine.saving import read_label

DIRECTION = re.compile(r"^(from|to)[\s_:]+(?=.)", re.IGNORECASE)
TITLE = re.compile(r"\b(matri|transition|probabilit|table|chain)", re.IGNORECASE)
ALL_QUOTED = re.compile(r'("\d*"[^"]?)+')
NO_COUNT = re.compile(r"[-−]\d|0\d")


class Block(NamedTuple):
    """The rows and columns of the figures, and the row and the column of their names, where there are any."""

    rows: list[SheetRow]
    columns: list[int]
    header: SheetRow | None
    side: int | None


def loosely(name: str) -> str:
    """A name without its case, its padding and any "From" or "To" before it."""
    if re.fullmatch(r"[1-9]\d?(\.\d+)?[eE]\+?\d\d?", name):
        name = str(float(name))
    return " ".join(str(read_label(DIRECTION.sub("", name))).casefold().split())


def find_block(rows: list[SheetRow], normalize: bool) -> Block:
    """Tell the figures from the names. What stands above and below them is titles and notes."""
    body = _figures(rows)
    above = [row for row in rows if row.number < body[0].number]
    figures = min(next(j for j in row.filled() if is_number(row.cells[j])) for row in body)
    words = (j for row in body for j in range(figures) if is_word(row.at(j)))
    left = max(words, default=min(row.filled()[0] for row in body))
    if len({tuple(row.cells[:left]) for row in body if any(row.cells[:left])}) > 1:
        raise ModelError(
            f"{body[0].cite(left)} is in a second column of names. Keep one, or quote each name."
        )
    # Rows of numbered states put their header among the figures.
    named = above and {row.at(left) for row in body} <= set(filter(None, above[-1].cells))
    if not named and _is_header(body, left, normalize):
        above.append(body.pop(0))
    matching = [row for row in above if _repeats_names(row, body, left)]
    header = next((row for row in reversed(matching or above[-1:]) if len(row.filled()) > 1), None)
    if header and not matching and [text.lower() for text in header.cells[:2]] == ["from", "to"]:
        raise ModelError(f"Row {header.number} heads a list of moves. Make a matrix with DataFrame.pivot.")
    first = min(row.filled()[0] for row in body)
    last = max(next(j for j in reversed(row.filled()) if is_number(row.cells[j])) for row in body)
    heads, tails = ([row.at(j) for row in body] for j in (left, last + 1))
    if header and not matching and all(text and text in header.cells for text in tails):
        return Block(body, list(range(first, last + 1)), header, last + 1)  # The names are on the right.
    if not matching:  # Only names on both sides tell a column of notes from one of mistyped figures.
        last = max(row.filled()[-1] for row in body)
    numbered = _are_numbering(heads) or (heads == ["0", "1"] and header and not header.at(left))
    has_side = matching or 2 * sum(map(is_word, heads)) > len(body) or (numbered and last - left == len(body))
    if not has_side:
        if len(body) == last - first + 2 and _are_numbering(body[0].cells[first : last + 1], body[0]):
            header = body.pop(0)
        return _below_names(_square(body, first, last, header, None), header)
    if not header or not (matching or (len(header.filled()) >= len(body) and not _is_prose(header, body))):
        return _square(body, left + 1, last, None, left)
    if header.at(left) and len(header.filled()) == len(body) and header.filled()[-1] < last:
        header = header._replace(cells=["", *header.cells])  # R leaves out the corner.
    return Block(body, list(range(left + 1, max(last, header.filled()[-1]) + 1)), header, left)


def _figures(rows: list[SheetRow]) -> list[SheetRow]:
    """The run of rows that holds the most numbers, less a title or a note at either end, as "Year, 2020"."""
    numbers = {row.number: sum(map(is_number, row.cells)) for row in rows}
    runs = [list(run) for any_number, run in groupby(rows, lambda row: numbers[row.number] > 0) if any_number]
    if not runs:
        raise ModelError("It holds no numbers. Put one in each cell, and check the separator= between cells.")
    *others, body = sorted(runs, key=lambda run: sum(numbers[row.number] for row in run))
    middle = body[len(body) // 2]
    for run in others:
        is_table = len(run) > 1 and (numbers[run[0].number] > 1 or len(run) >= len(body))
        if is_table and len(run[0].cells) >= len(middle.cells):
            raise ModelError(f"Rows {run[0].number} and {body[0].number} each begin a table. Keep one.")
    if len(body) == 1 and body[0] is not rows[-1]:
        raise ModelError(f"{rows[-1].cite(0)} is not a number. Check it, and the separator= between cells.")

    def is_note(row: SheetRow) -> bool:
        unlike = len(row.cells) < len(middle.cells) or row.spaced > middle.spaced
        return unlike and numbers[row.number] == 1 and is_word(row.cells[0]) and len(row.filled()) < 4

    for end in (0, -1):
        while is_note(body[end]) and (end == 0 or body[end].spaced or not is_word(middle.cells[0])):
            body.pop(end)
    return body


def _repeats_names(row: SheetRow, below: list[SheetRow], side: int) -> bool:
    """Whether a row holds at least half of the names with which the rows below begin."""
    names, heads = [text for text in row.cells[side + 1 :] if text], {loosely(r.at(side)) for r in below}
    common = heads.intersection(map(loosely, names))
    return len(set(names)) == len(names) > 0 and 2 * len(common) >= len(heads) > 0


def _is_header(body: list[SheetRow], side: int, normalize: bool) -> bool:
    """Whether the first row names numbered states, rather than being figures with a blank for 0."""
    top = body[0]
    if top.cells[side : side + 3] in (["", "0", "1"], ["", "1", "2"]) and is_word(body[-1].at(side)):
        return True
    if not _repeats_names(top, body[1:], side):
        return False
    if any(map(is_word, top.cells)) or any(map(NO_COUNT.match, top.cells)) or top.source.startswith("#"):
        return True
    if ALL_QUOTED.fullmatch(top.source) and not body[1].source.endswith('"'):  # R quotes only names.
        return True
    if top.at(side):
        return len(top.cells) == len(body) - 1 == len(body[1].cells) - 1
    sums = (sum(float(row.value(j)) for j in row.filled() if is_number(row.cells[j])) for row in body)
    if all(abs(total - 1) <= PRINTED for total in sums):
        return False
    if normalize:
        raise ModelError(
            f"Row {top.number} could be the states' names or the first row of counts. In the corner, cell "
            f"{top.address(side)}, type 'from' if it is names, or 0 if it is counts."
        )
    return True


def _are_numbering(texts: list[str], row: SheetRow | None = None) -> bool:
    """Whether cells that hold numbers are names, as 1, 2, 3 or -1, 0, 1 or 00, 01, 10 must be."""
    if row and (row.source.startswith("#") or any(map(is_word, texts))):
        return True
    if len(set(texts)) < len(texts) or not all(re.fullmatch(r"-?\d{1,18}", text) for text in texts):
        return False
    numbers = list(map(int, texts))
    counts_up = numbers == list(range(numbers[0], numbers[0] + len(texts))) and numbers[0] < 2 <= numbers[-1]
    return counts_up or any(map(NO_COUNT.match, texts))


def _is_prose(row: SheetRow, body: list[SheetRow]) -> bool:
    """Whether a row may be a title: it stands apart, or has a sentence's spaces and not a table's."""
    if row.number + (body[1].number - body[0].number if body[1:] else 1) < body[0].number:
        return True
    capitals = {(text[0].isupper(), is_number(text)) for text in row.cells if text}
    unlike = not body[0].spaced or len(capitals) > 1 or TITLE.search(row.source)
    return bool(row.spaced and row.cells[0] and row.source[0] != '"' and unlike)


def _square(body: list[SheetRow], first: int, last: int, header: SheetRow | None, side: int | None) -> Block:
    size, width = len(body), min(len(row.cells) for row in body)
    # Only the names or the separators show where a column of blanks is.
    for span in (header.filled() if header else [], range(0 if side is None else first, width)):
        if last - first + 1 < size == len(span) and span[0] <= first and last <= span[-1]:
            first, last = span[0], span[-1]
    if last - first + 1 != size:
        raise ModelError(
            f"The numbers in cells {body[0].address(first)} to {body[-1].address(last)} make {size} rows and "
            f"{last - first + 1} columns, but a transition matrix is square. Delete what is not part of it, "
            "type 0 in a row or column that is all blank, or name the states along the top and down the left."
        )
    return Block(body, list(range(first, last + 1)), None, side)


def _below_names(block: Block, header: SheetRow | None) -> Block:
    """With no names beside the rows, nothing confirms those above them, so a title must not pass for them."""
    if not header:
        return block
    fits, prose = header.filled()[-len(block.rows) :] == block.columns, _is_prose(header, block.rows)
    if fits and not prose:
        return block._replace(header=header)
    if not fits and (prose or any(map(is_number, header.cells))):
        return block
    raise ModelError(
        f"{header.cite(header.filled()[0])} could begin a title or the states' names. Delete a title. "
        "For names, put one above each column, and the same down the left."
    )
