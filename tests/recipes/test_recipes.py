from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkdigit import InkdigitError, describe_recipe
from inkdigit.recipes.library import load_recipe, recipe_names, resolved_text
from inkdigit.recipes.plan import plan_for_task
from inkdigit.recipes.recipe import Recipe
from inkdigit.recipes.settings import parse_settings
from inkdigit.recipes.validation import check_recipe


def changed(name, *assignments):
    return load_recipe(name, parse_settings(assignments))


@pytest.mark.parametrize("name", recipe_names())
def test_printed_and_resolved_recipes_load_as_the_same_recipe(name):
    recipe = load_recipe(name)
    for text in (describe_recipe(name), resolved_text(recipe)):
        Path("copy.toml").write_text(text, encoding="utf-8")
        assert load_recipe("copy.toml").resolved() == recipe.resolved()


@pytest.mark.parametrize(
    ("name", "optimiser", "rate", "batch", "steps", "parameters"),
    [
        ("softmax", "sgd", 0.05, 50, 2000, 7_850),
        ("softmax-long", "sgd", 0.2, 100, 55_000, 7_850),
        ("one-conv", "sgd", 0.01, 500, 100, 1_617_738),
        ("two-conv", "sgd", 0.0001, 50, 1000, 83_466),
        ("two-conv-adam", "adam", 0.001, 64, 4297, 83_466),
        ("deep", "adam", 0.001, 50, 1001, 3_274_634),
        ("deep-long", "adam", 0.0001, 64, 8594, 3_274_634),
        ("deep-plain", "adam", 0.0001, 64, 8594, 3_274_634),
        ("mlp", "adam", 0.001, 128, 2149, 235_146),
        ("lenet", "adam", 0.001, 64, 4297, 61_706),
    ],
)
def test_classic_recipes_keep_their_tutorials_settings(name, optimiser, rate, batch, steps, parameters):
    recipe = load_recipe(name)
    assert (recipe.optimiser, recipe.rate, recipe.batch, recipe.total_steps(55_000)) == (optimiser, rate, batch, steps)
    assert sum(layer.parameters for layer in plan_for_task(recipe)) == parameters


def test_another_optimiser_brings_its_rate_unless_one_is_set():
    assert changed("deep", "optimiser=sgd").peak_rate == 0.05
    assert changed("fast", "optimiser=sgd").peak_rate == 0.05
    assert changed("deep", "rate=.3", "optimiser=sgd").peak_rate == 0.3
    assert changed("deep-long", "optimiser=adam").peak_rate == 0.0001


def test_steps_and_epochs_replace_each_other():
    assert changed("deep", "epochs=2").total_steps(1000) == 40
    assert changed("deep-long", "steps=7").total_steps(1000) == 7


def test_dropout_is_added_where_a_recipe_has_none():
    assert [layer.type for layer in changed("fast", "dropout=0.2").layers[-2:]] == ["dropout", "dense"]


def test_settings_reach_one_layer_and_the_augmentation():
    recipe = changed("deep", "conv2.channels=8", "augment.rotate=10")
    assert plan_for_task(recipe)[3].output == (8, 14, 14)
    assert recipe.augment.rotate == 10


@pytest.mark.parametrize(
    ("name", "setting", "message"),
    [
        ("deep", "activaton=tanh", "Did you mean 'activation'"),
        ("deep", "lr=0.1", "Did you mean 'rate'"),
        ("deep", "optimizer=sgd", "Did you mean 'optimiser'"),
        ("deep", "keep_prob=0.5", "share dropped"),
        ("deep", "activation=tahn", "Did you mean 'tanh'"),
        ("deep", "dropout=1", "less than 1.*share dropped"),
        ("deep", "rate=nan", "rate cannot be"),
        ("deep", "batch=true", "batch cannot be"),
        ("deep", "conv1.kernal=3", "'conv1.kernal'. Did you mean 'kernel'"),
        ("deep", "conv7.kernel=3", "no layer 'conv7'"),
        ("deep", "augment.rotat=3", "Did you mean 'rotate'"),
        ("deep", "tanh", "KEY=VALUE"),
        ("softmax", "activation=tanh", "no effect"),
        ("softmax", "momentum=0.5", "no effect"),
        ("softmax", "optimiser=muon", "no effect"),
        ("deep", "hold=0.5", "no effect"),
        ("deep", "gamma=0.5", "schedule=step"),
        ("deep", "schedule=stepped", "Did you mean 'step'"),
        ("deep", "early_stopping=3", "Did you mean 'patience'"),
        ("reader", "images=100", "no effect"),
        ("standard", "conv3.kernel=9", "conv3 is impossible: its 9x9 kernel is larger than its 4x4 input"),
        ("fast", "dense2.units=7", "dense2 is impossible"),
        ("deep", "conv2.channels=60000", "over the limit"),
        ("reader", "conv1.stride=1", "conv6 gives"),
    ],
)
def test_a_wrong_setting_is_explained(name, setting, message):
    with pytest.raises(InkdigitError, match=message):
        plan_for_task(changed(name, setting))


def test_a_recipe_saved_on_windows_is_the_same_recipe():
    Path("mine.toml").write_bytes(describe_recipe("deep").replace("\n", "\r\n").encode("utf-8-sig"))
    assert load_recipe("mine.toml") == load_recipe("deep")
    Path("mine.toml").write_bytes(describe_recipe("deep").encode("utf-16"))  # as `>` writes it in PowerShell 5
    assert load_recipe("mine.toml") == load_recipe("deep")
    Path("mine.toml").write_bytes("# größer\n".encode("cp1252"))
    with pytest.raises(InkdigitError, match="not UTF-8"):
        load_recipe("mine.toml")


WORDS = st.sampled_from(["conv", "dense", "max-pool", "dropout", "batch-norm", "residual", "valid", "muon", "read", ""])
VALUES = st.recursive(WORDS | st.integers(-1, 40) | st.floats() | st.booleans(), st.lists, max_leaves=3)
LAYERS = st.dictionaries(st.sampled_from(["type", "kernel", "stride", "channels", "units", "padding", "x"]), VALUES)


@given(st.dictionaries(st.sampled_from(list(Recipe.model_fields)), VALUES, max_size=2), st.lists(LAYERS | VALUES))
def test_any_table_gives_a_plan_or_a_message(settings, layers):
    with suppress(InkdigitError):
        recipe = check_recipe({"steps": 1, "layers": [*layers, {"type": "dense"}], **settings}, "x")
        assert plan_for_task(recipe)[-1].output == (10,)
