"""Copies of one printed form: its description, finding it on a page, and checking its values."""
