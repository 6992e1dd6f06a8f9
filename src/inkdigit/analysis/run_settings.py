"""A run's settings as one flat table, under the keys that `--set` takes."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from inkdigit.recipes.layers import layer_names
from inkdigit.training.runs import Run


def settings_of(run: Run, with_layers: bool = False) -> dict[str, object]:
    """`with_layers` adds each layer's own keys, and `layers`, which sums them up."""
    table: dict[str, Any] = run.recipe.resolved()
    layers, augment = table.pop("layers"), table.pop("augment")
    del table["task"]
    if run.recipe.augment.distorts:
        table |= {f"augment.{key}": value for key, value in augment.items() if value}
    if run.record.network:
        table = {"network": run.record.network.name} | table
    if run.record.started_from:
        table["from"] = run.record.started_from
    if with_layers:
        table["layers"] = " + ".join(f"{n} {kind}" for kind, n in Counter(x.kind for x in run.layers()).items())
        for name, layer in zip(layer_names([layer["type"] for layer in layers]), layers, strict=True):
            table |= {f"{name}.{key}": value for key, value in layer.items() if key != "type"}
    return {key: _plain(value) for key, value in table.items()}


def differing_keys(runs: Sequence[Run]) -> list[str]:
    """Where runs have other layers altogether, `layers` stands for all of their keys."""
    each = [settings_of(run, with_layers=True) for run in runs]
    keys = [key for key in {key: 0 for own in each for key in own} if len({own.get(key) for own in each}) > 1]
    if "layers" in keys:
        return [key for key in keys if "." not in key or key.startswith("augment.")]
    has_other_code = len({run.record.network_digest for run in runs}) > 1
    return [*dict.fromkeys([*keys, "network"] if has_other_code else keys)]


def _plain(value: object) -> object:
    if isinstance(value, list):
        return f"[{', '.join(map(str, value))}]"
    return int(value) if isinstance(value, float) and value.is_integer() else value
