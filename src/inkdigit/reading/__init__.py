"""Ink -> glyphs -> rows -> numbers with boxes and confidence, on ONNX Runtime."""
