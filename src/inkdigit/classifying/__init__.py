"""One glyph -> class probabilities."""
