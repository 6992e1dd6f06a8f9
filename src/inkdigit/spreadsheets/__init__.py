"""From many pages to one table, as a workbook, CSV or JSON Lines, with a journal to resume from."""
