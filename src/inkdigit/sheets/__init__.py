"""Stacks of pages -> fields -> the results table, written and read back."""
