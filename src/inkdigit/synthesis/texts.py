"""What made-up lines say."""

import random
import string

from inkdigit.reading.contract import DIGITS

# Without a word around them, these cannot be told from digits.
LOOK_ALIKES = set("OoDQIlijJSsZzgqbBGCcULtyοιθδζσξρ")  # noqa: RUF001
COMMON_LETTERS = "eeeeetttaaaoooiiinnnsssrrrhhlldcumfpgwybvkxjqz"


def digits(rng: random.Random, count: int) -> str:
    """Random digits, with the many ones, the runs of zeros and the repeats that real numbers have."""
    text = rng.choices(DIGITS + "1", k=count)
    for index in range(1, count):
        if rng.random() < 0.08:
            text[index] = text[index - 1]
    if count > 1 and rng.random() < 0.2:
        zeros = rng.randint(1, min(count - 1, 4))
        text[-zeros:] = "0" * zeros
    return "".join(text)


def number(rng: random.Random) -> str:
    """A whole number, a decimal or an amount, at times with a sign or a flourish after it."""
    text = digits(rng, rng.choices((1, 2, 3, 4, 5, 6, 8), (26, 17, 14, 15, 15, 8, 5))[0])
    if len(text) > 1 and rng.random() < 0.35:
        cut = max(1, len(text) - rng.choice((1, 2, 3, 3)))
        text = text[:cut] + rng.choice("....,,,-" if len(text) > 3 else ".,") + text[cut:]
    if rng.random() < 0.08:
        text = rng.choice("-----.") + text
    if rng.random() < 0.16:
        text += rng.choice((".", ".", ".", "-", ".-", "=", ",", ",-"))
    return text


def word(rng: random.Random) -> str:
    text = "".join(rng.choices(COMMON_LETTERS, k=rng.randint(2, 7)))
    text = rng.choice((text, text, text.capitalize(), text.upper()))
    if set(text) <= LOOK_ALIKES:
        text += rng.choice("aemnr")
    return text + rng.choice(("", "", "", ":", ".", ","))


def lone_letter(rng: random.Random, handwritten: list[str]) -> str:
    # Sets hold far fewer hands for Greek than fonts do for Latin, so Greek needs more than its share.
    greek = [letter for letter in handwritten if not letter.isascii()]
    choices = rng.choice((greek, greek, handwritten, handwritten, string.ascii_letters + "+%&$"))
    return rng.choice([letter for letter in choices if letter not in LOOK_ALIKES])


def phrase(rng: random.Random, letters: list[str]) -> str:
    kind = rng.random()
    if kind < 0.76:
        return number(rng)
    if kind < 0.82:
        return " ".join(digits(rng, rng.randint(1, 3)) for _ in range(rng.randint(2, 3)))
    if kind < 0.915:
        return " ".join(lone_letter(rng, letters) for _ in range(rng.choice((1, 1, 1, 2, 3))))
    if kind < 0.965:
        return word(rng)
    if kind < 0.975:
        return "$" + number(rng)
    return f"{word(rng)} {number(rng)}" if rng.random() < 0.7 else f"{number(rng)} {word(rng)}"
