"""The manual's Python snippets and its quick commands run as they are written."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import inkdigit
from inkdigit.forms.description import load_form

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
QUICK = re.compile(r"inkdigit (read examples|recipes|evaluate runs/standard|predict runs/standard|data --sheet)")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.fixture(autouse=True)
def in_a_clone(in_empty_folder, fast_run):
    shutil.copytree(ROOT / "examples", "examples")
    shutil.copytree(fast_run.path, "runs/standard")


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.stem)
def test_python_snippets_run_and_print(page, server, capsys):
    for snippet in blocks(page, "python"):
        exec(snippet.replace("http://127.0.0.1:8000", server), {})
    assert capsys.readouterr().out


def test_quick_commands_succeed(cli):
    lines = {
        line.partition("  #")[0].strip()
        for page in PAGES
        for block in blocks(page, "sh")
        for line in block.splitlines()
    }
    commands = sorted(line for line in lines if QUICK.match(line) and not re.search("[<>]|--model", line))
    assert len(commands) > 10
    repeatable = (
        f"{command} --overwrite" if " read " in command and "--out" in command else command for command in commands
    )
    assert [command for command in repeatable if cli(*shlex.split(command)[1:]).returncode] == []


def test_the_manuals_forms_load():
    Path("class.csv").write_text("Name,ID\nAda,00471256\n")
    for name in ("reference.png", "back.png"):
        shutil.copy("examples/form/reference.png", name)
    forms = []
    for text in blocks(ROOT / "docs/forms.md", "toml"):
        Path("form.toml").write_text(text, encoding="utf-8")
        forms.append(load_form("form.toml"))
    assert [(len(x.fields), len(x.sums)) for x in forms] == [(2, 0), (1, 0), (3, 1), (40, 4), (1, 0), (2, 0)]


def test_the_example_form_reads_as_the_manual_says():
    sheets = inkdigit.read_stack("examples/form/sheets.pdf", form="examples/form/form.toml").sheets
    assert [value.text for value in sheets[0].values.values()] == ["00471256", "1", "7.5", "7.5", "3", ""]
    assert (sheets[2].values["q4"].reason, sheets[4].values["id"].status) == ("outside 0 to 10", "unsure")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
