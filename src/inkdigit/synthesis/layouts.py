"""The kinds of paper that numbers come on: a scrap with one number, a page of notes, a table and a form."""

import math
import random
from itertools import pairwise

import numpy as np

from inkdigit.reading.contract import STACKED
from inkdigit.reading.regions import Sides
from inkdigit.synthesis import texts
from inkdigit.synthesis.canvas import Canvas, Cell
from inkdigit.synthesis.hands import Hand
from inkdigit.synthesis.pens import Pen
from inkdigit.synthesis.stock import Stock
from inkdigit.synthesis.writing import DASH, REAL_NUMBER, REAL_WORDS, SCRIBBLE, WIDE, Piece, Run, Writing, box_around

FEWEST_IN_A_COMB, WIDEST_COMB = 4, 1.9  # cells, and their width in heights. Others look like a table


class Author:
    """One person with a pen, or at times a keyboard, and the printer of their paper."""

    def __init__(self, stock: Stock, rng: random.Random, size: float) -> None:
        self.stock, self.rng, self.size = stock, rng, size
        self.pen, self.font = Pen(Hand(stock, rng), rng), rng.choice(stock.print_fonts)
        self.types = rng.random() < 0.06
        self._copies_real = rng.choice((0, 0, 0.3, 0.9)) if stock.numbers and not self.types else 0

    def write(self, text: str, size: float | None = None, pitch: float | None = None) -> Writing:
        size = size or self.size
        if self.types and text.isprintable():
            return self.font.set(text, size, self.rng, pitch)
        wobble = 0.008 if pitch else self.rng.choice((0.03, 0.12)) if len(text) == 1 else 0.03
        return self.pen.draw(text, size, self.rng.gauss(0, wobble), pitch)

    def number(self, kind: texts.Kind | None = None) -> str:
        if self.rng.random() < self._copies_real:
            return REAL_NUMBER
        return texts.closed((kind or texts.kind_of_number(self.rng))(self.rng), self.rng)

    def words(self) -> str:
        return REAL_WORDS if self.stock.lines and self.rng.random() < 0.55 else texts.words(self.rng)

    def phrase(self) -> str:
        kind, rng = self.rng.random(), self.rng
        if kind < 0.76:
            return self.number()
        if kind < 0.82:
            return " ".join(
                rng.sample((self.number(texts.short), self.number(rng.choice((texts.long, texts.decimal)))), 2)
            )
        if kind < 0.88:
            return texts.lone_letter(rng, self.stock.letters)
        if kind < 0.9:
            return texts.no_number(rng)
        return self.words() if kind < 0.95 else " ".join(rng.sample((self.words(), self.number()), 2))

    def printed(self, text: str, size: float) -> Writing:
        return self.font.set(text, size, self.rng)


def scrap(author: Author) -> Canvas:
    """One phrase, cut out tightly or loosely, with whatever a crop from a page has around it."""
    rng, size = author.rng, author.size
    kind = rng.random()
    is_dotted = kind > 0.89
    if kind < 0.06:  # digits that stand evenly, well apart
        writing = author.write(texts.digits(rng, rng.randint(2, 8)), pitch=rng.uniform(0.8, 1.7))
    elif kind < 0.14:
        kinds = texts.printed_prose, texts.printed_list, texts.with_signs, texts.kind_of_number(rng)
        writing = author.printed(rng.choice(kinds)(rng), size)
    elif kind < 0.16:  # strokes that could pass for ruling
        writing = author.write("1" * rng.choice((1, 1, 1, 2, 3)))
    elif is_dotted:  # a point may fall among the dots of the line
        writing = author.write(rng.choice((texts.decimal, texts.decimal, texts.short))(rng).replace(",", "."))
    elif kind > 0.84:
        writing = author.write(texts.decimal(rng).replace(".", ","))
    elif kind > 0.8:
        writing = author.write(texts.parted(rng))
    else:
        writing = author.write(texts.single(rng) if kind < 0.31 else author.phrase())
    left, top, right, bottom = writing.box
    reach = rng.choice((0.02, 0.1, 0.25, 0.5, 1, 1.6))
    x, y, after, below = (size * rng.uniform(-0.04, reach * wider) for wider in (1.5, 1, 1.5, 1))
    canvas = Canvas(max(round(x + right - left + after), 6), max(round(y + bottom - top + below), 6), size, rng)
    runs = canvas.write(writing, x, y)
    canvas.cells.append(Cell((0, 0, canvas.width, canvas.height), runs))
    canvas.is_typed = True
    if is_dotted:
        points = [piece.box for run in runs for piece in run.pieces if piece.label == "."]
        foot = y + bottom - top - size * rng.uniform(0, 0.15)
        canvas.dotted(0, canvas.width, points[0][1] if points and abs(points[0][1] - foot) < 0.2 * size else foot)
    else:
        _scrap_ruling(canvas, (x, y, x + right - left, y + bottom - top), rng)
    if reach > 0.05 and rng.random() < 0.2:  # the edge of the writing above or below
        other = author.write(author.phrase())
        height, showing = other.box[3] - other.box[1], size * rng.uniform(0.05, 0.35)
        level = min(showing, y) - height if rng.random() < 0.5 else max(canvas.height - showing, y + bottom - top)
        canvas.paste(other, x + rng.gauss(0, size), level)
    return canvas


def _scrap_ruling(canvas: Canvas, box: Sides, rng: random.Random) -> None:
    (left, top, right, bottom), size, kind = box, canvas.size, rng.random()
    width, height, lean = canvas.width, canvas.height, rng.gauss(0, 0.015)
    if kind < 0.25:
        for y in (bottom + size * rng.uniform(-0.25, 0.3), top - size * rng.uniform(-0.1, 0.4))[
            : rng.choice((1, 1, 2))
        ]:
            canvas.line((0, y), (width, y + lean * width), canvas.rule_shade, canvas.rule_width)
    elif kind < 0.33:
        canvas.dotted(0, width, bottom + size * rng.uniform(-0.25, 0.2))
    elif kind < 0.43:
        _squares(canvas, rng)
    if min(top, height - bottom) > 0.15 * size and rng.random() < 0.35:  # the walls of its cell, or a margin
        walls = rng.uniform(0, 0.2 * size), width - rng.uniform(0, 0.2 * size), left - rng.uniform(0.1, 1) * size
        for x in (*walls, right + rng.uniform(0.1, 1) * size):
            if rng.random() < 0.45 and not left - 0.08 * size < x < right + 0.08 * size:
                canvas.rule((x, -2), (x + lean * height, height + 2), rng.choice((1, 1, 2)))
        for y in (rng.uniform(0, 0.2 * size), height - rng.uniform(0, 0.2 * size)):
            if rng.random() < 0.45:
                canvas.rule((-2, y), (width + 2, y - lean * width))


def _squares(canvas: Canvas, rng: random.Random) -> None:
    pitch, shade = max(canvas.size * rng.uniform(0.6, 1.5), 4), rng.uniform(0.15, 0.6)
    for x in np.arange(rng.uniform(0, pitch), canvas.width, pitch):
        canvas.line((x, 0), (x, canvas.height), shade)
    for y in np.arange(rng.uniform(0, pitch), canvas.height, pitch):
        canvas.line((0, y), (canvas.width, y), shade)


def notes(author: Author, width: int, height: int) -> Canvas:
    """Rows of numbers and words, written or printed, on plain, lined or squared paper."""
    rng, size = author.rng, author.size
    canvas, kind = Canvas(width, height, size, rng), rng.random()
    pitch, filled = size * rng.choice((1.2, 1.5, 2, 3)) * rng.uniform(1, 1.25), rng.choice((0.3, 0.7, 1, 1))
    is_lined, spacing = rng.random() < 0.3, rng.uniform(1.7, 3.2)
    if not is_lined and rng.random() < 0.2:
        _squares(canvas, rng)
    for y in np.arange(rng.uniform(-0.5 * size, pitch), height, pitch).tolist():
        if is_lined:
            canvas.line((0, y + 1.02 * size), (width, y + 1.02 * size), canvas.rule_shade, canvas.rule_width)
        x = rng.uniform(-size, width / 3)
        while x < width:
            if kind < 0.25:
                writing = author.printed(texts.printed_prose(rng), size)
            else:
                text = texts.single(rng) if kind < 0.38 else author.words() if kind < 0.48 else author.phrase()
                writing = author.write(text, size * math.exp(rng.gauss(0, 0.08)))
            left, top, right, bottom = writing.box
            if rng.random() < filled:
                canvas.write(writing, x, y + (size - bottom + top) / 2 + rng.gauss(0, 0.08 * size), is_form=kind < 0.25)
            apart = spacing * rng.uniform(0.85, 1.15) if 0.25 < kind < 0.38 else rng.uniform(1, 3) + author.pen.hand.gap
            x += right - left + size * (rng.uniform(0.4, 1) if 0.38 < kind < 0.48 else apart)
    return canvas


def table(author: Author, width: int, height: int) -> Canvas:
    """Part of a table, printed or ruled by hand. Its rows may be far higher than the writing, or too low for it."""
    rng, size = author.rng, author.size
    canvas = Canvas(width, height, size, rng)
    canvas.is_typed = author.types
    pitch = size * rng.choices((rng.uniform(0.9, 1.4), rng.uniform(1.3, 2.2), rng.uniform(2, 4.5)), (28, 50, 22))[0]
    ys = np.arange(rng.uniform(-pitch, 0.8 * size), height + pitch, pitch).tolist()
    ys = ys[:-1] if len(ys) > 2 and rng.random() < 0.3 else ys
    has_across, has_down = rng.random() < 0.9, rng.random() < 0.9
    xs, same_kind = [rng.uniform(-size, size)], rng.choice((texts.single, texts.short, None, None))
    heading = rng.choice((None, None, None, "plain", "dark"))
    while xs[-1] < width - size:
        kind = same_kind or texts.kind_of_number(rng)
        xs.append(_column(canvas, author, xs[-1], ys[bool(heading) :], kind, has_down))
    if heading:
        _heading(canvas, author, xs, ys[0], ys[1], heading == "dark")
    wobble = rng.choice((0, 0, 0, 0.1 * size))  # ruled by hand
    for y in ys if has_across else ys[:2]:
        canvas.rule(
            (xs[0], y + rng.gauss(0, wobble)), (xs[-1], y + rng.gauss(0, wobble)), rng.choices((1, 2), (9, 1))[0]
        )
    for x in xs if has_down else ():
        canvas.rule(
            (x + rng.gauss(0, wobble), ys[0]), (x + rng.gauss(0, wobble), ys[-1]), rng.choices((1, 2), (6, 1))[0]
        )
    if rng.random() < 0.07:
        _squares(canvas, rng)
    return canvas


def _column(canvas: Canvas, author: Author, left: float, ys: list[float], kind: texts.Kind, is_ruled: bool) -> float:
    """Fill it in, and return its right side."""
    rng, size, style = author.rng, author.size, author.rng.random()
    rows = list(pairwise(ys))
    if style < 0.16 and is_ruled and kind is not texts.single:
        count, pitch = rng.choice((2, 3, 3, 3, 4)), rng.uniform(0.9, 2.6)
        for top, bottom in rows:
            _comb(
                canvas, author, (left, top, left + count * pitch * size, bottom), count, is_boxed=True, is_alone=False
            )
        return left + count * pitch * size
    filled, small = (
        rng.choice((0.4, 0.8, 1, 1, 1)),
        min(size * rng.uniform(0.6, 1.1), 0.6 * (ys[-1] - ys[0]) / max(len(rows), 1)),
    )
    is_form = style > 0.88
    entries = [
        author.printed(kind(rng) if style > 0.94 else texts.word(rng), small)
        if is_form
        else author.write(author.words() if style > 0.82 else _entry(author, kind), size * math.exp(rng.gauss(0, 0.1)))
        for _ in rows
    ]
    widths = sorted(entry.box[2] - entry.box[0] for entry in entries) or [size]
    room = rng.choice((0.25, 0.5, 0.5, 1, 1, 1.5, 3.5, 6)) * rng.uniform(0.5, 1.5) + (0 if is_ruled else 1.3)
    has_leaders = not is_form and kind is not texts.signed and rng.random() < 0.07
    room += 2.5 * has_leaders
    right = left + max(widths[-1] + (room - 0.3) * size, widths[len(widths) // 2] + room * size, 1.05 * size)
    if rng.random() < 0.08 and rows:
        canvas.fill((left, ys[0], right, ys[-1]), rng.uniform(0.3, 1), canvas.tint)
    place = 0.9 if has_leaders else rng.choice((0.5, 0.5, rng.random())), rng.choice((0.5, rng.uniform(0.1, 1)))
    for (top, bottom), entry in zip(rows, entries, strict=True):
        box = left, top, right, bottom
        runs = _put(canvas, entry, box, place, rng, is_form) if is_form or rng.random() < filled else []
        canvas.cells.append(Cell(box, runs, is_form))
        if has_leaders and (runs or rng.random() < 0.5):  # lines that leave no room for anyone to add a digit
            start, upper, _, lower = runs[0].box if runs else (right, top, right, bottom)
            y, end = upper + (lower - upper) * rng.uniform(0.35, 0.75), start - size * rng.uniform(-0.05, 0.3)
            if end - left > size:
                canvas.line((left, y + rng.gauss(0, 0.1 * size)), (end, y), 0.9, max(round(0.07 * size), 1), canvas.ink)
    return right


def _entry(author: Author, kind: texts.Kind) -> str:
    chance, rng = author.rng.random(), author.rng
    if chance < 0.86:
        return author.number(kind)
    if chance < 0.92:
        return texts.no_number(rng)
    if chance < 0.955:
        return texts.lone_letter(rng, author.stock.letters) if chance < 0.935 else texts.word(rng)
    number = rng.choice((texts.single, texts.short))(rng)
    return rng.choice((f"{SCRIBBLE} {number}", f"{number} {SCRIBBLE}", f"{DASH}{number}", f"{number}{DASH}"))


def _put(
    canvas: Canvas, writing: Writing, box: Sides, place: tuple[float, float], rng: random.Random, is_form: bool = False
) -> list[Run]:
    """`place` is how far across and down its free room it stands. A hand misses that, and at times the box."""
    left, top, right, bottom = writing.box
    across, down = box[2] - box[0] - right + left, box[3] - box[1] - bottom + top
    slip = 0 if is_form else canvas.size * rng.choice((0.05, 0.08, 0.16))
    x = box[0] + across * min(max(place[0] + rng.gauss(0, 0.15) * bool(slip), 0.05), 0.95) + rng.gauss(0, slip)
    y = box[1] + down * min(max(place[1] + rng.gauss(0, 0.1) * bool(slip), 0.05), 0.95) + rng.gauss(0, slip)
    return canvas.write(writing, x, y, is_form)


def _heading(canvas: Canvas, author: Author, xs: list[float], top: float, bottom: float, is_dark: bool) -> None:
    rng = author.rng
    if is_dark:
        canvas.fill((xs[0], top, xs[-1], bottom), rng.uniform(0.7, 1), canvas.print)
    for left, right in pairwise(xs):
        text = rng.choice((texts.word, texts.word, texts.short))(rng)
        writing = author.printed(text, min(author.size * rng.uniform(0.6, 1), 0.55 * (bottom - top)))
        width, height = writing.box[2] - writing.box[0], writing.box[3] - writing.box[1]
        if width < right - left - 0.3 * height:
            runs = canvas.write(writing, (left + right - width) / 2, (top + bottom - height) / 2, True, is_dark)
            canvas.cells += [Cell((left, top, right, bottom), runs, True)] * (not is_dark)


def _comb(
    canvas: Canvas,
    author: Author,
    box: Sides,
    count: int,
    is_boxed: bool,
    is_alone: bool = True,
    has_walls: bool = True,
) -> None:
    """One digit in each cell, between full walls or short ticks. Some people pay no heed to them."""
    rng, (left, top, right, bottom), size = author.rng, box, author.size
    pitch, is_striped = (right - left) / count, rng.random() < 0.1
    foot = top if is_boxed else bottom - size * rng.uniform(0.25, 0.7)
    for index in range(0, count + 1, 1 if has_walls else count):
        wall = (left + index * pitch, foot), (left + index * pitch, bottom)
        canvas.line(*wall, canvas.rule_shade, canvas.rule_width)
        canvas.rules += [wall] * is_boxed
        if is_striped and index % 2 and index < count:
            canvas.fill((left + index * pitch, top, left + (index + 1) * pitch, bottom), 0.7, canvas.tint)
    chance, runs = rng.random(), []
    if chance < 0.1:
        runs = _put(
            canvas, author.write(texts.digits(rng, rng.randint(1, count))), box, (rng.random(), rng.random()), rng
        )
    elif chance < 0.94:
        text = texts.in_cells(rng, count)
        writing = author.write(text, pitch=pitch / size)
        if writing.runs:
            first = next(index for index, character in enumerate(text) if character != WIDE)
            start = writing.runs[0].pieces[0].box
            x = left + (first + 0.5 + rng.gauss(0, 0.05)) * pitch - (start[2] - start[0]) / 2
            free = bottom - top - writing.box[3] + writing.box[1]
            runs = canvas.write(writing, x, top + free * rng.uniform(0.25, 0.95) + rng.gauss(0, 0.06 * size))
            if pitch > WIDEST_COMB * size or (is_boxed and has_walls and (count < FEWEST_IN_A_COMB or not is_alone)):
                canvas.runs[-1:] = [Run([piece]) for piece in runs[0].pieces]  # only a form can say that they are one
            if WIDE in text[first:]:  # an empty cell parts two numbers
                gap, pieces = text.index(WIDE), runs[0].pieces
                middle = left + (gap + 0.5) * pitch
                parts = [x for x in pieces if x.box[2] < middle], [x for x in pieces if x.box[2] >= middle]
                runs = [Run(part) for part in parts if part]
    canvas.cells.append(Cell(box, runs))


def form(author: Author, width: int, height: int) -> Canvas:
    """Printed labels, each with its answer in a comb, in a box or on a line."""
    rng, size = author.rng, author.size
    canvas = Canvas(width, height, size, rng)
    canvas.is_typed = author.types
    small, y = size * rng.uniform(0.45, 1.05), rng.uniform(-0.3, 1) * size
    while y < height - size:
        x, tall = rng.uniform(-2, 1) * size, size * rng.choice((1.25, 1.5, 1.8, 2.2, 3.2)) * rng.uniform(0.9, 1.15)
        while x < width - 2 * size:
            if rng.random() < 0.5:
                label = author.printed(texts.words(rng), small)
                canvas.write(label, x, y + rng.uniform(0.5, 1) * (tall - small), is_form=True)
                x += label.box[2] - label.box[0] + size * rng.uniform(0.3, 1)
            x = _field(canvas, author, x, y, y + tall, small) + size * rng.uniform(0.6, 2)
        y += tall + size * rng.uniform(0.3, 1.5)
    return canvas


def marks(author: Author, width: int, height: int) -> Canvas:
    """Boxes that may have the full mark, a unit or a dotted line printed in them. Many are left blank."""
    rng, size = author.rng, author.size
    canvas = Canvas(width, height, size, rng)
    canvas.is_typed = author.types
    tall, small, gap = size * rng.uniform(1.3, 2.6), size * rng.uniform(0.55, 1.1), rng.choice(("", WIDE, 2 * WIDE))
    style = rng.random()
    left, right = (
        rng.uniform(0, size),
        min(width - rng.uniform(0, size), size * rng.uniform(7 - 4 * style, 12 - 6 * style)),
    )
    for top in np.arange(rng.uniform(0, 0.5 * size), height - tall, tall).tolist():
        note, x, bottom, runs = author.printed(_note(rng, gap), small), right, top + tall, []
        if style < 0.5:
            x -= note.box[2] - note.box[0] + size * rng.uniform(0.2, 1)
            runs = canvas.write(note, x, top + rng.uniform(0.4, 0.8) * (tall - small), is_form=True)
        writing = author.write(
            rng.choice((texts.single, texts.short, texts.decimal, texts.decimal, texts.mixed_fraction))(rng)
        )
        if rng.random() < 0.6 and writing.box[2] - writing.box[0] < x - left - 0.5 * size:
            runs += _put(canvas, writing, (left, top, x - 0.2 * size, bottom), (rng.choice((0.5, 1)), 0.5), rng)
        if style > 0.75:
            foot = runs[0].box[3] if runs else (top + bottom + size) / 2
            canvas.dotted(left + 0.2 * size, right - 0.2 * size, foot - size * rng.uniform(0, 0.15))
        for start, end in pairwise([(left, bottom), (right, bottom), (right, top), (left, top), (left, bottom)]):
            canvas.rule(start, end)
        canvas.cells.append(Cell((left, top, right, bottom), runs))
    return canvas


def _note(rng: random.Random, gap: str) -> str:
    full = rng.choice(("10", "20", "100", texts.short(rng), texts.short(rng)))
    return f"/{gap}{full}" if rng.random() < 0.7 else rng.choice((rng.choice(texts.UNITS), "%", "€", f"({full})"))


def _field(canvas: Canvas, author: Author, left: float, top: float, bottom: float, small: float) -> float:
    """Draw it, fill it in, and return its right side."""
    rng, size, style = author.rng, author.size, author.rng.random()
    if style < 0.42:
        count = rng.choice((2, 3, 3, 4, 4, 5, 6, 7, 8))
        right, is_boxed = left + count * size * rng.uniform(0.85, 1.9 if count > 4 else 2.6), style < 0.32
        _comb(canvas, author, (left, top, right, bottom), count, is_boxed, has_walls=style > 0.06)
        for y in (bottom, top)[: 1 + is_boxed]:
            canvas.rule((left, y), (right, y))
        return right
    if style < 0.54:
        return _divided(canvas, author, left, top, bottom)
    chance = rng.random()
    text = _entry(author, texts.kind_of_number(rng)) if chance < 0.86 else author.phrase()
    writing = author.write(
        rng.choice(("{} {}", "{} ({})")).format(texts.short(rng), author.words()) if chance > 0.91 else text
    )
    right = left + writing.box[2] - writing.box[0] + size * rng.uniform(0.4, rng.choice((1.5, 4, 9)))
    room, runs = [left, top, right, bottom], []
    if (extra := rng.random()) < 0.25:  # print in the box, after the answer
        note = author.printed(_note(rng, rng.choice(("", WIDE))), small)
        runs += canvas.write(
            note, right + 0.5 * size, top + rng.uniform(0.4, 0.9) * (bottom - top - small), is_form=True
        )
        right += note.box[2] - note.box[0] + size * rng.uniform(0.6, 1)
    elif extra < 0.5 and bottom - top > 1.1 * size + 0.9 * small:  # or above it
        note = author.printed(rng.choice((texts.word, texts.word, texts.short))(rng), 0.7 * small)
        right = max(right, left + note.box[2] - note.box[0] + 0.4 * size)
        runs += canvas.write(note, left + 0.2 * size, top + 0.2 * small, is_form=True)
        room[1] += 0.9 * small
    is_on_line = style > 0.72
    if is_on_line and style > 0.82:
        canvas.dotted(left - 0.2 * size, right, bottom - size * rng.uniform(0, 0.3))
    else:
        corners = [(left, bottom), (right, bottom), (right, top), (left, top), (left, bottom)]
        for start, end in pairwise(corners[: 2 if is_on_line else 5]):
            canvas.rule(start, end)
    if bottom - top > 2.5 * size and not runs and rng.random() < 0.15:
        runs += _stacked(canvas, author, (left, top, right, bottom))
    elif rng.random() < 0.85:
        place = rng.random(), 0.95 if is_on_line else rng.uniform(0.2, 0.9)
        runs += _put(canvas, writing, (room[0], room[1], room[2], room[3]), place, rng)
    canvas.cells.append(Cell((left, top, right, bottom), runs))
    return right


def _divided(canvas: Canvas, author: Author, left: float, top: float, bottom: float) -> float:
    """A box with a line between euros and cents, which parts two numbers. Returns its right side."""
    rng, runs, xs = author.rng, [], [left]
    for count in (rng.randint(1, 4), 2):
        writing = author.write(texts.digits(rng, count))
        xs.append(xs[-1] + writing.box[2] - writing.box[0] + author.size * rng.uniform(0.4, 1.6))
        runs += _put(canvas, writing, (xs[-2], top, xs[-1], bottom), (rng.random(), 0.5), rng)
    for start, end in [*(((x, top), (x, bottom)) for x in xs), *(((left, y), (xs[-1], y)) for y in (top, bottom))]:
        canvas.rule(start, end)
    canvas.cells.append(Cell((left, top, xs[-1], bottom), runs))
    return xs[-1]


def _stacked(canvas: Canvas, author: Author, box: Sides) -> list[Run]:
    """Two numbers in one box, one above the other."""
    rng = author.rng
    runs = [
        x for level in (0, 1) for x in _put(canvas, author.write(texts.short(rng)), box, (rng.random(), level), rng)
    ]
    return [Run([Piece(STACKED, box_around([piece for run in runs for piece in run.pieces]))])]
