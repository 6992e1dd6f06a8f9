"""What each task puts into its network and takes out."""

from inkdigit.datasets import mnist
from inkdigit.errors import InkdigitError
from inkdigit.reading import contract
from inkdigit.recipes.plan import PlannedLayer, plan_layers
from inkdigit.recipes.recipe import Recipe

SIDE = 128  # the reader's networks take any width; shapes are shown for this one
READER_SHAPES = {
    "read": (
        (contract.CROP_CHANNELS, contract.CROP_HEIGHT, SIDE),
        (contract.FRAMES_PER_STRIDE * contract.FRAME_VALUES, 1, SIDE // contract.CROP_STRIDE),
    ),
    "find": (
        (contract.DETECTOR_CHANNELS, SIDE, SIDE),
        (4 * contract.CELL_VALUES, SIDE // contract.DETECTOR_STRIDE, SIDE // contract.DETECTOR_STRIDE),
    ),
}
# Runs of release 0.3.0 still open. Their 17 classes tell them apart.
FORMAT_1_CLASSES = 17
FORMAT_1_SHAPES = {"read": ((1, 32, SIDE), (36, 1, SIDE // 4)), "find": ((1, SIDE, SIDE), (44, SIDE // 8, SIDE // 8))}


def plan_for_task(
    recipe: Recipe, image_size: tuple[int, int] | None = None, classes: int = len(mnist.CLASSES)
) -> list[PlannedLayer]:
    """The recipe's layers, laid out for its task. The image size and classes apply to classifiers."""
    if recipe.task == "classify":
        return plan_layers(recipe, (1, *(image_size or recipe.image_size or mnist.IMAGE_SIZE)), classes)
    given, wanted = (FORMAT_1_SHAPES if classes == FORMAT_1_CLASSES else READER_SHAPES)[recipe.task]
    plan = plan_layers(recipe, given, wanted[0])
    if (last := plan[-1]).output != wanted:
        raise InkdigitError(f"Layer {last.name} gives {last.output}, but the {recipe.task} task needs {wanted}.")
    return plan
