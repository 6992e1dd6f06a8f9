"""Convolution as one matrix product of gathered patches. Where an output has only a few pixels, oneDNN is slower."""

from functools import lru_cache

import torch
from torch import Tensor

MOST_OUTPUTS = 16


def convolve(images: Tensor, weight: Tensor, stride: tuple[int, ...]) -> Tensor:
    """What `conv2d` gives without padding, for images `[N, C, H, W]` and filters `[O, C, kH, kW]`."""
    count, inputs, height, width = images.shape
    places = _places(height, width, *weight.shape[2:], *stride)
    patches = images.permute(0, 2, 3, 1).reshape(count, -1, inputs).index_select(1, places.view(-1))
    filters = weight.permute(0, 2, 3, 1).flatten(1)
    return (patches.view(-1, filters.shape[1]) @ filters.T).view(count, *places.shape[:2], -1).permute(0, 3, 1, 2)


@lru_cache(maxsize=64)
def _places(height: int, width: int, kernel_height: int, kernel_width: int, down: int, across: int) -> Tensor:
    """For each output pixel, the input pixels under the kernel."""
    return (
        torch.arange(height * width)
        .view(height, width)
        .unfold(0, kernel_height, down)
        .unfold(1, kernel_width, across)
        .contiguous()
    )
