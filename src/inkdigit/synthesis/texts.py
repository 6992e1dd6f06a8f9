"""What made-up writing says."""

import random
import string
from collections.abc import Callable
from pathlib import Path

from inkdigit.reading.contract import DIGITS
from inkdigit.synthesis.writing import (
    BLOB,
    CHECKBOX,
    CROSS,
    DASH,
    NARROW,
    RADIO,
    SCRIBBLE,
    SUPERSCRIPTS,
    SWEEP,
    TICK,
    WIDE,
)

# Without a word around them, these cannot be told from digits or from a filler cross.
LOOK_ALIKES = set("OoDQIlijJSsZzgqbBGCcUtyxXοιθδζσξρχ")  # noqa: RUF001
WORDS = Path(__file__).with_name("words.txt").read_text(encoding="utf-8").split()  # as forms have them
NUMBER_WORDS = "nil zero one two three four five six seven eight nine ten twenty fifty hundred none nul cero".split()  # noqa: SIM905
UNITS = "g g g kg mg m cm mm km ml L h s min V A k x pt th st".split()  # noqa: SIM905
ROMAN = "II III III IV V VI VII VIII IX XI XII ii iii iv".split()  # noqa: SIM905
COMMON_LETTERS = "eeeeetttaaaoooiiinnnsssrrrhhlldcumfpgwybvkxjqz"
NO_NUMBERS = [*2 * (DASH, "-", CROSS, TICK, SWEEP), CROSS, CROSS * 3, BLOB, SCRIBBLE, "=", "+", "--"]

Kind = Callable[[random.Random], str]


def digits(rng: random.Random, count: int) -> str:
    """Random digits, with the many ones, the runs of zeros and the repeats that real numbers have."""
    text = rng.choices(DIGITS, (11, 12, 10, 10, 10, 10, 10, 10, 10, 10), k=count)
    for index in range(1, count):
        if rng.random() < 0.07:
            text[index] = text[index - 1]
    if count > 1 and rng.random() < 0.06:
        zeros = rng.randint(1, min(count, 3))
        text[:zeros] = "0" * zeros
    if count > 1 and rng.random() < 0.15:
        zeros = rng.randint(1, min(count - 1, 4))
        text[-zeros:] = "0" * zeros
    return "".join(text)


def single(rng: random.Random) -> str:
    return digits(rng, 1)


def short(rng: random.Random) -> str:
    return digits(rng, rng.choice((1, 2, 2, 3, 3)))


def long(rng: random.Random) -> str:
    return digits(rng, rng.choice((3, 4, 4, 4, 5, 5, 6, 8)))


def decimal(rng: random.Random) -> str:
    whole = "0" if rng.random() < 0.12 else digits(rng, rng.choice((0, 1, 1, 1, 1, 2, 2, 3)))
    return whole + (rng.choice("...,,") if whole else ".") + digits(rng, rng.choice((1, 1, 2, 2, 3)))


def signed(rng: random.Random) -> str:
    return rng.choice("--+") + rng.choice(("", "", "", NARROW, WIDE)) + rng.choice((single, short, decimal))(rng)


def negative(rng: random.Random) -> str:
    return "-" + short(rng)


def amount(rng: random.Random) -> str:
    text = digits(rng, rng.choice((3, 4, 4, 5, 5, 5, 6, 7)))
    text = text[:-3] + rng.choice(("", ".", ".", ",", NARROW)) * (len(text) > 3) + text[-3:]
    return text + rng.choice(("", "", "", ".", "-", ".-", ",-", "=", ".=", "/-", DASH, "." + DASH, ".00"))


def mixed_fraction(rng: random.Random) -> str:
    whole = rng.choice(("", "1", "2", single(rng), single(rng), single(rng), single(rng), digits(rng, 2)))
    return whole + rng.choice("½½½½½½½½¼¾")


def parted(rng: random.Random) -> str:
    """A date, a time, a score or a range."""
    form = rng.choice(
        ("{0}/{1}", "{0}/{1}", "{0}/{1}/{2}", "{0}/{1}/{2}", "{0}:{3}", "{0}:{3}", "{0}-{1}-{2}", "{2}-{2}")
    )
    form = rng.choice((form, form, form, form.replace("/", "."), form.replace("-", f"{NARROW}-{NARROW}")))
    return form.format(*(digits(rng, rng.choice(x)) for x in ((1, 2), (1, 2, 2), (2, 2, 4), (2,))))


def with_signs(rng: random.Random) -> str:
    """A number beside something that is no part of it."""
    number = rng.choice((short, short, decimal))(rng)
    raised = "".join(rng.choices(SUPERSCRIPTS[1:], k=rng.randint(1, 2)))
    forms = [
        "${}",
        "€{}",
        "£{}",
        "-${}",
        "${}",
        "-£{}",
        "-€{}",
        "{}%",
        "{}%",
        "({})",
        "({})",
        "{})",
        "({}",
        "{}°",
        "{}€",
        "#{}",
        "={}",
    ]
    forms += ["{}" + rng.choice(UNITS)] * 5 + ["{}" + raised] * 3 + ["No.{}", "Q{}", "{}-" + rng.choice("ABBEK")]
    return rng.choice(forms).format(number).replace("#", "*")


KINDS: tuple[Kind, ...] = single, short, long, decimal, signed, amount, mixed_fraction, parted, with_signs
KIND_SHARES = 13, 21, 11, 17, 6, 12, 7, 5, 8


def kind_of_number(rng: random.Random) -> Kind:
    return rng.choices(KINDS, KIND_SHARES)[0]


def closed(text: str, rng: random.Random) -> str:
    """At times with a stop or a dash after it."""
    return text + rng.choice("....,-") if text[-1:].isdigit() and rng.random() < 0.07 else text


def word(rng: random.Random) -> str:
    kind = rng.random()
    text = (
        rng.choice(WORDS if kind < 0.65 else NUMBER_WORDS) if kind < 0.8 else "".join(rng.choices(COMMON_LETTERS, k=5))
    )
    text = rng.choice((text, text, text.capitalize(), text.upper()))
    return text + rng.choice("aemnr") * (set(text) <= LOOK_ALIKES and len(text) < 4)


def words(rng: random.Random) -> str:
    return " ".join(word(rng) for _ in range(rng.choice((1, 1, 2, 3)))) + rng.choice(("", "", "", ":", ".", ",", "?"))


def printed_list(rng: random.Random) -> str:
    kinds = rng.choice(((short,), (short, decimal), (short, signed), (short, negative)))
    return rng.choice((" ", " ", ", ", ", ", "  ")).join(rng.choice(kinds)(rng) for _ in range(rng.randint(2, 3)))


def printed_prose(rng: random.Random) -> str:
    """Here the company tells "of" from 01, "all 5" from 115, and a button from a 0."""
    kind = rng.random()
    if kind < 0.12:
        control = rng.choice((RADIO, RADIO, CHECKBOX))
        return " ".join(f"{control} {word(rng)} " for _ in range(rng.randint(1, 3)))
    if kind < 0.32:
        return printed_list(rng)
    parts = [word(rng) for _ in range(rng.randint(1, 4))]
    if kind < 0.7:
        number = (
            rng.choice((with_signs, kind_of_number(rng), kind_of_number(rng)))(rng)
            if rng.random() < 0.6
            else rng.choice(("", "", "/")) + short(rng)
        )
        parts.insert(rng.randint(0, len(parts)), number)
    elif kind < 0.76:
        parts.insert(rng.randint(0, len(parts)), rng.choice((rng.choice(ROMAN), "I", "a", "A", "No.")))
    elif kind < 0.8:
        parts += ["-", short(rng)]
    elif kind < 0.9:
        parts += [rng.choice(("1", single(rng))), rng.choice(("of", "to", "or", "von", "de")), short(rng)]
    return " ".join(part + rng.choices(("", ",", ".", ":"), (14, 1, 1, 1))[0] for part in parts)


def lone_letter(rng: random.Random, handwritten: list[str]) -> str:
    # Sets hold far fewer hands for Greek than fonts do for Latin, so Greek needs more than its share.
    greek = [letter for letter in handwritten if not letter.isascii()]
    choices = rng.choice((greek, handwritten, string.ascii_uppercase, string.ascii_letters))
    return rng.choice([letter for letter in choices if letter not in LOOK_ALIKES])


def no_number(rng: random.Random) -> str:
    """What stands in a box in place of a number."""
    return rng.choice(NO_NUMBERS)


def in_cells(rng: random.Random, count: int) -> str:
    """One character for each cell of a comb, with those before the number left blank or filled up."""
    if count > 3 and rng.random() < 0.25:  # or one in its midst
        return digits(rng, before := rng.randint(1, count - 2)) + WIDE + digits(rng, count - before - 1)
    unused = rng.choice((0, 0, rng.randint(0, count)))
    return rng.choice((CROSS, CROSS, BLOB, WIDE, "0")) * unused + digits(rng, count - unused)
