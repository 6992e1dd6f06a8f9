import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

import inkdigit

from writing import encoded, shadowed, written

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def scans():
    for name, text in {"a/x.png": "42", "b/x.png": "7.5", "b/数字 3.png": "36\n58"}.items():
        Path("scans", name).parent.mkdir(parents=True, exist_ok=True)
        written(text).save(Path("scans", name))
    return Path("scans")


def test_one_picture_prints_its_text_alone(cli, scans):
    assert cli("read", scans / "a/x.png").stdout == "42\n"


def test_jsonl_is_what_python_returns(cli, scans):
    expected = [json.loads(json.dumps(inkdigit.read(path).to_dict())) for path in inkdigit.find_pictures(scans)]
    assert [json.loads(line) for line in cli("read", scans, "--format", "jsonl").stdout.splitlines()] == expected
    assert [reading["text"] for reading in expected] == ["42", "7.5", "36\n58"]


def test_a_broken_file_is_named_and_the_rest_are_read(cli, scans):
    (scans / "a/broken.jpg").touch()
    result = cli("read", scans, "missing.png")
    assert result.returncode == 1
    assert [line.split(": ")[1] for line in result.stderr.splitlines()] == [str(scans / "a/broken.jpg"), "missing.png"]
    assert "x.png: 42" in result.stdout
    assert "  36\n  58" in result.stdout


def test_overlays_do_not_collide_and_are_not_read_again(cli, scans):
    outputs = [cli("read", scans, "--overlay", scans / "checked").stdout for _ in range(2)]
    assert outputs[0] == outputs[1]
    overlays = sorted((scans / "checked").rglob("*.png"))
    assert [path.parent.name for path in overlays] == ["a", "b", "b"]
    with Image.open(overlays[0]) as overlay:
        assert np.ptp(np.asarray(overlay), axis=2).max() > 100  # colour on a gray picture


@pytest.mark.parametrize("options", ["", "--out results.csv", "--form form/form.toml"])
def test_seen_saves_what_the_recogniser_got_for_each_page(cli, exam, fill, options):
    exam.save(Path("form"))
    fill(exam, q1="7").save("stack.tif", save_all=True, append_images=[fill(exam, id="00472356", q1="4", q2="35")])
    assert cli("read", "stack.tif", "--overlay", "checked", "--seen", *options.split()).returncode == 0
    names = [f"stack.tif{page}.{kind}.png" for page in ("", ".page2") for kind in ("overlay", "seen")]
    assert sorted(path.name for path in Path("checked").iterdir()) == sorted(names)
    first, second = (np.asarray(Image.open(Path("checked", name))).max(2) < 40 for name in names[1::2])
    assert 0 < first.sum() < second.sum()  # ink is black


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("empty", "no pictures"),
        ("scans --seen", "goes with --overlay"),
        ("scans --pattern d{8}", "pattern"),
        ("scans --model empty", "not a finished reader"),
        ("scans --overlay scans/a/x.png", "x.png"),
    ],
)
def test_bad_options_are_refused_before_any_reading(refusal, scans, arguments, message):
    Path("empty").mkdir()
    assert message in refusal("read", *arguments.split())


def test_the_core_install_reads_standard_input_and_prints_any_name_on_any_console(scans):
    script = (
        "import sys; from inkdigit.errors import EXTRAS as x;"
        "sys.modules.update(dict.fromkeys(set(' '.join(x.values()).split()) - {'pydantic'}));"
    )
    command = [sys.executable, "-c", script + "from inkdigit.cli import main; main()", "read", "-", str(scans / "b")]
    result = subprocess.run(
        command, input=encoded(written("305")), capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert result.stdout.decode().startswith("-: 305")
    assert "数字 3.png" in result.stdout.decode()


def test_an_overlay_that_cannot_be_written_costs_no_reading(cli, scans):
    Path("out/a/x.png.overlay.png").mkdir(parents=True)
    result = cli("read", scans, "--overlay", "out")
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1)
    assert "7.5" in result.stdout


def test_the_examples_read_as_the_readme_says():
    readings = inkdigit.read_pages(*inkdigit.find_pictures(EXAMPLES / "[adn]*.*"))
    assert {Path(reading.file).name: reading.text for reading in readings} == {
        "amount.jpg": "1.250",
        "drawing.png": "7",
        "notebook.jpg": "20481 7.5\n13706 9\n58329 -3",
    }
    (table,) = inkdigit.read(EXAMPLES / "table.jpg", tables=True).tables
    assert [[cell.text for cell in row] for row in table.cells[1:3]] == [
        ["", "42.5", "8", "3.50"],
        ["", "37.0", "", "2.75"],
    ]


def test_predict_frames_own_pictures_as_mnist_does(cli, fast_run):
    ImageOps.expand(shadowed(written("3", margin=300)), 50, 30).save("photo.jpg")
    written("42").save("two.png")
    Image.new("L", (99, 99), 255).save("blank.png")
    result = cli("predict", fast_run.path, "photo.jpg", "two.png", "blank.png", "--save-seen", "seen")
    assert result.stdout.startswith("photo.jpg: 3 (")
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 2)
    with Image.open("seen/photo.jpg.seen.png") as seen:
        _, top, _, bottom = seen.getbbox()
        ink = np.asarray(seen)
    assert (ink.shape, bottom - top) == ((28, 28), 20)
    assert [np.average(np.arange(28), weights=ink.sum(axis)) for axis in (0, 1)] == pytest.approx([14, 14], abs=0.6)
