"""The page about a comparison."""

from collections.abc import Callable

from inkdigit.analysis.comparing.comparison import Comparison
from inkdigit.analysis.reporting import activations, grid_figures, learning_curves, settings_tables
from inkdigit.analysis.reporting.html_page import Page, Section
from inkdigit.analysis.reporting.report import run_sections, texts_of
from inkdigit.datasets.dataset import Dataset
from inkdigit.plotting.style import house_style
from inkdigit.training.run_classifier import RunClassifier


def write_comparison_report(
    comparison: Comparison, datasets: dict[str, Dataset], command: str, on_note: Callable[[str], None]
) -> None:
    standings = comparison.standings
    firsts = {standing.name: (standing.finished or standing.runs)[0] for standing in standings}
    leader = standings[0].name
    run, dataset = firsts[leader], datasets[leader]
    with house_style([*firsts, *texts_of(run)]) as fonts:
        sections = [
            Section("standings", "Standings", comparison.method, table=comparison.numbers(), shown=comparison.table()),
            settings_tables.variants(firsts),
            grid_figures.effects(comparison.grid) if comparison.grid else None,
            learning_curves.of_variants(standings, dataset),
            learning_curves.errors(standings),
            *activations.sections(firsts, datasets),
            Section("leader", f"A closer look at {leader}", f"What follows is its run with seed {run.record.seed}."),
            *run_sections(RunClassifier(run, "cpu"), dataset),
        ]
        shown = [*filter(None, sections)]
        Page(comparison.title, comparison.finding, shown, command, run.record, fonts.advice).write(comparison.path)
    if fonts.advice:
        on_note(fonts.advice)
