"""The data of digits.onnx: real digits framed as a form's are, and made-up ones drawn with many pens.

python benchmarks/make_digit_set.py GLYPHS FONTS OUT.npz
"""

import random
import sys
from pathlib import Path

import numpy as np

import inkdigit
from inkdigit.classifying.classifier import MNIST_FILL, Framing
from inkdigit.classifying.framing import frame_ink, thickened
from inkdigit.classifying.preparing import prepare
from inkdigit.synthesis.hands import Hand
from inkdigit.synthesis.pens import Pen
from inkdigit.synthesis.stock import Stock

SIZE = (28, 28)
FROM_MNIST, MADE_UP = 30_000, 45_000
EVERY = {"swiss.npz": 1, "hwd1000.npz": 1, "bhmsds_digits.npz": 4}  # the last has few writers


def main() -> None:
    glyphs, fonts, out = map(Path, sys.argv[1:])
    mnist = inkdigit.load_mnist().train
    images, labels = [*mnist.images[:FROM_MNIST]], [*mnist.labels[:FROM_MNIST]]
    for name, step in EVERY.items():
        with np.load(glyphs / name) as data:
            images += [*prepare(data["x"][::step], Framing(SIZE), are_digits=True)]
            labels += [*data["y"][::step]]
    stock, rng = Stock.gather(mnist, [glyphs], [fonts]), random.Random(0)
    for index in range(MADE_UP):
        hand = Hand(stock, rng)
        drawn = Pen(rng, hand.is_solid).draw(hand, str(index % 10), 40)
        if drawn.labels.isdigit():  # not crossed out
            images.append(frame_ink(thickened(drawn.ink / drawn.ink.max()), SIZE, MNIST_FILL))
            labels.append(index % 10)
    x, y, is_held_out = np.array(images), np.array(labels), np.arange(len(labels)) % 41 == 0
    np.savez(out, x_train=x[~is_held_out], y_train=y[~is_held_out], x_test=x[is_held_out], y_test=y[is_held_out])


if __name__ == "__main__":
    main()
