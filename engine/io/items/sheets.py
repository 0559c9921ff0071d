"""Reading an item list from a workbook."""

import re
from dataclasses import replace

from engine.data.baskets import NO_ITEM, Baskets
from engine.data.recipe import Reading
from engine.io.items.item_list import read_item_list
from engine.io.tables.cells import tidy
from engine.io.tables.frames import cell_text
from engine.io.tables.workbook import read_sheet

_OVER_ITEMS = re.compile(r"(?:items?|products?|articles?|column|v)[ _.]?[0-9]*", re.IGNORECASE)


def read_item_sheet(content: bytes, name: str, reading: Reading) -> Baskets:
    """Read a case from each row, with an item in each cell or all of them listed in one."""
    sheet = read_sheet(content, reading)
    cells = ([tidy(cell_text(cell)) for cell in row] for row in sheet.rows)
    rows, notices = [row for row in cells if any(row)], sheet.notices
    if places := _item_columns(rows):
        rows = [[row[place] for place in places] for row in rows[1:]]
        notices = [*notices, "The first row has headings, and only the columns of items were read."]
    cases = [[cell for cell in row if cell] for row in rows]
    if all(len(case) < 2 for case in cases):
        lines = "\n".join(case[0] if case else NO_ITEM[0] for case in cases)
        baskets = read_item_list(lines.encode(), name, None)
    else:
        baskets = Baskets.of_lists(name, ([x for x in case if x not in NO_ITEM] for case in cases))
    return replace(baskets, notices=(*notices, *baskets.notices))


def _item_columns(rows: list[list[str]]) -> list[int]:
    """The places of the columns of items, if the first row heads them, as "Item 1" does."""
    first = rows[0] if rows else []
    places = [at for at, cell in enumerate(first) if _OVER_ITEMS.fullmatch(cell)]
    named = {first[at] for at in places}
    if not places or any(not named.isdisjoint(row) for row in rows[1:]):
        return []
    return [at for at, cell in enumerate(first) if at in places or (at > places[0] and not cell)]
