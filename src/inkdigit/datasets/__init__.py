"""Labelled images in, one file a format."""
