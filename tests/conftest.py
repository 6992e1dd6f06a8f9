import random
import shutil
import subprocess
import sys
import tempfile

import pytest
from hypothesis import settings

import inkdigit
from inkdigit.cli import main

import made_up_sheets as sheets
from writing import clear_writer

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def fast_run(tmp_path_factory):
    return inkdigit.train("fast", out=tmp_path_factory.mktemp("runs") / "fast", device="cpu")


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run the command in this process, which spares each test the import of PyTorch."""

    def run(*arguments):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["inkdigit", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return subprocess.CompletedProcess(arguments, stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def refusal(cli):
    """Run a command that must fail with one line, and return that line."""

    def run(*arguments):
        result = cli(*arguments)
        assert result.returncode != 0
        assert result.stdout == ""
        assert len(result.stderr.splitlines()) == 1, result.stderr
        return result.stderr

    return run


@pytest.fixture(scope="session")
def fill():
    """Fill a layout in with clear digits from MNIST's test images."""
    writer = clear_writer()
    return lambda layout, seed=0, **values: sheets.filled(layout, values, writer, random.Random(seed))


@pytest.fixture(scope="session")
def exam():
    return sheets.exam_cover((1654, 1170))


@pytest.fixture(scope="session")
def lab():
    return sheets.lab_sheet()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (path := next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)):
        pytest.skip("there is no chromium on PATH, so the pages are not tested")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="session")
def server(fast_run):
    """The address of a real `inkdigit serve`."""
    options = ["--port", "0", "--run", fast_run.path, "--allow-origin", "http://friend.example"]
    command = [sys.executable, "-c", "from inkdigit.cli import main; main()", "serve", *options]
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True) as process,
    ):
        yield process.stdout.readline().split()[2]
        process.kill()
        errors.seek(0)
        assert (process.stdout.read(), errors.read().decode()) == ("", ""), "nothing is logged"
