"""Turn a table of settings into a Recipe, or into one line that says what is wrong with it."""

from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from inkdigit.errors import InkdigitError, suggest
from inkdigit.recipes.layers import LAYER_TYPES, ActivationName, Initialisation, layer_names
from inkdigit.recipes.recipe import Augmentation, OptimiserName, Recipe, ScheduleName

# Other libraries' names for our keys, where spelling alone would not lead to them.
FOREIGN_KEYS = {
    "lr": "rate",
    "learning_rate": "rate",
    "learning-rate": "rate",
    "batch_size": "batch",
    "init": "weights",
    "filters": "channels",
    "keep_prob": "dropout",
    "early_stopping": "patience",
    "early_stop": "patience",
}
CHOICES = {
    "activation": ActivationName,
    "function": ActivationName,
    "weights": Initialisation,
    "optimiser": OptimiserName,
    "schedule": ScheduleName,
}


def check_recipe(table: dict[str, Any], source: str) -> Recipe:
    try:
        return Recipe.model_validate(table)
    except ValidationError as error:
        # A mistyped key also shows up as a missing one; the typo is the cause.
        first = min(error.errors(), key=lambda details: details["type"] != "extra_forbidden")
        raise InkdigitError(f"{source}: {_explain(first, table)}") from None


def _explain(error: ErrorDetails, table: dict[str, Any]) -> str:
    location, place, known = error["loc"], "", list(Recipe.model_fields)
    if location[:1] == ("layers",) and len(location) > 1:
        index = int(location[1])
        if error["type"] == "union_tag_invalid":
            kind = str(error["input"]["type"])
            return f"layer {index + 1} has the unknown type {kind!r}. {suggest(kind, LAYER_TYPES)}"
        if len(location) < 4:
            return f'layer {index + 1} must be a table with a type, such as {{ type = "dense" }}.'
        types = [str(layer.get("type")) if isinstance(layer, dict) else "" for layer in table["layers"]]
        place, known = f"{layer_names(types)[index]}.", list(LAYER_TYPES[str(location[2])].model_fields)
        location = location[3:]
    elif location[:1] == ("augment",) and len(location) > 1:
        location, place, known = location[1:], "augment.", list(Augmentation.model_fields)
    if not location:
        return f"{error['msg'].removeprefix('Value error, ')}."

    key, value = str(location[0]), error["input"]
    if key in ("seed", "device", "out", "network", "log_every"):
        return f"{key} is no part of a recipe. Use --{key.replace('_', '-')}."
    if key == "augment":
        return "augment is a table of limits, such as augment.rotate=10."
    if error["type"] == "extra_forbidden":
        note = " It is the share dropped: 1 - keep_prob." if key == "keep_prob" else ""
        return f"unknown key {place + key!r}. {suggest(FOREIGN_KEYS.get(key, key), known)}{note}"
    if error["type"] == "missing":
        return f"{place}{key} is missing."
    if key in CHOICES:
        return f"{place}{key} cannot be {value!r}. {suggest(str(value), get_args(CHOICES[key]))}"
    note = " It is the share dropped, not the share kept." if key in ("dropout", "share") and value == 1 else ""
    return f"{place}{key} cannot be {value!r}: {error['msg'].replace('Input', 'it', 1)}.{note}"
