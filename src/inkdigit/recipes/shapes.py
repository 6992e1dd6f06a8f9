"""What each task puts into its network and takes out."""

from inkdigit.datasets import mnist
from inkdigit.errors import InkdigitError
from inkdigit.reading import contract
from inkdigit.recipes.plan import PlannedLayer, plan_layers
from inkdigit.recipes.recipe import Recipe

SIDE = 128  # the reader's networks take any width; shapes are shown for this one
READER_SHAPES = {
    "read": ((1, contract.LINE_HEIGHT, SIDE), (contract.LINE_OUTPUTS, 1, SIDE // contract.LINE_STRIDE)),
    "find": (
        (1, SIDE, SIDE),
        (contract.FINDER_OUTPUTS, SIDE // contract.FINDER_STRIDE, SIDE // contract.FINDER_STRIDE),
    ),
}


def plan_for_task(
    recipe: Recipe, image_size: tuple[int, int] | None = None, classes: int = len(mnist.CLASSES)
) -> list[PlannedLayer]:
    """The recipe's layers, laid out for its task. The image size and classes apply to classifiers."""
    if recipe.task == "classify":
        return plan_layers(recipe, (1, *(image_size or recipe.image_size or mnist.IMAGE_SIZE)), classes)
    given, wanted = READER_SHAPES[recipe.task]
    plan = plan_layers(recipe, given, wanted[0])
    if (last := plan[-1]).output != wanted:
        raise InkdigitError(f"Layer {last.name} gives {last.output}, but the {recipe.task} task needs {wanted}.")
    return plan
