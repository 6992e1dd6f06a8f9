import csv
import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

import inkdigit
from inkdigit import InkdigitError

QUICK = {"steps": 40, "batch": 64}


@pytest.fixture(scope="module")
def few():
    return inkdigit.load_mnist().test[:1000]


def tight(image):
    x, y, width, height = cv2.boundingRect(image)
    side = max(width, height)
    square = np.pad(image, 14)[14 + y - (side - height) // 2 :, 14 + x - (side - width) // 2 :][:side, :side]
    return cv2.resize(square, (16, 16), interpolation=cv2.INTER_AREA)


LOOKS = {
    "inverted": lambda image: 255 - image,
    "dark on gray": lambda image: (190 - 0.5 * image).astype(np.uint8),
    "tight, 16 pixels": tight,
    "small in a corner": lambda image: np.pad(255 - image, ((2, 34), (40, 4)), constant_values=255),
}


@pytest.mark.parametrize("look", LOOKS)
def test_a_run_on_mnist_scores_other_looks_with_no_flag(fast_run, few, look):
    plain, changed = (
        inkdigit.evaluate(fast_run, data=(images, few.labels)).accuracy
        for images in (few.images, np.array([*map(LOOKS[look], few.images)]))
    )
    # Only shrinking loses detail. That costs one or two points, depending on the weights that this machine trains.
    assert changed > (plain - 0.03 if "16 pixels" in look else max(plain - 0.01, 0.965))


def test_a_run_remembers_its_data_and_scores_only_what_it_held_out(few, monkeypatch):
    np.savez("own.npz", x=np.array([*map(LOOKS["dark on gray"], few.images)]), y=few.labels)
    run = inkdigit.train("fast", data="own.npz", out=Path("run").absolute(), settings=QUICK)
    named = inkdigit.evaluate(run, data="own.npz")
    monkeypatch.chdir("run")
    assert inkdigit.evaluate(run) == named
    assert (named.images, named.accuracy) == (150, run.test_accuracy)
    assert inkdigit.train(start_from=run.path, settings={"steps": 1}).record.data == run.record.data
    assert inkdigit.evaluate(run, data="mnist").accuracy > 0.9

    np.savez("../own.npz", x=few.images, y=few.labels)
    for again in (lambda: inkdigit.evaluate(run), lambda: inkdigit.train(out=run.path, resume=True)):
        with pytest.raises(InkdigitError, match="has changed"):
            again()


def test_predict_writes_a_kaggle_submission_and_never_replaces_one(cli, refusal, fast_run, few):
    header = ",".join(f"pixel{index}" for index in range(784))
    np.savetxt("test.csv", few.images[:30].reshape(30, -1), "%d", ",", header=header, comments="")
    command = ("predict", fast_run.path, "--data", "test.csv", "--format", "kaggle", "--out", "submission.csv")
    cli(*command)
    expected = [f"{row},{x.predicted}" for row, x in enumerate(inkdigit.predict(fast_run, first=30), 1)]
    assert Path("submission.csv").read_text().splitlines() == ["ImageId,Label", *expected]
    assert "already exists" in refusal(*command)
    assert "no labels" in refusal("evaluate", fast_run.path, "--data", "test.csv")
    first = json.loads(cli(*command[:4], "--format", "jsonl").stdout.splitlines()[0])
    assert (first["predicted"], first["confidence"] > 0.9) == ("7", True)


def test_a_run_continues_on_other_classes_and_their_names_stay_text(cli, fast_run, few):
    names = np.array(["=even", "奇数"])[few.labels % 2]
    run = inkdigit.train(start_from=fast_run.path, data=(few.images, names), settings=QUICK)
    assert (run.record.recipe, run.record.classes) == ("fast", ("=even", "奇数"))
    assert run.test_accuracy > 0.95
    with pytest.raises(InkdigitError, match="'1' was not trained on"):
        inkdigit.evaluate(run, data=(few.images, few.labels % 2))
    Image.fromarray(255 - few.images[4]).resize((300, 300), Image.Resampling.BICUBIC).save("four.png")
    row = next(csv.DictReader(cli("predict", run.path, "four.png", "--format", "csv").stdout.splitlines()))
    assert row["predicted"] == "'=even"


def test_a_class_of_the_same_name_keeps_what_was_learned(fast_run, few):
    rows = few.labels > 6
    data, settings = (few.images[rows], few.labels[rows]), {"steps": 1, "rate": 1e-6}
    assert inkdigit.train(start_from=fast_run.path, data=data, settings=settings).test_accuracy > 0.9


def test_wide_pictures_that_are_not_glyphs_are_only_scaled():
    images = np.random.default_rng(0).integers(0, 128, (200, 20, 60, 3), np.uint8)
    images[100:] += 100
    run = inkdigit.train("fast", data=(images, np.repeat(["night", "day"], 100)), settings={"steps": 40, "batch": 32})
    assert (run.record.image_size, run.record.fill, run.test_accuracy) == ((28, 84), None, 1)


def test_a_recipe_that_ends_before_it_has_seen_a_large_set_says_so(few):
    data, notes = (np.tile(few.images[:, ::4, ::4], (72, 1, 1)), np.tile(few.labels, 72)), []
    inkdigit.train("softmax", data=data, settings={"size": 7, "steps": 2}, on_note=notes.append)
    assert notes[-1] == "Training sees only 100 of the 57,000 images. For more, use --set epochs=3."


def test_predict_takes_the_folders_and_wildcards_that_the_command_takes(fast_run, few):
    Path("digits").mkdir()
    with pytest.raises(InkdigitError, match="no pictures in digits"):
        inkdigit.predict(fast_run, "digits")
    for row in range(3):
        Image.fromarray(few.images[row]).save(f"digits/{row}.png")
    for source in ("digits", Path("digits"), "digits/*.png"):
        assert [x.predicted for x in inkdigit.predict(fast_run, source, few.images[4])] == ["7", "2", "1", "4"]
