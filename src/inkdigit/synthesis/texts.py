"""What made-up lines say."""

import random
import string
from pathlib import Path

from inkdigit.reading.contract import DIGITS

# Without a word around them, these cannot be told from digits.
LOOK_ALIKES = set("OoDQIlijJSsZzgqbBGCcULtyοιθδζσξρ")  # noqa: RUF001
WORDS = Path(__file__).with_name("words.txt").read_text(encoding="utf-8").split()  # as forms have them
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
    if len(text) > 1 and rng.random() < (0.6 if len(text) < 4 else 0.35):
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


def prose(rng: random.Random) -> str:
    """A few real words, often with a number among them. Here the company tells "of" from 01, and "all 5" from 115."""
    words = [rng.choice((x, x, x, x.capitalize())) for x in rng.choices(WORDS, k=rng.randint(2, 3))]
    if set("".join(words)) <= LOOK_ALIKES:
        words.append("and")
    if rng.random() < 0.7:
        short = digits(rng, rng.choice((1, 1, 2, 2, 3)))
        kinds = (short, short, short, number(rng)[:5], f"{short}-{rng.choice('ABEFHKM')}", f"/{short}")
        words.insert(rng.randint(0, len(words)), rng.choice(kinds))
    text = " ".join(part + rng.choices(("", ",", ".", ":"), (14, 1, 1, 1))[0] for part in words)
    return text.upper() if rng.random() < 0.08 else text


def is_greek(text: str) -> bool:
    return any(character.isalpha() and not character.isascii() for character in text)


def lone_letter(rng: random.Random, handwritten: list[str]) -> str:
    # Sets hold far fewer hands for Greek than fonts do for Latin, so Greek needs more than its share.
    greek = [letter for letter in handwritten if is_greek(letter)]
    choices = rng.choice((greek, greek, handwritten, handwritten, string.ascii_letters))
    return rng.choice([letter for letter in choices if letter not in LOOK_ALIKES])


def with_signs(rng: random.Random) -> str:
    """A date, a time, a fraction, a price or a sum."""
    forms = (
        "{}/{}",
        "{}/{}",
        "/{}",
        "/{}",
        "{}/{}/{}",
        "{}:{}",
        "${}",
        "€{}",
        "£{}",
        "{}%",
        "({})",
        "{}+{}",
        "+{}",
        "{}°",
    )
    return rng.choice(forms).format(*(digits(rng, rng.randint(1, 2)) for _ in range(3)))


def phrase(rng: random.Random, letters: list[str]) -> str:
    if rng.random() < 0.045:
        return prose(rng)
    kind = rng.random()
    if kind < 0.71:
        return number(rng)
    if kind < 0.78:
        short = (number(rng)[:4].rstrip(".,-=") or "0" for _ in range(rng.randint(2, 3)))
        return rng.choice((" ", " ", " ", " ", ", ")).join(short)
    if kind < 0.875:
        return " ".join(lone_letter(rng, letters) for _ in range(rng.choice((1, 1, 1, 2, 3))))
    if kind < 0.91:
        return word(rng)
    if kind < 0.96:
        return with_signs(rng)
    return rng.choice(("{0} {1}", "{0} {1}", "{1} {0}", "{0} - {1}", "{0} {0}")).format(word(rng), number(rng))
