"""A sheet's tables with the rows and columns that a person has added or removed."""

from collections.abc import Mapping
from itertools import product

from inkdigit.reading.results import Table, Value
from inkdigit.reading.sheets import Sheet, cell_name
from inkdigit.server.jobs import Grid, check_count


def grids_of(sheet: Sheet, changed: Mapping[int, Grid]) -> dict[int, Grid]:
    """Each table's grid, by its index as it was read. A table with no rows or no columns left is dropped."""
    grids = {
        n: changed.get(n) or Grid(rows=list(range(rows)), columns=list(range(columns)))
        for n, (_, rows, columns) in enumerate(sheet.grids)
    }
    check_count(sum(len(grid.rows) * len(grid.columns) for grid in grids.values()))
    return {n: grid for n, grid in grids.items() if grid.rows and grid.columns}


def with_added_cells(sheet: Sheet, grids: Mapping[int, Grid]) -> Sheet:
    """Add blank cells. All cells keep their old names, because corrections refer to those."""
    blanks = {
        cell_name(n, y, x): Value("", "empty", 1, None, sheet.values[cell_name(n, 0, 0)].box)
        for n, grid in grids.items()
        for y, x in product(grid.rows, grid.columns)
    }
    return sheet.with_values(blanks | sheet.values)


def rearranged(sheet: Sheet, grids: Mapping[int, Grid]) -> Sheet:
    """Each cell is named by the place that it has now."""
    return sheet.with_tables(
        [
            Table(
                sheet.grids[n][0], tuple(tuple(sheet.values[cell_name(n, y, x)] for x in own.columns) for y in own.rows)
            )
            for n, own in grids.items()
        ]
    )


def heading_cells(sheet: Sheet, grids: Mapping[int, Grid]) -> set[str]:
    """The cells that may hold words: any with no number, and doubtful ones in a table's first row or column."""
    return {
        name
        for n, grid in grids.items()
        for y, x in product(grid.rows, grid.columns)
        if not (cell := sheet.values[name := cell_name(n, y, x)]).text
        or (cell.status == "unsure" and (y == grid.rows[0] or x == grid.columns[0]))
    }
