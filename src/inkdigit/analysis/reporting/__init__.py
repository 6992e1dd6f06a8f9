"""One self-contained HTML page about a run or a comparison, with its figures and tables as files."""
