"""What a comparison found, as a table and in sentences."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from inkdigit.analysis.comparing.effects import Effect, Grid
from inkdigit.analysis.comparing.significance import ALPHA, TEST_NAME
from inkdigit.analysis.comparing.standings import TRAINING_SAMPLE, Standing
from inkdigit.formatting import html_table, listed, percent
from inkdigit.notebooks import figure_tags
from inkdigit.recipes.study import MAX_SEEDS

HEADINGS = (
    *("variant", "validation", "spread", "test", "training", "overfit", "images seen", "steps", "time", "parameters"),
    "against the leader",
)
COLUMNS = (
    *("validation", "spread", "test", "training", "overfit", "images_seen", "steps", "seconds", "parameters"),
    *("diverged", "p_value", "seeds_needed", "outcome"),
)
NOTEBOOK_FIGURES = ("validation-loss", "validation-accuracy", "seeds", "effects", "interaction-*")
EQUAL_IMAGES = 1.05  # the largest ratio that whole batches and rounding explain


@dataclass(frozen=True)
class Comparison:
    """The result of `compare`. `finding` states it in sentences, and `method` says how it was judged.

    `standings` has one entry for each variant, best validation accuracy first. Variants that diverged come last.
    `varied` names the settings that were varied. If there are several, `effects` has the effect of each.
    """

    path: Path
    question: str | None
    standings: tuple[Standing, ...]
    title: str
    varied: tuple[str, ...]
    grid: Grid | None

    @property
    def effects(self) -> tuple[Effect, ...]:
        return self.grid.effects if self.grid else ()

    @property
    def finding(self) -> str:
        sentences = finding(self.standings, length_is_varied=bool({"steps", "epochs", "patience"} & {*self.varied}))
        return " ".join(sentences + [x.sentence for x in self.effects if x.p_value is not None])

    @property
    def method(self) -> str:
        text = (
            f"Training is the accuracy on up to {TRAINING_SAMPLE:,} images that a run trained on, and overfit is that "
            "minus validation. An image counts each time that it is seen."
        )
        if all(len(x.runs) == 1 for x in self.standings):
            return text
        return (
            f"Means over the seeds; spread is the standard deviation of validation. {text} Gaps are judged on "
            f"validation by {TEST_NAME} at {ALPHA:.0%}, which allows for the number of comparisons."
        )

    def table(self) -> list[tuple[str, ...]]:
        """Return the headings, and then a row of texts for each variant."""
        rows = [
            (
                x.name, *map(percent, (x.validation, x.spread, x.test, x.training, x.overfit)),
                f"{x.images_seen:,}", f"{x.steps:,}", f"{x.seconds:.1f} s", f"{x.parameters:,}", x.verdict,
            )
            for x in self.standings
        ]  # fmt: skip
        return [HEADINGS, *rows]

    def numbers(self) -> list[tuple[object, ...]]:
        """Return the same table with plain numbers. Accuracies run from 0 to 1."""
        rows = [(x.name, *(getattr(x, key) for key in COLUMNS)) for x in self.standings]
        return [("variant", *COLUMNS), *((*(round(x, 6) if isinstance(x, float) else x for x in row),) for row in rows)]

    def to_dict(self) -> dict[str, Any]:
        """Return the object that `inkdigit compare --json` prints."""
        return {
            "out": str(self.path),
            "title": self.title,
            "finding": self.finding,
            "method": self.method,
            "variants": [vars(x) | {"runs": [str(run.path) for run in x.runs]} for x in self.standings],
            "effects": [*map(asdict, self.effects)],
        }

    def _repr_html_(self) -> str:
        paths = [path for name in NOTEBOOK_FIGURES for path in sorted(self.path.glob(f"figures/{name}.png"))]
        tables = html_table(self.table(), self.finding) + (html_table(self.grid.table()) if self.grid else "")
        return tables + figure_tags((path.stem, path.read_bytes()) for path in paths)


def finding(standings: Sequence[Standing], length_is_varied: bool) -> list[str]:
    if standings[0].validation is None:
        return ["Every run diverged. Try a smaller rate."]

    def named(outcome: str) -> list[str]:
        return [x.name for x in standings if x.outcome == outcome]

    subject = "They are" if named("tie") else "It is"
    needed = sorted({x.seeds_needed or 0 for x in standings if x.outcome == "too few seeds"}) or [0]
    count = f"{needed[0]} to {needed[-1]}" if len(needed) > 1 else needed[0]
    groups = {
        f"{subject} ahead of {{}} by more than the noise between seeds.": named("worse"),
        "There are too few seeds to tell whether the lead over {} is real. If it is as large as it looks, about "
        f"{count} seeds would show it.": named("too few seeds"),
        f"The gap to {{}} is so small that even {MAX_SEEDS} seeds would probably not settle it.": named("too close"),
        "One seed cannot show whether the lead over {} is chance; train three or more.": named("one seed"),
    }
    sentences = [_lead(standings), *(text.format(listed(names)) for text, names in groups.items() if names)]
    sentences += [_instability(x, standings[0]) for x in standings if x.is_unstable]
    sentences += [f"Training diverged for {listed(names)}." for names in [named("diverged")] if names]
    return sentences + ([] if length_is_varied else _fairness([x for x in standings if x.finished]))


def _lead(standings: Sequence[Standing]) -> str:
    leader, *others = standings
    if tied := [x.name for x in standings if x.outcome == "tie"]:
        return f"{listed(tied)} tie at {leader.validation:.2%} on validation."
    is_clear = all(x.outcome in ("worse", "diverged") or (x.is_unstable and _is_below(x, leader)) for x in others)
    verb = "reaches" if not others else "leads with" if is_clear else "has the highest mean,"
    return f"{leader.name} {verb} {leader.validation:.2%} on validation ({leader.test:.2%} on test)."


def _is_below(standing: Standing, leader: Standing) -> bool:
    return max(standing.scores) < min(leader.scores)


def _instability(standing: Standing, leader: Standing) -> str:
    low, high = min(standing.scores), max(standing.scores)
    text = f"{standing.name} is unstable: its seeds range from {low:.1%} to {high:.1%}"
    text += f", all below every seed of {leader.name}." if _is_below(standing, leader) else "."
    if standing.outcome == "unstable" and standing.seeds_needed:
        text += f" With such a spread, it would take about {standing.seeds_needed} seeds to confirm the gap."
    return text


def _fairness(standings: Sequence[Standing]) -> list[str]:
    recipes, seen = [x.runs[0].recipe for x in standings], [x.images_seen for x in standings]
    if max(seen) <= EQUAL_IMAGES * min(seen):
        count = f"{seen[0]:,}" if len(set(seen)) == 1 else f"about {round(sum(seen) / len(seen), -2):,.0f}"
        is_batch_varied = len({x.batch for x in recipes}) > 1
        return [f"Each saw {count} images, so a smaller batch took more steps."] if is_batch_varied else []
    text = f"They saw different numbers of images, from {min(seen):,} to {max(seen):,}, which may explain a gap."
    if any(recipe.patience for recipe in recipes):
        return [text]
    return [f"{text} To make that equal, use --set {'epochs' if len({x.images for x in recipes}) == 1 else 'steps'}=N."]
