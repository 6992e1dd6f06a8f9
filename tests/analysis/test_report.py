import itertools
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager
from matplotlib.backends.backend_agg import FigureCanvasAgg

import inkdigit
from inkdigit.analysis.reporting import activations, learning_curves, mistakes
from inkdigit.analysis.reporting.activations import probe
from inkdigit.analysis.reporting.mistakes import confusion_figure
from inkdigit.datasets.dataset import Dataset
from inkdigit.plotting.style import house_style, new_canvas

STORED = Path(__file__).parents[1] / "stored"
RARE = "\U000f8a1a"  # for private use, so it stands for a script that no font here has


def test_a_report_states_how_the_run_was_trained_and_leaves_no_stale_file(cli):
    run = inkdigit.train("lenet", settings={"steps": 20, "images": 500, "activation": "tanh", "conv2.kernel": 3})
    (run.path / "figures").mkdir()
    for name in ("curves.png", "mine.png"):
        (run.path / "figures" / name).touch()
    cli("report", run.path)
    page = (run.path / "report.html").read_text(encoding="utf-8")
    assert f"It gets {run.test_accuracy:.2%} of 10,000" in page
    for fact in ("saw 500 of the training images", "kernel 3 x 3", "activation: tanh", ">adam<", "the first 1,000 of"):
        assert fact in page
    assert [word for word in ("55,000", "dropout", "band", "smoothed") if f" {word}" in page] == []
    assert page.count("<svg") == 8
    assert [(run.path / "figures" / x).exists() for x in ("loss.png", "curves.png", "mine.png")] == [True, False, True]


def test_an_older_runs_curve_leaves_out_the_point_that_scored_other_images():
    run = inkdigit.Run.open(shutil.copytree(STORED / "run-1", "run"))
    training, validation = learning_curves.of_run(run, inkdigit.load_mnist()).figures["accuracy"].axes[0].lines
    assert (training.get_xdata()[-1], [*validation.get_xdata()]) == (40, [8, 16, 24, 32])


def test_a_last_layer_that_starts_at_zero_hides_no_gradient(fast_run):
    runs = {"gelu": fast_run, "relu": inkdigit.Run.open(STORED / "run-1")}
    shapes, inside = activations.sections(runs, dict.fromkeys(runs, inkdigit.load_mnist()))
    assert min(gradient for _, _, gradient, *_ in inside.table[1:]) > 0
    assert "after the first step" in inside.caption
    assert "sigmoid" not in shapes.caption


def test_an_activation_is_measured_before_the_pooling_that_follows_it():
    run, data = inkdigit.train("lenet", settings={"steps": 1}), inkdigit.load_mnist()
    outputs = run.network().conv1(torch.tensor(data.validation.images[:200, None]) / 255).relu().detach()
    assert probe(run, data, 0)[0].mean == pytest.approx(float(outputs.mean()))


def test_long_class_names_stay_apart_and_inside_their_figures():
    names = [f"A handwritten digit of the kind {x}, as most people write it" for x in range(9)] + ["W" * 60]
    test = inkdigit.load_mnist().test[:100]
    with house_style():
        wrong = mistakes.confident_mistakes(np.eye(10)[test.labels - 1], test, names).figures["mistakes"]
        for figure in (wrong, matrix := confusion_figure(np.full((10, 10), 1000), names)):
            renderer = FigureCanvasAgg(figure).get_renderer()
            boxes = [text.get_window_extent(renderer) for text in figure.axes[0].texts]
            assert not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))
            assert all(figure.bbox.padded(1).contains(*corner) for box in boxes for corner in box.corners())
    assert len({text.get_text() for text in matrix.axes[0].texts[:20]}) == 10


def solid_font(path):
    pen, builder = TTGlyphPen(None), FontBuilder(1000)
    pen.moveTo((0, 0))
    for corner in ((0, 1000), (1000, 1000), (1000, 0)):
        pen.lineTo(corner)
    pen.closePath()
    builder.setupGlyphOrder([".notdef", "solid"])
    builder.setupCharacterMap({ord(RARE): "solid"})
    builder.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "solid": pen.glyph()})
    builder.setupHorizontalMetrics(dict.fromkeys([".notdef", "solid"], (1000, 0)))
    builder.setupHorizontalHeader(ascent=1000, descent=0)
    builder.setupNameTable({"familyName": "Solid", "styleName": "Regular"})
    builder.setupOS2()
    builder.setupPost()
    builder.save(path)
    return str(path)


def test_a_missing_font_is_named_and_is_used_as_soon_as_it_is_installed(monkeypatch):
    def drawn():
        with house_style([RARE]) as fonts:
            figure, axes = new_canvas(72, 72)
            axes.text(36, 36, RARE, size=110, ha="center", va="center")
            (canvas := FigureCanvasAgg(figure)).draw()
        few, notes = inkdigit.load_mnist().test[:0], []
        inkdigit.contact_sheet(Dataset("x", (RARE,), few, few, few), notes.append)
        assert notes == [*filter(None, [fonts.advice])]
        return np.mean(np.asarray(canvas.buffer_rgba())[..., 0] < 128), fonts.advice

    ink, advice = drawn()
    assert (ink < 0.6, "apt install fonts-noto" in advice) == (True, True)
    installed = [*font_manager.findSystemFonts(), solid_font(Path("solid.ttf").absolute())]
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: installed)
    monkeypatch.setattr(font_manager.fontManager, "ttflist", [*font_manager.fontManager.ttflist])
    ink, advice = drawn()
    assert (ink > 0.9, advice) == (True, None)
