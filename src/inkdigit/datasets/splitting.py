"""Hold out a part of each class."""

import numpy as np

from inkdigit.datasets.dataset import Split

SEED = 0  # not the run's, so that all runs on one data set are scored on the same images


def shuffled(split: Split) -> Split:
    order = np.random.default_rng(SEED).permutation(len(split))
    return Split(split.images[order], split.labels[order])


def hold_out(split: Split, share: float, at_most: int) -> tuple[Split, Split]:
    """The rest and the part held out, both shuffled. Every class keeps an image in the rest."""
    order = np.random.default_rng(SEED).permutation(len(split))
    labels = split.labels[order]
    counts = np.bincount(labels)
    by_class = labels.argsort(kind="stable")
    ranks = np.empty(len(split))
    ranks[by_class] = np.arange(len(split)) - (counts.cumsum() - counts)[labels[by_class]]
    # Each class's images are spread evenly from 0 to 1, so the lowest of all come from each in proportion.
    places = np.where(ranks < counts[labels] - 1, (ranks + 0.5) / counts[labels], np.inf)
    held = np.zeros(len(split), bool)
    held[places.argsort(kind="stable")[: min(max(round(share * len(split)), 1), at_most)]] = True
    held &= np.isfinite(places)
    rest, out = (Split(split.images[rows], split.labels[rows]) for rows in (order[~held], order[held]))
    return rest, out
