"""Random small distortions of a batch of images, in one resampling."""

import math
from functools import lru_cache

import torch
from torch import Tensor
from torch.nn import functional

from inkdigit.recipes.recipe import Augmentation

WARP_KNOTS = 4


def draw_distortions(count: int, limits: Augmentation, device: torch.device) -> Tensor:
    """For each of `count` images, a random turn, stretch, shear, shift and smooth bend, as where a few knots go."""
    turn, scale_x, scale_y, shear, shift_x, shift_y = torch.rand(6, count, device=device) * 2 - 1
    turn = turn * math.radians(limits.rotate)
    scale_x, scale_y, shear = 1 + scale_x * limits.scale, 1 + scale_y * limits.scale, shear * limits.shear
    # Sampling coordinates run from -1 to 1, so a share of the side counts double.
    rows = (
        (turn.cos() * scale_x, (shear - turn.sin()) * scale_y, shift_x * 2 * limits.shift),
        (turn.sin() * scale_x, turn.cos() * scale_y, shift_y * 2 * limits.shift),
    )
    affine = torch.stack([value for row in rows for value in row], dim=1).view(count, 2, 3)
    # Move a few knots and interpolate between them: the affine part is linear, so it comes through exactly.
    knots = functional.affine_grid(affine, [count, 1, WARP_KNOTS, WARP_KNOTS], align_corners=True)
    return knots + (torch.rand_like(knots) * 2 - 1) * 2 * limits.warp


def distort(images: Tensor, knots: Tensor) -> Tensor:
    """Images `[N, 1, H, W]`, each in its own way."""
    count, _, height, width = images.shape
    grid = knots.flatten(1) @ _interpolation(height, width, images.device)
    return functional.grid_sample(images, grid.view(count, height, width, 2), align_corners=True)


@lru_cache(maxsize=4)
def _interpolation(height: int, width: int, device: torch.device) -> Tensor:
    """From the knots to every pixel, as a matrix. A product with it is several times quicker than resizing."""
    units = torch.eye(WARP_KNOTS**2, device=device).view(-1, 1, WARP_KNOTS, WARP_KNOTS)
    shares = functional.interpolate(units, (height, width), mode="bilinear", align_corners=True).flatten(1)
    return torch.kron(shares, torch.eye(2, device=device))
