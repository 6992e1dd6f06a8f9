"""The two orders in which a dense layer can flatten an image.

PyTorch's is channel, height, width, and weights are stored in it. Training, its checkpoints and runs of format 1 use
height, width, channel: that is how images lie in memory there, so flattening copies nothing.
"""

import math
from dataclasses import replace

from inkdigit.recipes.layers import Dense
from inkdigit.recipes.plan import PlannedLayer
from inkdigit.training.weights import Weights


def to_channels_first(weights: Weights, plan: list[PlannedLayer]) -> Weights:
    return _transposed(weights, plan, is_channels_first=False)


def to_channels_last(weights: Weights, plan: list[PlannedLayer]) -> Weights:
    return _transposed(weights, plan, is_channels_first=True)


def _transposed(weights: Weights, plan: list[PlannedLayer], is_channels_first: bool) -> Weights:
    arrays = dict(weights.arrays)
    for planned in plan:
        if isinstance(planned.layer, Dense) and len(planned.input) == 3:
            name, units, channels = f"{planned.name}.weight", planned.output[0], planned.input[0]
            matrix = weights.take(name, (units, math.prod(planned.input)))
            grid = matrix.reshape(units, channels, -1) if is_channels_first else matrix.reshape(units, -1, channels)
            arrays[name] = grid.swapaxes(1, 2).copy().reshape(units, -1)
    return replace(weights, arrays=arrays)
