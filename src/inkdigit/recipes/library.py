"""Recipes as files: the named ones in this folder and users' own."""

import os
from collections.abc import Mapping
from pathlib import Path

import tomlkit

from inkdigit.errors import InkdigitError, suggest
from inkdigit.files import read_text, read_toml
from inkdigit.recipes.recipe import Recipe
from inkdigit.recipes.settings import apply_settings
from inkdigit.recipes.validation import check_recipe

DEFAULT_RECIPE = "standard"
# For the reader recipe on a user's own numbers.
ADAPTING: dict[str, object] = {"batch": 64, "replay": 0.5, "steps": 400, "rate": 0.004}
MAX_RECIPE_BYTES = 100_000
FOLDER = Path(__file__).parent

RecipeSource = str | os.PathLike[str]


def recipe_names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.toml"))


def recipe_path(source: RecipeSource) -> Path:
    """The file behind a built-in name or a path."""
    if source in recipe_names():
        return FOLDER / f"{source}.toml"
    path = Path(source)
    if path.is_file() or path.suffix:
        return path
    raise InkdigitError(f"There is no recipe {str(source)!r}. {suggest(str(source), recipe_names())}")


def recipe_text(source: RecipeSource) -> str:
    return read_text(recipe_path(source), MAX_RECIPE_BYTES)


def load_recipe(source: RecipeSource, settings: Mapping[str, object] | None = None) -> Recipe:
    """A built-in recipe by name or a TOML file by path, checked, with `settings` applied."""
    recipe = check_recipe(read_toml(recipe_path(source), MAX_RECIPE_BYTES), str(source))
    return apply_settings(recipe, settings, str(source)) if settings else recipe


def resolved_text(recipe: Recipe) -> str:
    """The recipe as TOML, with every default written out."""
    return tomlkit.dumps(recipe.resolved())
