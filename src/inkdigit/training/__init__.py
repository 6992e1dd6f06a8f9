"""Recipe -> network -> loop -> run folder, on PyTorch."""
