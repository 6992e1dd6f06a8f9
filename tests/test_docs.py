"""The manual's Python snippets and its quick commands run as they are written."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

import inkdigit
from inkdigit.forms.description import load_form

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "README.zh.md", *sorted((ROOT / "docs").glob("*.md"))]
QUICK = re.compile(r"inkdigit (read examples|recipes|evaluate runs/standard|predict runs/standard|data --sheet)")
AMOUNT = r"1\.250 (ok|unsure) (0\.[5-9]\d*|1\.0)\n"
# All that each page's Python snippets print, as a regular expression. Scores vary a little between machines.
PRINTS = {
    "README": AMOUNT,
    "README.zh": AMOUNT,
    "comparing": r"rate=0\.5 leads with (88|89|90)\.\d\d% on validation .*\. It is ahead of rate=0\.05 by more .*\n",
    "data": r"0\.9[6-9]\d*\n\[.*predicted='0'.*predicted='[01]'.*predicted='0'.*\]\n",
    "forms": r"6 sheets read, \d of 36 fields to check, 0 pages failed\. No sheet has the id 20281465\.\n"
    r"1 \w+ \{'id': '00471256', 'q1': '1', 'q2': '7\.5', 'q3': '7\.5', 'q4': '3', 'q5': ''\}\n([2-6] \w+ \{.*\}\n){5}",
    "own-code": r"0\.[5-8]\d*\n",
    "reading": r"20481 \w+ [\d.]+ Box\(.*\n(.*\n){5}examples.amount\.jpg 1 1\.250\nexamples.drawing\.png 1 7\n(.*\n)+",
    "runs": r"runs.softmax 0\.8[5-9]\d* [\d.]+\n\(0\.8\d+, 0\.8\d+\)\n7\n",
    "serving": r"1\.250\n",
    "sheets": r"2 pages read, (\d) of 7 numbers to check, 0 pages failed\. \1 \[\]\n",
    "tables": r"\['', '', '', ''\]\n\['', '42\.5', '8', '3\.50'\]\n(\[.*\]\n){4}"
    r"1 page read, 1 table, \d of 24 cells to check, 0 pages failed\.\n",
    "web": r"7 ok\n",
}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.fixture
def in_a_clone(in_empty_folder, fast_run):
    shutil.copytree(ROOT / "examples", "examples")
    shutil.copytree(fast_run.path, "runs/standard")


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.stem)
def test_python_snippets_print_what_the_page_is_about(page, in_a_clone, server, capsys):
    for snippet in blocks(page, "python"):
        exec(snippet.replace("http://127.0.0.1:8000", server), {})
    output = capsys.readouterr().out
    assert re.fullmatch(PRINTS[page.stem], output), output


def test_quick_commands_succeed(in_a_clone, cli):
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


def test_the_chinese_tutorial_runs_from_start_to_end(in_a_clone, cli):
    """On fewer images and steps. Its reading commands are among the quick ones."""
    few = inkdigit.load_mnist().test[:600]
    np.savez("few.npz", x=few.images, y=few.labels)
    shorter = {"train": " --data few.npz --set steps=30", "compare": " --data few.npz --set steps=2 --seeds 1"}
    lines, outputs = "".join(blocks(ROOT / "README.zh.md", "sh")).splitlines(), {}
    for line in (line for line in lines if not line.startswith(("pip ", "inkdigit read "))):
        command = line.split()[1]
        result = cli(*shlex.split(line.partition(">")[0] + shorter.get(command, ""))[1:])
        assert result.returncode == 0, result.stderr
        outputs[command] = result.stdout
    assert "Confusion matrix" in outputs["evaluate"]
    assert "drawing.png: 7 (" in outputs["predict"]
    assert "class Net(nn.Module)" in outputs["recipes"]
    assert Path("runs/softmax-long/report.html").is_file()
    assert len(list(Path("architectures/runs").iterdir())) == 5


def test_the_api_reference_is_current():
    made = runpy.run_path(str(ROOT / "docs/make_api.py"))["reference"]()
    assert made == (ROOT / "docs/api.md").read_text(encoding="utf-8"), "Run: python docs/make_api.py"


def test_the_manuals_forms_load(in_a_clone):
    Path("class.csv").write_text("Name,ID\nAda,00471256\n")
    for name in ("reference.png", "back.png"):
        shutil.copy("examples/form/reference.png", name)
    forms = []
    for text in blocks(ROOT / "docs/forms.md", "toml"):
        Path("form.toml").write_text(text, encoding="utf-8")
        forms.append(load_form("form.toml"))
    assert [(len(x.fields), len(x.sums)) for x in forms] == [(2, 0), (1, 0), (3, 1), (40, 4), (1, 0), (2, 0)]


def test_the_example_form_reads_as_the_manual_says(in_a_clone):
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
