"""What a comparison found."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from inkdigit.analysis.comparing.effects import Effect, Grid
from inkdigit.analysis.comparing.findings import finding
from inkdigit.analysis.comparing.significance import LEVEL, TEST_NAME
from inkdigit.analysis.comparing.standings import TRAINING_SAMPLE, Standing
from inkdigit.notebooks import figure_tags
from inkdigit.rows import html_table, percent

HEADINGS = "variant|validation|spread|test|training|overfit|images seen|steps|time|parameters|against the leader"
COLUMNS = (
    *("validation", "spread", "test", "training", "overfit", "images_seen", "steps", "seconds", "parameters"),
    *("diverged", "p_value", "seeds_needed", "outcome"),
)
NOTEBOOK_FIGURES = ("validation-loss", "validation-accuracy", "seeds", "effects", "interaction-*")


@dataclass(frozen=True)
class Comparison:
    """`standings` are ranked by validation accuracy, after any variant that diverged has gone to the end.

    `varied` names the settings that were varied. If they are several, `grid` tells their effects apart.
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
            f"validation by {TEST_NAME} at {LEVEL:.0%}, which allows for the number of comparisons."
        )

    def table(self) -> list[tuple[str, ...]]:
        """The headings, then a row for each variant."""
        rows = [
            (
                x.name, *map(percent, (x.validation, x.spread, x.test, x.training, x.overfit)),
                f"{x.images_seen:,}", f"{x.steps:,}", f"{x.seconds:.1f} s", f"{x.parameters:,}", x.verdict,
            )
            for x in self.standings
        ]  # fmt: skip
        return [(*HEADINGS.split("|"),), *rows]

    def numbers(self) -> list[tuple[object, ...]]:
        """As `table`, but in plain numbers. Accuracies are shares from 0 to 1."""
        rows = [(x.name, *(getattr(x, key) for key in COLUMNS)) for x in self.standings]
        return [("variant", *COLUMNS), *((*(round(x, 6) if isinstance(x, float) else x for x in row),) for row in rows)]

    def to_dict(self) -> dict[str, Any]:
        """The object that `inkdigit compare --json` prints."""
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
