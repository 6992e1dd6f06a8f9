"""Convolution through a Fourier transform, which on small images with many channels takes far fewer products.

The transform is a matrix, so every step is a real matrix product that PyTorch can differentiate.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

LARGEST_SIDE = 32
COST_OF_MOVING = 64  # writing and reading back a transformed value takes as long as this many products


class Axis(NamedTuple):
    """A convolution along one side of the image."""

    size: int
    kernel: int
    before: int
    after: int

    @property
    def outputs(self) -> int:
        return self.size + self.before + self.after - self.kernel + 1

    @property
    def period(self) -> int:
        """The transform wraps around, so one run of zeros pads both ends."""
        return self.size + max(self.before, self.after)

    @property
    def products(self) -> int:
        return self.period + (self.period - 1) // 2


@lru_cache(maxsize=256)
def is_cheaper(axes: tuple[Axis, Axis], batch: int, inputs: int, outputs: int) -> bool:
    """For a training step. A forward pass alone gains little."""
    if max(axis.size for axis in axes) > LARGEST_SIDE:
        return False
    # Two of a step's three passes run over the output's pixels, and one over the input's.
    pixels = (2 * math.prod(axis.outputs for axis in axes) + math.prod(axis.size for axis in axes)) / 3
    direct = inputs * outputs * pixels * math.prod(axis.kernel for axis in axes)
    transformed = inputs + outputs + inputs * outputs / batch
    return math.prod(axis.products for axis in axes) * (inputs * outputs + COST_OF_MOVING * transformed) < direct


def convolve(images: Tensor, weight: Tensor, axes: tuple[Axis, Axis]) -> Tensor:
    """What `conv2d` gives at stride 1 for images `[N, C, H, W]` and filters `[O, C, kH, kW]`."""
    (count, inputs, *_), outputs = images.shape, len(weight)
    down, across = map(_matrices, axes)
    spectra = _transformed(images.permute(2, 3, 0, 1).flatten(2), down.image, across.image)
    filters = _transformed(weight.permute(2, 3, 1, 0).flatten(2), down.filter, across.filter)
    mixed = torch.bmm(spectra.view(-1, count, inputs), filters.view(-1, inputs, outputs))
    rows = torch.bmm(across.back.expand(len(spectra), -1, -1), mixed.view(*spectra.shape[:2], -1))
    result = (down.back @ rows.flatten(1)).view(axes[0].outputs, axes[1].outputs, count, outputs)
    return result.permute(2, 3, 0, 1).contiguous(memory_format=torch.channels_last)


class _Matrices(NamedTuple):
    """Along one axis, the convolution of x with w is `back @ ((image @ x) * (filter @ w))`."""

    image: Tensor
    filter: Tensor
    back: Tensor


@lru_cache(maxsize=64)
def _matrices(axis: Axis) -> _Matrices:
    image: list[NDArray[np.float64]] = []
    filter_, back = image.copy(), image.copy()
    for frequency in range(axis.period // 2 + 1):
        turn = 2j * np.pi * frequency / axis.period
        x, w = np.exp(-turn * np.arange(axis.size)), np.exp(turn * (np.arange(axis.kernel) - axis.before))
        y = np.exp(turn * np.arange(axis.outputs)) / axis.period
        if 2 * frequency % axis.period == 0:  # all real
            image, filter_, back = [*image, x.real], [*filter_, w.real], [*back, y.real]
        else:  # Gauss's three real products for a complex one, counted twice for the negative frequency
            image += [x.real, x.imag, x.real + x.imag]
            filter_ += [w.real, w.imag, w.real + w.imag]
            back += [2 * (y.real + y.imag), 2 * (y.imag - y.real), -2 * y.imag]
    return _Matrices(
        *(torch.tensor(m, dtype=torch.float32) for m in (np.array(image), np.array(filter_), np.array(back).T))
    )


def _transformed(values: Tensor, down: Tensor, across: Tensor) -> Tensor:
    """`[H, W, R]` to `[P, Q, R]`."""
    rows = (down @ values.flatten(1)).view(len(down), *values.shape[1:])
    return torch.bmm(across.expand(len(down), -1, -1), rows)
