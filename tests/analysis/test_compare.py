import csv
import html
import json
import re
import shlex
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest
from tensorboard.backend.event_processing.event_multiplexer import EventMultiplexer

import inkdigit
from inkdigit.analysis.reporting.html_page import OWN_FILES
from inkdigit.recipes.plan import plan_for_task
from inkdigit.recipes.study import open_study

HOSTILE = "<img src=x onerror=alert(1)> 数 $x$"
STUDY = f"""
question = "Which?"
seeds = 2
set = {{ steps = 60, conv1.channels = 4, conv2.channels = 4, dense1.units = 16, dropout = 0, optimiser = "sgd" }}
variants = [
  {{ name = "{HOSTILE}", recipe = "deep", set = {{ rate = 0.3, activation = "tanh" }} }},
  {{ name = "slow", recipe = "deep", set = {{ rate = 1e-6, activation = "sigmoid" }} }},
  {{ name = "=wild", recipe = "deep", set = {{ rate = 1e9, activation = "leaky-relu" }} }},
]
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder, few = tmp_path_factory.mktemp("study"), inkdigit.load_mnist().test[:3000]
    np.savez(folder / "own.npz", x=few.images, y=few.labels % 3, classes=["</text>零", "=one", "_two"])
    (folder / "study.toml").write_text(STUDY, encoding="utf-8")
    return inkdigit.compare(folder / "study.toml", data=folder / "own.npz", out=folder / "out", device="cpu")


def test_variants_are_ranked_and_one_that_diverges_is_a_result(study):
    leader, slow, wild = study.standings
    assert (leader.name, leader.verdict, wild.verdict) == (HOSTILE, "leader", "diverged on 2 of 2 seeds")
    assert leader.validation > slow.validation
    assert [run.record.seed for run in slow.runs] == [0, 1]
    assert "Training diverged for =wild" in study.finding
    assert "&lt;img" in study._repr_html_()
    assert len(EventMultiplexer().AddRunsFromDirectory(str(study.path)).Runs()) == 6


def test_the_report_is_whole_offline_and_names_stay_text(study, browser):
    page, requests = browser.new_page(viewport={"width": 380, "height": 800}), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((study.path / "report.html").as_uri())
    assert len([url for url in requests if not url.startswith("data:")]) == 1
    assert page.inner_text(".finding").startswith(HOSTILE)
    assert HOSTILE in page.text_content("#curves svg")
    assert "</text>零" in page.text_content("#confusion svg")
    assert page.evaluate("[document.images.length, document.documentElement.scrollWidth]") == [0, 380]
    figures = [f"{part}-{measure}" for part in ("training", "validation") for measure in ("loss", "accuracy")]
    figures += ["errors", "seeds", "functions", "derivatives", "gradients", "saturation", "dead-units", "means"]
    figures += ["network", "confusion", "mistakes", "calibration", "filters", "feature-maps"]
    assert {path.name for path in (study.path / "figures").iterdir()} == {
        f"{x}.{kind}" for x in figures for kind in ("png", "svg")
    }
    assert "'=wild" in (study.path / "tables/standings.csv").read_text(encoding="utf-8")


MEASURES = """() => {
  const texts = [...document.querySelectorAll('svg text')];
  const pixels = x => parseFloat(getComputedStyle(x).fontSize) * Math.hypot(x.getScreenCTM().a, x.getScreenCTM().b);
  const cut = [...document.querySelectorAll('.scroll, html')].filter(x => x.scrollWidth > x.clientWidth + 1);
  return [Math.min(...texts.map(pixels)), cut.length, [...document.links].map(x => x.getAttribute('href'))];
}"""


@pytest.mark.parametrize("width", [390, 1280])
def test_the_report_can_be_read_at_any_width_and_links_to_each_file(study, browser, width):
    page = browser.new_page(viewport={"width": width, "height": 800})
    page.goto((study.path / "report.html").as_uri())
    smallest, cut, links = page.evaluate(MEASURES)
    assert (smallest > 11, cut) == (True, 0)
    files = [*study.path.glob("figures/*"), *study.path.glob("tables/*")]
    assert {study.path / link for link in links} == {*files}
    assert all(OWN_FILES.fullmatch(path.name) for path in files)


def test_tables_hold_plain_numbers(study):
    leader, _, wild = csv.DictReader((study.path / "tables/standings.csv").read_text("utf-8-sig").splitlines())
    assert float(leader["validation"]) == pytest.approx(study.standings[0].validation, abs=1e-6)
    assert (int(leader["images_seen"]), float(leader["seconds"]) > 0, wild["test"]) == (3000, True, "")


OWN = """
from torch import nn
def Wide():
    return nn.Sequential(nn.Flatten(), nn.Linear(784, 32), nn.ReLU(), nn.Linear(32, 10))
"""


def test_a_grid_of_networks_and_batches_is_fair_and_tells_their_effects_apart(cli):
    Path("mine.py").write_text(OWN)
    Path("poor.toml").write_text('steps = 10\nbatch = 60\nweights = "normal"\nlayers = [{ type = "dense" }]')
    result = cli(
        "compare", "poor.toml", "mine.py:Wide", "--vary", "batch=20,60", "--seeds", 2, "--out", "out", "--json"
    )
    found = json.loads(result.stdout)
    assert found["title"] == "The effect of batch on poor and Wide"
    assert {x["name"]: (x["steps"], x["images_seen"]) for x in found["variants"]} == {
        f"{name} batch={batch}": (600 // batch, 600) for name in ("poor", "Wide") for batch in (20, 60)
    }
    assert [x["settings"] for x in found["effects"]] == [["recipe"], ["batch"], ["recipe", "batch"]]
    assert "Each saw 600 images" in found["finding"]
    assert "Wide is best" in found["finding"]
    assert {"effects.png", "interaction-1.png", "filters.png"} <= {x.name for x in Path("out/figures").iterdir()}


def test_steps_that_the_user_names_are_kept_when_the_batch_varies():
    study, folder = open_study("fast")
    for settings, steps in (({}, [528, 176]), ({"steps": 50}, [50, 50]), ({"epochs": 1}, [None, None])):
        assert [x.recipe.steps for x in study.expand(folder, settings, {"batch": [64, 192]})] == steps


def test_the_reports_command_trains_only_what_is_missing_and_gives_the_same(study, cli, refusal):
    line = html.unescape(re.search("<pre>(.*)", (study.path / "report.html").read_text(encoding="utf-8"))[1])
    command = shlex.split(line.replace("\\", "/"))[1:]  # Windows takes either slash
    shutil.rmtree(study.standings[1].runs[1].path)
    result = cli(*command, "--json")
    assert "0 of 1 runs; about" in result.stderr
    assert json.loads(result.stdout)["variants"][1]["validation"] == pytest.approx(
        study.standings[1].validation, abs=0.005
    )
    assert "other settings" in refusal(*command, "--set", "batch=7")


def test_finished_runs_are_grouped_by_recipe(cli, refusal, fast_run):
    runs = [inkdigit.train("softmax", seed=seed, settings={"steps": 9}).path for seed in range(2)]
    output = cli("compare", *runs, fast_run.path, "--out", "out").stdout
    assert re.search(r"fast .* leader\n *softmax .* one seed: noise unknown", output)
    assert output.startswith("softmax against fast")
    assert "different numbers of images, from 450 to 33,792" in " ".join(output.split())
    assert "same recipe and seed" in refusal("compare", runs[0], runs[0], "--out", "other")


@pytest.mark.parametrize("name", ["activations", "dropout", "learning-rate", "architectures"])
def test_each_study_has_variants_that_differ_and_can_be_built(name):
    study, folder = open_study(name)
    recipes = [variant.recipe for variant in study.expand(folder, {}, {})]
    assert len({repr(recipe.resolved()) for recipe in recipes}) == len(recipes) >= 3
    assert all(plan_for_task(recipe)[-1].output == (10,) for recipe in recipes)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("activation", "Did you mean 'activations'"),
        ("deep --vary activation=relu,tahn", "Did you mean 'tanh'"),
        ("deep --vary rate=0.1,0.1", "Two variants"),
        ("fast --vary conv1.kernel=3,[40,3]", "conv1 is impossible"),
        ("softmax --vary activation=relu,tanh", "no effect"),
        ("softmax --seeds 0", "from 1 to"),
        ("mlp none.py:Net", "none.py"),
        ("reader", "Only classifiers"),
    ],
)
def test_a_mistake_is_named_before_anything_is_trained(refusal, arguments, message):
    assert message in refusal("compare", *arguments.split(), "--out", "out")
    assert not Path("out").exists()


def test_a_cluster_finishes_though_a_worker_is_killed(study):
    from distributed import Client, LocalCluster

    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster, Client(cluster) as client:
        workers = []
        for name in "ab":
            Path(name).mkdir()  # each in a folder of its own, and the data in memory only
            options = [
                cluster.scheduler_address,
                "--no-nanny",
                "--no-dashboard",
                "--nthreads",
                "2",
                "--host",
                "127.0.0.1",
            ]
            workers.append(subprocess.Popen([sys.executable, "-m", "distributed.cli.dask_worker", *options], cwd=name))
        try:
            client.wait_for_workers(2, timeout=60)
            few = inkdigit.load_mnist().test[:1000]
            result = inkdigit.compare(
                "softmax", vary={"rate": [0.1, 1]}, settings={"steps": 600}, data=(few.images, few.labels), out="out",
                cluster=cluster.scheduler_address, on_progress=lambda now: now.done == 1 and workers[0].kill(),
            )  # fmt: skip
            assert workers[0].poll() is not None
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert [(standing.name, len(standing.finished)) for standing in result.standings] == [
        ("rate=1", 3),
        ("rate=0.1", 3),
    ]


def is_at_work(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


def test_a_killed_comparison_goes_on_with_its_runs_and_leaves_nothing_behind(cli):
    arguments = ["compare", "softmax", "--set", "steps=2000", "--seeds", "1", "--out", "out"]
    with subprocess.Popen([sys.executable, "-m", "inkdigit", *arguments]) as process:
        while not any(Path("out").glob(".unfinished/*/events*")) and process.poll() is None:
            time.sleep(0.02)
        workers = psutil.Process(process.pid).children(recursive=True)
        process.kill()
    assert workers
    deadline = time.monotonic() + 30
    while any(map(is_at_work, workers)):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    assert cli(*arguments).returncode == 0
    assert len(list(Path("out/runs/softmax/seed-0").glob("events*"))) == 2
    assert not Path("out/.unfinished").exists()


ON_16_CORES = """
import dask.system
dask.system.CPU_COUNT = 16
from distributed.cli import dask_worker

class Nanny:
    def __init__(self, *_, nthreads, **__):
        print(nthreads)

    def __await__(self):
        raise SystemExit

dask_worker.Nanny = Nanny
dask_worker.main()
"""


def test_the_manuals_worker_command_gives_each_core_a_run():
    manual = (Path(__file__).parents[2] / "docs/comparing.md").read_text(encoding="utf-8")
    options = re.search("(?m)^dask worker (.*)", manual)[1].replace("SCHEDULER", "127.0.0.1").split()
    threads = subprocess.run([sys.executable, "-c", ON_16_CORES, *options], capture_output=True, text=True).stdout
    assert threads.split() == ["1"] * 16
