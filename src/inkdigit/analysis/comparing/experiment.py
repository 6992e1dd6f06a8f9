"""What a comparison is asked to compare: recipes, studies, networks of the user's own and finished runs."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from torch import nn

from inkdigit.analysis.run_settings import differing_keys
from inkdigit.errors import InkdigitError
from inkdigit.formatting import listed
from inkdigit.recipes.library import DEFAULT_RECIPE, recipe_names
from inkdigit.recipes.study import MAX_SEEDS, MAX_VARIANTS, Study, Variant, open_study, study_names
from inkdigit.training.own.source import Network, NetworkSource
from inkdigit.training.runs import Run
from inkdigit.training.warm_start import start_name

DEFAULT_SEEDS = 3
MOST_NAMED = 4  # in a title
VariantSource = str | os.PathLike[str] | Run | Network


@dataclass(frozen=True)
class Experiment:
    """Variants in `finished_runs` were given as runs. Each of the others is trained on `seeds` seeds.

    `networks` holds the user's own module for each variant that has one. `cells` holds each variant's varied values.
    """

    variants: list[Variant]
    finished_runs: dict[str, list[Run]]
    networks: dict[str, NetworkSource]
    cells: dict[str, dict[str, str]]
    seeds: int
    question: str | None

    @property
    def varied(self) -> list[str]:
        """The keys that `vary` names, or the few in which finished runs of one recipe differ."""
        runs = [runs[0] for runs in self.finished_runs.values()]
        if len(runs) == len(self.variants) and len({run.record.name for run in runs}) == 1:
            return keys if len(keys := differing_keys(runs)) <= MOST_NAMED else []
        return [*dict.fromkeys(key for variant in self.variants for key in variant.changes)]

    @property
    def title(self) -> str:
        names = [variant.name for variant in self.variants]
        if self.varied:
            subjects = [x["recipe"] for x in self.cells.values()] or [
                x[0].record.name for x in self.finished_runs.values()
            ]
            return f"The effect of {listed(self.varied)} on {listed([*dict.fromkeys(subjects)])}"
        rest = [f"{len(names) - MOST_NAMED + 1} others"] if len(names) > MOST_NAMED else names[MOST_NAMED - 1 :]
        others = names[1 : MOST_NAMED - 1] + rest
        return f"{names[0]} against {listed(others)}" if others else f"The seeds of {names[0]}"


def plan_experiment(
    sources: Sequence[VariantSource],
    settings: Mapping[str, object],
    vary: Mapping[str, Sequence[object]],
    seeds: int | None,
    network: Network | None,
) -> Experiment:
    runs, studies, modules = list[Run](), list[tuple[Study, Path]](), list[NetworkSource]()
    for source in sources:
        if isinstance(source, Run):
            runs.append(source)
        elif callable(source) or re.search(r"(?i)\.py(:\w*)?$", str(source)):
            modules.append(_network_source(source if callable(source) else str(source)))
        elif source not in recipe_names() + study_names() and Path(str(source)).is_dir():
            runs.append(Run.open(str(source)))
        else:
            studies.append(open_study(str(source)))
    if not (sources or network is not None):
        raise InkdigitError("Name some recipes, a study or finished runs to compare.")
    if network is not None and not studies:
        modules, network = [*modules, _network_source(network)], None
    if not (studies or modules) and (settings or vary or seeds):
        raise InkdigitError("--set, --vary and --seeds would have no effect: finished runs are not trained again.")
    if seeds is not None and not 1 <= seeds <= MAX_SEEDS:
        raise InkdigitError(f"The number of seeds must be from 1 to {MAX_SEEDS}.")

    plans = [(*study, None if network is None else _network_source(network)) for study in studies]
    plans += [(*(studies[0] if studies else open_study(DEFAULT_RECIPE)), module) for module in modules]
    made = [(x, own) for study, folder, own in plans for x in study.expand(folder, settings, vary, is_own=bool(own))]
    variants, networks, cells = _named(made)
    given = _grouped(runs, variants)
    variants += [Variant(name, group[0].recipe) for name, group in given.items()]
    if not 0 < len(variants) <= MAX_VARIANTS:
        raise InkdigitError(f"A comparison takes 1 to {MAX_VARIANTS} variants, not {len(variants):,}.")
    if (most := Counter(variant.name for variant in variants).most_common(1)[0])[1] > 1:
        raise InkdigitError(f"Two variants are called {most[0]!r}.")
    if others := [variant.name for variant in variants if variant.recipe.task != "classify"]:
        raise InkdigitError(f"{others[0]} is part of the reader. Only classifiers can be compared.")
    study = studies[0][0] if len(studies) == 1 else Study()
    return Experiment(variants, given, networks, cells, seeds or study.seeds or DEFAULT_SEEDS, study.question)


def _network_source(network: Network) -> NetworkSource:
    if isinstance(network, nn.Module):
        name = type(network).__name__
        raise InkdigitError(f"Each seed needs new weights, so give a class or function that makes the {name}.")
    return NetworkSource.of(network)


def _named(
    made: list[tuple[Variant, NetworkSource | None]],
) -> tuple[list[Variant], dict[str, NetworkSource], dict[str, dict[str, str]]]:
    """A name says only what tells the variant from the others."""

    def label(variant: Variant, network: NetworkSource | None) -> str:
        if not network:
            return variant.name
        is_alone = len({x.name for x, other in made if other == network}) == 1
        has_namesake = len({x for _, x in made if x and x.name == network.name}) > 1
        name = f"{Path(network.path).stem}.{network.name}" if has_namesake else network.name
        return name if is_alone else f"{name} with {variant.name}"

    networks, cells = dict[str, NetworkSource](), dict[str, dict[str, str]]()
    labels, variants = [label(*each) for each in made], []
    is_alone = len({text for text, (variant, _) in zip(labels, made, strict=True) if variant.changes}) == 1
    for text, (variant, network) in zip(labels, made, strict=True):
        values = {key: str(value) for key, value in variant.changes.items()}
        words = [f"{key}={value}" for key, value in values.items()]
        name = " ".join(words if is_alone and words else [text, *words])
        variants.append(replace(variant, name=name))
        networks |= {name: network} if network else {}
        cells |= {name: {"recipe": text, **values}} if values else {}
    return variants, networks, cells


def _grouped(runs: list[Run], others: list[Variant]) -> dict[str, list[Run]]:
    """Runs that differ only in their seed are one variant, named after the first."""
    groups: dict[str, list[Run]] = {}
    for run in runs:
        run.check_has_ended()
        identity = run.recipe.resolved(), run.record.network_digest, start_name(run.record.started_from)
        group = groups.setdefault(repr(identity), [])
        if twin := next((other for other in group if other.record.seed == run.record.seed), None):
            raise InkdigitError(f"{twin.path} and {run.path} have the same recipe and seed, so they show no noise.")
        group.append(run)
    names = Counter(group[0].record.name for group in groups.values()) + Counter(x.name for x in others)
    return {x[0].record.name if names[x[0].record.name] == 1 else str(x[0].path): x for x in groups.values()}
