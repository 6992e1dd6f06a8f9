"""A comparison's result in sentences."""

from collections.abc import Sequence

from inkdigit.analysis.comparing.standings import Standing
from inkdigit.recipes.study import MAX_SEEDS
from inkdigit.rows import listed

EQUAL_IMAGES = 1.05  # the largest ratio that whole batches and rounding explain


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
        return [f"Each saw {count} images, so a smaller batch took more steps."] * (len({x.batch for x in recipes}) > 1)
    text = f"They saw different numbers of images, from {min(seen):,} to {max(seen):,}, which may explain a gap."
    if any(recipe.patience for recipe in recipes):
        return [text]
    return [f"{text} To make that equal, use --set {'epochs' if len({x.images for x in recipes}) == 1 else 'steps'}=N."]
