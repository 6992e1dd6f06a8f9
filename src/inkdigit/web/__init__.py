"""A static folder that reads drawings in a browser. `static/` is copied as it is; the graph is made here."""

from pathlib import Path

STATIC = Path(__file__).with_name("static")
