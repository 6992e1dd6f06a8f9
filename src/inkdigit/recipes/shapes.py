"""What each task puts into its network and takes out."""

from inkdigit.datasets import mnist
from inkdigit.recipes.plan import PlannedLayer, plan_layers
from inkdigit.recipes.recipe import Recipe


def plan_for_task(
    recipe: Recipe, image_size: tuple[int, int] = mnist.IMAGE_SIZE, classes: int = len(mnist.CLASSES)
) -> list[PlannedLayer]:
    """The recipe's layers, laid out for its task."""
    return plan_layers(recipe, (1, *image_size), classes)
