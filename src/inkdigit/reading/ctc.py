"""From the recogniser's frames to likely texts."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from inkdigit.pictures.ink import Floats
from inkdigit.reading.contract import ALPHABET, MARKS
from inkdigit.reading.patterns import Pattern, States

BEAM = 12
NEGLIGIBLE = 2e-3  # a character's probability in one frame
HOPELESS = 1e-4  # a text's, beside the best


@dataclass(frozen=True)
class Spike:
    """A character on the likeliest path, and the frame in whose middle it stands."""

    character: str
    frame: float
    probability: float


def best_path(frames: Floats) -> list[Spike]:
    """For probabilities `[T, 1 + alphabet]`, the likeliest class of each frame, with repeats merged."""
    said = frames.argmax(1)
    edges = np.flatnonzero(np.diff(said, prepend=-1, append=-1)).tolist()
    return [
        Spike(ALPHABET[said[start] - 1], (start + stop) / 2, float(frames[start:stop, said[start]].max()))
        for start, stop in zip(edges, edges[1:], strict=False)  # noqa: RUF007
        if said[start]
    ]


def likely_texts(frames: Floats, pattern: Pattern | None = None) -> dict[str, float]:
    """The likeliest texts and their probabilities, by prefix beam search.

    With a pattern, the beam holds only texts that may yet fit it, apart from marks at their end.
    """
    beam = {"": (1.0, 0.0)}  # for each text, the probability of the paths that end in a blank, and in a character
    states: dict[str, States] = {"": Pattern.START}

    def is_viable(text: str, pattern: Pattern) -> bool:
        if text not in states:
            states[text] = pattern.step(states[text[:-1]], text[-1])
        return bool(states[text] or states[text.rstrip(MARKS)])

    was_silent = False
    for blank, *characters in frames.tolist():
        heard = (
            [(ALPHABET[index], p) for index, p in enumerate(characters) if p > NEGLIGIBLE]
            if blank < 1 - NEGLIGIBLE
            else []
        )
        if was_silent and not heard:
            continue
        was_silent = not heard
        after_blank = {text: (by_blank + by_character) * blank for text, (by_blank, by_character) in beam.items()}
        after_character: dict[str, float] = defaultdict(float)
        for text, (by_blank, by_character) in beam.items():
            for character, p in heard:
                is_repeat = text[-1:] == character
                if is_repeat:
                    after_character[text] += by_character * p
                if not pattern or is_viable(text + character, pattern):
                    after_character[text + character] += (by_blank if is_repeat else by_blank + by_character) * p
        totals = after_blank.copy()
        for text, p in after_character.items():
            totals[text] = totals.get(text, 0.0) + p
        best = sorted(totals, key=totals.__getitem__, reverse=True)[:BEAM]
        floor = totals[best[0]] * HOPELESS
        beam = {text: (after_blank.get(text, 0.0), after_character[text]) for text in best if totals[text] >= floor}
    return {text: sum(ways) for text, ways in beam.items() if any(ways)}


def text_probabilities(frames: Floats, texts: list[str]) -> NDArray[np.float64]:
    """The exact probability of each text, however small, by CTC's forward pass over all of them at once."""
    # A text's states are its characters, with a blank before, between and after them.
    states = np.zeros((len(texts), 2 * max(map(len, texts), default=0) + 1), int)
    for row, text in zip(states, texts, strict=True):
        row[1 : 2 * len(text) : 2] = [1 + ALPHABET.index(character) for character in text]
    may_skip = states[:, 2:] != states[:, :-2]
    paths = np.zeros(states.shape)
    paths[:, 0] = 1
    is_silent = frames[:, 0] > 1 - 1e-6
    for frame in frames[~(is_silent & np.roll(is_silent, 1))]:  # a silence counts once
        arriving = paths.copy()
        arriving[:, 1:] += paths[:, :-1]
        arriving[:, 2:] += paths[:, :-2] * may_skip
        paths = arriving * frame[states]
    return np.array(
        [row[max(2 * len(text) - 1, 0) : 2 * len(text) + 1].sum() for row, text in zip(paths, texts, strict=True)]
    )


def align(frames: Floats, text: str) -> list[float]:
    """For each character of the text, the frame at which it is most plausibly said, keeping their order."""
    evidence = np.log(frames[:, [1 + ALPHABET.index(character) for character in text]].T + 1e-9)
    totals = [evidence[0]]
    for row in evidence[1:]:
        totals.append(row + np.concatenate([[-1e4, -1e4], np.maximum.accumulate(totals[-1])])[: len(row)])
    places, stop = [], len(frames)
    for total in reversed(totals):
        place = int(total[: max(stop, 1)].argmax())
        places.append(place + 0.5)
        stop = place - 1
    return places[::-1]
