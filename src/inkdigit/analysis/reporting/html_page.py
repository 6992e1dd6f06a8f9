"""Write sections as report.html, with their figures and tables as files beside it."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import jinja2
from matplotlib.figure import Figure

from inkdigit.errors import explaining_os_errors
from inkdigit.files import retry_while_held, write_whole
from inkdigit.formatting import csv_text, html_table
from inkdigit.machine import quoted
from inkdigit.notebooks import figure_tags
from inkdigit.plotting.style import WIDTH, figure_bytes
from inkdigit.training.runs import RunRecord

Rows = Sequence[Sequence[object]]
PAGE, FIGURES, TABLES = "report.html", "figures", "tables"
# All that any release writes. Those that a rerun does not write again are deleted, and a user's own files stay.
OWN_FILES = re.compile(
    r"(standings|variants|seeds|effects|interaction-\d+|curves|errors|((training|validation)-)?(loss|accuracy|error)"
    r"|functions|derivatives|layers|gradients|saturation|dead-units|means|settings|network|confusion|mistakes"
    r"|calibration|filters|feature-maps)\.(png|svg|csv)"
)


@dataclass(frozen=True)
class Section:
    """`table` holds plain values for `name`.csv, and `shown` is a table on the page. Both have their headings first.

    Each figure is saved under its key. A new file's name must also be added to `OWN_FILES`.
    """

    name: str
    title: str
    caption: str
    figures: dict[str, Figure] = field(default_factory=dict)
    table: Rows | None = None
    shown: Rows | None = None


@dataclass(frozen=True)
class Page:
    """`record` is of the run whose machine it names. `advice` is about a missing font."""

    title: str
    finding: str
    sections: Sequence[Section]
    command: str
    record: RunRecord
    advice: str | None

    def write(self, folder: Path) -> Path:
        files, drawings = dict[str, bytes](), {}
        for section in self.sections:
            for name, figure in section.figures.items():
                files |= {f"{FIGURES}/{name}.{kind}": figure_bytes(figure, kind) for kind in ("png", "svg")}
                drawings[name] = _inline(files[f"{FIGURES}/{name}.svg"], name), 72 * figure.get_figwidth()
            if section.table:
                files[f"{TABLES}/{section.name}.csv"] = csv_text(section.table).encode("utf-8-sig")
        template = jinja2.Template(Path(__file__).with_name(PAGE).read_text(encoding="utf-8"), autoescape=True)
        text = template.render(
            **vars(self), drawings=drawings, panel=WIDTH, tensorboard=quoted("tensorboard", "--logdir", folder)
        )
        files[PAGE] = text.encode(errors="backslashreplace")
        for name, content in files.items():
            write_whole(folder / name, content, make_folder=True)
        with explaining_os_errors("Cannot delete"):
            for path in [*(folder / FIGURES).glob("*"), *(folder / TABLES).glob("*")]:
                if OWN_FILES.fullmatch(path.name) and path.relative_to(folder).as_posix() not in files:
                    retry_while_held(path.unlink)
        return folder / PAGE

    def for_notebook(self, folder: Path) -> str:
        """Once it is written to `folder`."""
        parts = [f"<p><b>{html.escape(self.finding)}</b></p>"]
        for section in self.sections:
            parts.append(f"<h4>{html.escape(section.title)}</h4><p>{html.escape(section.caption)}</p>")
            parts.append(figure_tags((x, (folder / FIGURES / f"{x}.png").read_bytes()) for x in section.figures))
            parts.append(html_table(section.shown) if section.shown else "")
        return "".join(parts)


def _inline(svg: bytes, prefix: str) -> str:
    """To stand in a page among others, where it needs no header, and IDs of its own."""
    text = svg.decode()
    return re.sub(
        r"<[^>]+>", lambda tag: re.sub(r'( id="|href="#|url\(#)', rf"\1{prefix}-", tag[0]), text[text.index("<svg") :]
    )
