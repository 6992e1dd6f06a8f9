"""Glyphs -> made-up lines and pages that train the reader."""
