"""From the recogniser's frames to likely texts."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from inkdigit.pictures.ink import Floats
from inkdigit.reading.contract import ALPHABET, CLASS_OF, SPACE
from inkdigit.reading.patterns import Pattern, States

BEAM = 12
NEGLIGIBLE = 2e-3  # a character's probability in one frame
HOPELESS = 1e-4  # a text's, beside the best

Beam = dict[str, list[float]]  # for each text, the probability of its paths that end in a blank, and in a character


def best_path(frames: Floats) -> list[tuple[str, int]]:
    """For probabilities `[T, 1 + alphabet]`, the characters on the likeliest path, each with its surest frame."""
    classes, chances = frames.argmax(1).tolist(), frames.max(1).tolist()
    runs = groupby(range(len(classes)), classes.__getitem__)
    return [(ALPHABET[index - 1], max(run, key=chances.__getitem__)) for index, run in runs if index]


def best_text(frames: Floats) -> str:
    return "".join(ALPHABET[index - 1] for index, _ in groupby(frames.argmax(1).tolist()) if index)


def likely_texts(frames: Floats, pattern: Pattern | None = None) -> dict[str, float]:
    """The likeliest texts and their probabilities, by prefix beam search.

    With a pattern, the beam holds only texts that may yet fit it, apart from spaces.
    """
    beam: Beam = {"": [1.0, 0.0]}
    states: dict[str, States] = {"": Pattern.START}

    def is_viable(text: str, pattern: Pattern) -> bool:
        if text not in states:
            before = states[text[:-1]]
            states[text] = before if text[-1] == SPACE else pattern.step(before, text[-1])
        return bool(states[text])

    for blank, characters in _steps(frames):
        grown = {text: [(by_blank + by_character) * blank, 0.0] for text, (by_blank, by_character) in beam.items()}
        floor = HOPELESS * sum(next(iter(beam.values())))
        for text, (by_blank, by_character) in beam.items():
            for character, p in characters:
                if (by_blank + by_character) * p < floor and not pattern:
                    continue
                is_repeat = text[-1:] == character
                if is_repeat:
                    grown[text][1] += by_character * p
                if not pattern or is_viable(text + character, pattern):
                    chance = (by_blank if is_repeat else by_blank + by_character) * p
                    grown.setdefault(text + character, [0.0, 0.0])[1] += chance
        beam = _pruned(grown) if characters else grown
    return {text: sum(ways) for text, ways in beam.items() if any(ways)}


def _steps(frames: Floats) -> Iterator[tuple[float, list[tuple[str, float]]]]:
    """Each frame's blank, and the characters that are worth following. A run of blank frames is one step."""
    is_likely = (frames[:, 1:] > NEGLIGIBLE) & (frames[:, :1] < 1 - NEGLIGIBLE)
    characters = defaultdict[int, list[tuple[str, float]]](list)
    for (frame, index), p in zip(np.argwhere(is_likely).tolist(), frames[:, 1:][is_likely].tolist(), strict=True):
        characters[frame].append((ALPHABET[index], p))
    for frame, blank in enumerate(frames[:, 0].tolist()):
        if frame == 0 or frame in characters or frame - 1 in characters:
            yield blank, characters.get(frame, [])


def _pruned(beam: Beam) -> Beam:
    totals = {text: by_blank + by_character for text, (by_blank, by_character) in beam.items()}
    floor = max(totals.values()) * HOPELESS
    best = sorted([text for text, p in totals.items() if p >= floor], key=totals.__getitem__, reverse=True)
    return {text: beam[text] for text in best[:BEAM]}


def text_probabilities(frames: Floats, texts: list[str]) -> NDArray[np.float64]:
    """The exact probability of each text, however small, by CTC's forward pass over all of them at once."""
    # A text's states are its characters, with a blank before, between and after them. All texts stand in one row,
    # parted by states of a class that is never emitted.
    never = frames.shape[1]
    states, starts = [never, never], []
    for text in texts:
        starts.append(len(states))
        own = [0] * (2 * len(text) + 1)
        own[1::2] = map(CLASS_OF.__getitem__, text)
        states += [*own, never, never]
    may_skip = np.not_equal(states[2:], states[:-2]).astype(np.float64)
    is_silent = frames[:, 0] > 1 - HOPELESS
    is_silent[1:] &= is_silent[:-1].copy()  # a run of blank frames is one step
    is_silent[0] = False
    counted = np.zeros((len(frames) - np.count_nonzero(is_silent), never + 1))
    counted[:, :-1] = frames[~is_silent]
    paths = np.zeros(len(states))
    paths[starts] = 1
    staying, stepping, skipping = paths[2:], paths[1:-1], paths[:-2]
    for emissions in counted[:, states[2:]]:
        np.multiply(staying + stepping + skipping * may_skip, emissions, out=staying)
    ends = np.array([start + 2 * len(text) for start, text in zip(starts, texts, strict=True)], int)
    return np.asarray(paths[ends] + paths[ends - 1])


def align(frames: Floats, text: str) -> list[int]:
    """For each character of the text, the frame at which it is most plausibly emitted, keeping their order."""
    evidence = np.log(frames[:, [CLASS_OF[character] for character in text]].T + np.finfo(np.float32).tiny)
    totals = [evidence[0]]
    for row in evidence[1:]:
        totals.append(row + np.concatenate([[-np.inf], np.maximum.accumulate(totals[-1])])[: len(row)])
    places, stop = [], len(frames)
    for total in reversed(totals):
        place = int(total[: max(stop, 1)].argmax())
        places.append(place)
        stop = place
    return places[::-1]
