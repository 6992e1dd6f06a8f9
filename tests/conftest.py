import subprocess
import sys

import pytest
from hypothesis import settings

import inkdigit
from inkdigit.cli import main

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
