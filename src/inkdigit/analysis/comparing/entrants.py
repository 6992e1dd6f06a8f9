"""What a comparison is asked to compare: recipes, studies and finished runs."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from inkdigit.errors import InkdigitError
from inkdigit.recipes.library import recipe_names
from inkdigit.recipes.study import MAX_SEEDS, MAX_VARIANTS, Study, Variant, open_study, study_names
from inkdigit.training.runs import Run
from inkdigit.training.starting import start_name

USUAL_SEEDS = 3
Entrant = str | os.PathLike[str] | Run


@dataclass(frozen=True)
class Entrants:
    """`given` holds the finished runs of the variants that came as runs. The others are trained on `seeds`."""

    variants: list[Variant]
    given: dict[str, list[Run]]
    seeds: int
    question: str | None


def gather(
    sources: Sequence[Entrant], settings: Mapping[str, object], vary: Mapping[str, Sequence[object]], seeds: int | None
) -> Entrants:
    is_run = [isinstance(x, Run) or (x not in recipe_names() + study_names() and Path(x).is_dir()) for x in sources]
    studies = [open_study(str(source)) for source, run in zip(sources, is_run, strict=True) if not run]
    if not sources:
        raise InkdigitError("Name some recipes, a study or finished runs to compare.")
    if not studies and (settings or vary or seeds):
        raise InkdigitError("--set, --vary and --seeds would have no effect: finished runs are not trained again.")
    if seeds is not None and not 1 <= seeds <= MAX_SEEDS:
        raise InkdigitError(f"The number of seeds must be from 1 to {MAX_SEEDS}.")
    variants = [variant for study, folder in studies for variant in study.expand(folder, settings, vary)]
    given = _grouped([Run.open(source) for source, run in zip(sources, is_run, strict=True) if run], variants)
    variants += [Variant(name, runs[0].recipe) for name, runs in given.items()]
    if not 0 < len(variants) <= MAX_VARIANTS:
        raise InkdigitError(f"A comparison takes 1 to {MAX_VARIANTS} variants, not {len(variants):,}.")
    if (most := Counter(variant.name for variant in variants).most_common(1)[0])[1] > 1:
        raise InkdigitError(f"Two variants are called {most[0]!r}.")
    if others := [variant.name for variant in variants if variant.recipe.task != "classify"]:
        raise InkdigitError(f"{others[0]} is part of the reader. Only classifiers can be compared.")
    study = studies[0][0] if len(studies) == 1 else Study()
    return Entrants(variants, given, seeds or study.seeds or USUAL_SEEDS, study.question)


def _grouped(runs: list[Run], others: list[Variant]) -> dict[str, list[Run]]:
    """Runs that differ only in their seed are one variant, named after the first."""
    groups: dict[str, list[Run]] = {}
    for run in runs:
        run.check_has_ended()
        group = groups.setdefault(repr((run.recipe.resolved(), start_name(run.record.started_from))), [])
        if twin := next((other for other in group if other.record.seed == run.record.seed), None):
            raise InkdigitError(f"{twin.path} and {run.path} have the same recipe and seed, so they show no noise.")
        group.append(run)
    names = Counter(group[0].record.recipe for group in groups.values()) + Counter(x.name for x in others)
    return {x[0].record.recipe if names[x[0].record.recipe] == 1 else str(x[0].path): x for x in groups.values()}
