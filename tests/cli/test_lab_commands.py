import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image


def test_train_shows_progress_the_result_and_what_to_type_next(cli):
    result = cli("train", "softmax", "--set", "steps=20", "--out", "my run")
    assert re.search(r"20/20 loss [\d.]+ +accuracy", result.stderr)
    assert "Test accuracy" in result.stdout
    assert re.search("tensorboard --logdir .my run.", result.stdout)


def test_json_is_one_object_on_standard_output(cli):
    trained = json.loads(cli("train", "softmax", "--json").stdout)
    assert 0.77 < trained["test_accuracy"] < 0.85
    assert trained["train_seconds"] > 0
    evaluated = json.loads(cli("evaluate", trained["run"], "--json").stdout)
    assert evaluated["accuracy"] == trained["test_accuracy"]
    assert {"interval", "loss", "per_class", "confusion"} <= evaluated.keys()


def test_evaluate_prints_the_confusion_matrix(cli, fast_run):
    rows = cli("evaluate", fast_run.path).stdout.splitlines()[-10:]
    assert sum(int(count) for row in rows for count in row.split()[1:]) == 10_000


def test_predict_marks_each_mistake(cli, fast_run):
    output = cli("predict", fast_run.path, "--first", 1000).stdout
    right = int(re.search(r"(\d+) of 1000 right", output)[1])
    assert output.count("WRONG") == 1000 - right > 0


def test_recipes_lists_and_prints(cli):
    assert "two-conv-adam" in cli("recipes").stdout
    assert re.search(r"# conv2 +64 x 14 x 14 +51,264", cli("recipes", "deep").stdout)


def test_data_counts_classes_and_saves_a_sheet_once(cli, refusal):
    assert re.search(r"all +55,000 +5,000 +10,000", cli("data", "--sheet", "sheet.png").stdout)
    with Image.open("sheet.png") as sheet:
        assert sheet.width > sheet.height > 500
    assert "already exists" in refusal("data", "--sheet", "sheet.png")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train fsat", "Did you mean 'fast'"),
        ("train missing.toml", "missing.toml"),
        ("train --set images=60000", "55,000"),
        ("train --device tpu", "no device"),
        ("train --seed -1", "seed"),
        ("train --resume", "no unfinished run"),
        ("train --resume --out typo", "no such folder"),
        ("train --set seed=3", "--seed"),
        ("train --out file/run", "Cannot write"),
        ("train --fonts .", "no effect"),
        ("train --nonsense", "No such option"),
        ("evaluate nowhere", "not a run"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing_behind(refusal, arguments, message):
    Path("file").touch()
    assert message in refusal(*arguments.split())
    assert list(Path().iterdir()) == [Path("file")]


def without(libraries, *arguments):
    script = f"import sys; sys.modules.update(dict.fromkeys({libraries})); from inkdigit.cli import main; main()"
    return subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True)


@pytest.mark.parametrize("arguments", [["--help"], ["--version"], ["train", "--help"], ["read", "--help"]])
def test_help_loads_no_heavy_library(arguments):
    assert without(["numpy", "torch", "cv2", "onnxruntime", "PIL"], *arguments).returncode == 0


def test_a_missing_extra_names_the_install_line():
    result = without(["torch"], "train")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert 'pip install ".[train]"' in result.stderr
