"""Recipes for people to read."""

from inkdigit.recipes.library import RecipeSource, load_recipe, recipe_names, recipe_text
from inkdigit.recipes.plan import plan_for_task
from inkdigit.recipes.study import FOLDER as STUDIES
from inkdigit.recipes.study import study_names
from inkdigit.recipes.summary import shape_text


def list_recipes() -> dict[str, str]:
    """Return the name and a short description of each built-in recipe."""
    return {name: recipe_text(name).splitlines()[0].removeprefix("# ") for name in recipe_names()}


def describe_recipe(source: RecipeSource) -> str:
    """Return the TOML of a recipe or study. For a recipe, a comment adds each layer's shape and parameter count."""
    if source in study_names():
        return recipe_text(STUDIES / f"{source}.toml")
    plan = plan_for_task(load_recipe(source))
    rows = [("layer", "output", "parameters"), ("input", shape_text(plan[0].input), "")]
    rows += [(layer.name, shape_text(layer.output), f"{layer.parameters:,}") for layer in plan]
    rows.append(("total", "", f"{sum(layer.parameters for layer in plan):,}"))
    table = "".join(f"# {name:14}{shape:>16}{count:>13}".rstrip() + "\n" for name, shape, count in rows)
    return f"{recipe_text(source).rstrip()}\n\n{table}"
