"""The exported graph is plain ONNX, so ONNX Runtime can check it against what it was made from."""

import gzip
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

import inkdigit
from inkdigit.pictures.pen_strokes import packed
from inkdigit.reading.drawings import drawn_crop
from inkdigit.reading.models import SHIPPED, Model
from inkdigit.web.lowering import lowered
from inkdigit.web.recording import Recording

from writing import pen_strokes

RELEASED = Path(__file__).parents[1] / "stored/0.3.0"


def run_lowered(content, image):
    recording = Recording()
    output = lowered(Path("model.onnx"), content, recording.input("image", np.zeros_like(image)))
    model = recording.to_bytes({"output": output}, {})
    onnx.checker.check_model(model, full_check=True)
    weights = {name: integers.astype(np.float32) for name, integers in recording.weights.items()}
    return onnxruntime.InferenceSession(model).run(None, {"image": image} | weights)[0]


def test_the_quantised_recogniser_gives_the_same_outputs_in_floats():
    path, channels = SHIPPED / "reader.onnx", drawn_crop(packed(pen_strokes("-7.40"))).channels
    misses = abs(run_lowered(path.read_bytes(), channels[None])[0] - Model(path, "read")(channels))
    assert np.median(misses) < 1e-3


def test_a_classifier_of_every_kind_of_layer_gives_the_same_probabilities():
    Path("odd.toml").write_text("""activation = "gelu"
steps = 2
layers = [
  { type = "conv", channels = 6, kernel = [4, 3], stride = [2, 1] },
  { type = "batch-norm" },
  { type = "activation", function = "elu" },
  { type = "residual", kernel = 3, dilation = [1, 2] },
  { type = "average-pool", kernel = 3, stride = 2, padding = "same" },
  { type = "max-pool", kernel = 2 },
  { type = "dense", units = 20 },
  { type = "batch-norm" },
  { type = "dense" },
]""")
    few = inkdigit.load_mnist().test[:200]
    np.savez("few.npz", x=few.images, y=few.labels)
    inkdigit.export(inkdigit.train("odd.toml", data="few.npz"), "odd.onnx")
    image = few.images[:1, None] / np.float32(255)
    expected = onnxruntime.InferenceSession("odd.onnx").run(None, {"input": image})[0]
    assert run_lowered(Path("odd.onnx").read_bytes(), image) == pytest.approx(expected, abs=1e-3)


def test_an_operator_that_the_browser_lacks_is_refused():
    model = onnx.parser.parse_model("""<ir_version: 9, opset_import: ["" : 20]>
    net (float[1, 1, 4, 4] x) => (float[1, 1, 4, 4] y) { y = Hardmax(x) }""")
    with pytest.raises(inkdigit.InkdigitError, match="uses Hardmax"):
        run_lowered(model.SerializeToString(), np.zeros((1, 1, 4, 4), np.float32))


def test_a_taught_reader_is_the_one_that_is_exported_and_needs_no_training_libraries():
    model = onnx.load(SHIPPED / "reader.onnx")
    filters = next(x for x in model.graph.initializer if x.data_type == x.INT8 and len(x.dims) == 4)
    filters.CopyFrom(onnx.numpy_helper.from_array(np.full(filters.dims, 7, np.int8), filters.name))
    Path("taught").mkdir()
    onnx.save(model, "taught/reader.onnx")
    script = "import sys; sys.modules.update(torch=None, safetensors=None); from inkdigit.cli import main; main()"
    subprocess.run([sys.executable, "-c", script, "export", "--web", "a/b", "--model", "taught"], check=True)
    assert bytes([7]) * int(np.prod(filters.dims)) in gzip.decompress(Path("a/b/weights.bin").read_bytes())


def test_what_cannot_be_exported_is_refused_and_leaves_nothing(refusal, fast_run):
    Path("finder").mkdir()
    shutil.copy(SHIPPED / "finder.onnx", "finder")
    assert "already exists" in refusal("export", "--web", "finder")
    assert "either RUN --out" in refusal("export")
    assert "either RUN --out" in refusal("export", fast_run.path, "--out", "a.onnx", "--web", "web")
    assert "not both" in refusal("export", fast_run.path, "--web", "web", "--model", "finder")
    assert "train reader" in refusal("export", "--web", "web", "--model", "finder")
    assert "drop --model" in refusal("export", "--web", "web", "--model", fast_run.path)
    assert "release 0.3.0" in refusal("export", "--web", "web", "--model", RELEASED / "reader")
    assert "Cannot write" in refusal("export", "--web", "finder/finder.onnx/web")
    assert [path.name for path in Path().iterdir()] == ["finder"]
