import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

import inkdigit
from inkdigit.analysis.classifiers import open_classifier

from writing import written


def test_an_ensemble_becomes_one_file_that_explains_itself_and_needs_no_pytorch(cli, refusal, fast_run):
    few = inkdigit.load_mnist().test[:500]
    np.savez("private.npz", x=few.images, y=few.labels)
    runs = [fast_run.path, inkdigit.train("softmax", data="private.npz", settings={"steps": 50}).path]
    assert cli("export", *runs, "--out", "model.onnx").returncode == 0
    assert "already exists" in refusal("export", *runs, "--out", "model.onnx")

    session = onnxruntime.InferenceSession("model.onnx")
    metadata = session.get_modelmeta().custom_metadata_map
    assert json.loads(metadata["classes"]) == list("0123456789")
    assert "light ink on dark" in metadata["contract"]
    assert "private" not in str(metadata)
    for count in (1, 7):
        (probabilities,) = session.run(["probabilities"], {"input": few.images[:count, None] / np.float32(255)})
        assert probabilities == pytest.approx(
            np.exp(open_classifier(runs).log_probabilities(few.images[:count])), abs=1e-4
        )

    assert inkdigit.evaluate("model.onnx", data="private.npz").images == 75  # only those held out
    written("3").save("three.png")
    script = "import sys; sys.modules.update(torch=None); from inkdigit.cli import main; main()"
    result = subprocess.run(
        [sys.executable, "-c", script, "predict", "model.onnx", "three.png"], capture_output=True, text=True
    )
    assert result.stdout.startswith("three.png: 3 (")


def test_other_onnx_files_are_refused(refusal):
    from inkdigit.reading.models import SHIPPED

    assert "not a classifier" in refusal("predict", SHIPPED / "finder.onnx")
    assert "missing or damaged" in refusal("predict", "none.onnx")


@pytest.mark.parametrize("location", ["weights.bin", "../{here.name}/weights.bin", "{here}/weights.bin"])
def test_a_model_that_would_read_other_files_is_refused(cli, refusal, fast_run, location):
    cli("export", fast_run.path, "--out", "model.onnx")
    model = onnx.load("model.onnx")
    largest = max(model.graph.initializer, key=lambda tensor: len(tensor.raw_data))
    Path("weights.bin").write_bytes(largest.raw_data)
    onnx.external_data_helper.set_external_data(largest, location.format(here=Path.cwd()))
    largest.ClearField("raw_data")
    Path("model.onnx").write_bytes(model.SerializeToString())
    assert "keeps its weights in other files" in refusal("predict", "model.onnx")
