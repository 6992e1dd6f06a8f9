"""`--set KEY=VALUE`: changes to a recipe, each of which means what a user would take it to mean."""

import copy
import re
import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from inkdigit.errors import InkdigitError, suggest
from inkdigit.recipes.layers import layer_names
from inkdigit.recipes.recipe import LAYER_SETTINGS, Recipe
from inkdigit.recipes.validation import check_recipe

# Setting the key drops the recipe's value for these.
REPLACES = {
    "steps": ("epochs",),
    "epochs": ("steps",),
    "optimiser": ("rate", "momentum"),
    "schedule": ("step_size", "gamma"),
}
# Setting the key reaches every layer, also those that name their own value.
LAYER_KEYS = {"activation": "function", "dropout": "share", "weights": "weights"}


def parse_settings(assignments: Iterable[str]) -> dict[str, object]:
    """`KEY=VALUE` texts as a mapping. A value is TOML, or else a bare word."""
    return {key: _parse_value(text) for key, text in _split(assignments).items()}


def parse_variations(assignments: Iterable[str]) -> dict[str, list[object]]:
    """`KEY=A,B,C` texts as a mapping. A comma inside brackets belongs to its value."""
    pieces = {key: re.findall(r"\s*(\[[^\]]*\]|[^,\s][^,]*)", text) for key, text in _split(assignments).items()}
    return {key: [_parse_value(piece.strip()) for piece in own] for key, own in pieces.items()}


def _split(assignments: Iterable[str]) -> dict[str, str]:
    settings: dict[str, str] = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not (key and equals and text):
            raise InkdigitError(f"A setting is KEY=VALUE, such as activation=tanh, not {assignment!r}.")
        if key in settings:
            raise InkdigitError(f"{key} is set twice, so the first value would have no effect.")
        settings[key] = text
    return settings


def _parse_value(text: str) -> object:
    with suppress(tomllib.TOMLDecodeError, RecursionError):
        return tomllib.loads(f"value = {text}")["value"]
    with suppress(ValueError):
        return float(text)  # TOML has no .5
    return text.lower()


def apply_settings(recipe: Recipe, settings: Mapping[str, object], source: str) -> Recipe:
    """A copy of the recipe with the settings, whose order does not matter."""
    table: dict[str, Any] = {"layers": []} | recipe.model_dump(exclude_unset=True)
    for key, value in settings.items():
        if key in REPLACES and getattr(recipe, key) != value:
            for replaced in REPLACES[key]:
                table.pop(replaced, None)
        if key in LAYER_KEYS:
            for layer in table["layers"]:
                layer.pop(LAYER_KEYS[key], None)
    if settings.get("schedule") in ("constant", "step"):
        table.pop("hold", None)
        table.pop("floor", None)
    if (recipe.optimiser == "adamw") != (settings.get("optimiser", recipe.optimiser) == "adamw"):
        table.pop("weight_decay", None)
    if ("steps" if recipe.epochs else "epochs") in settings:
        table.pop("step_size", None)  # it counted the other unit
    if "dropout" in settings and recipe.layers and not any(layer["type"] == "dropout" for layer in table["layers"]):
        table["layers"].insert(-1, {"type": "dropout"})
    if isinstance(settings.get("layers"), list):  # first, so that other settings can name the new layers
        table["layers"] = copy.deepcopy(settings["layers"])
        check_recipe(table | {key: value for key, value in settings.items() if "." not in key}, source)
        settings = {key: value for key, value in settings.items() if key != "layers"}
    for key, value in settings.items():
        if "." in key:
            part, _, inner = key.partition(".")
            _part_of(table, part)[inner] = value
    table |= {key: value for key, value in settings.items() if "." not in key}
    return check_recipe(table, source)


def for_own_network(recipe: Recipe, settings: Mapping[str, object]) -> Recipe:
    """Without its layers and all that is about them. The `settings` are still to be applied."""
    if recipe.task != "classify":
        raise InkdigitError("A network of your own must be a classifier: it cannot take the reader's recipes.")
    if "layers" in settings:
        raise InkdigitError("layers would have no effect: a network of your own has its layers in its code.")
    return Recipe.model_validate(recipe.model_dump(exclude_unset=True, exclude={"layers", *LAYER_SETTINGS}))


def _part_of(table: dict[str, Any], name: str) -> dict[str, Any]:
    parts = dict(zip(layer_names([layer["type"] for layer in table["layers"]]), table["layers"], strict=True))
    if name == "augment":
        parts[name] = table.setdefault(name, {})
    if name not in parts:
        raise InkdigitError(f"The recipe has no layer {name!r}. {suggest(name, ['augment', *parts])}")
    part: dict[str, Any] = parts[name]
    return part
