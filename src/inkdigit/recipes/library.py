"""Recipes as files: the named ones in this folder and users' own."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path

import tomlkit

from inkdigit.errors import InkdigitError, describe_os_error, suggest
from inkdigit.recipes.checking import check_recipe
from inkdigit.recipes.recipe import Recipe
from inkdigit.recipes.settings import apply_settings

DEFAULT_RECIPE = "fast"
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
    path = recipe_path(source)
    try:
        if path.stat().st_size > MAX_RECIPE_BYTES:
            raise InkdigitError(f"{path} is not a recipe: it is larger than {MAX_RECIPE_BYTES:,} bytes.")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InkdigitError(f"{path} is not UTF-8 text. Save it again with the encoding UTF-8.") from None
    except OSError as error:
        raise InkdigitError(f"Cannot read {describe_os_error(error)}.") from error


def load_recipe(source: RecipeSource, settings: Mapping[str, object] | None = None) -> Recipe:
    """A built-in recipe by name or a TOML file by path, checked, with `settings` applied."""
    try:
        table = tomllib.loads(recipe_text(source))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InkdigitError(f"{source} is not valid TOML: {error}.") from None
    recipe = check_recipe(table, str(source))
    return apply_settings(recipe, settings, str(source)) if settings else recipe


def resolved_text(recipe: Recipe) -> str:
    """The recipe as TOML, with every default written out."""
    return tomlkit.dumps(recipe.resolved())
