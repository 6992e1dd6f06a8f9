"""Where a user's network comes from. Only code that the user has just named is run, never code that a run names."""

import inspect
import os
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Self

import torch
from torch import nn

from inkdigit.errors import InkdigitError, suggest
from inkdigit.files import read_text

Network = nn.Module | Callable[..., nn.Module] | str
MAX_FILE_BYTES = 1_000_000
CLASS_COUNT = ("num_classes", "n_classes", "classes")  # arguments that are given the number of classes
MODULE = "inkdigit_own_network"  # not __main__, so a script's own training does not start


@dataclass(frozen=True)
class NetworkSource:
    """Either an object, or a file's path and code. The code travels with it, since a cluster shares no disk."""

    name: str
    given: object = None
    path: str = ""
    code: str = ""

    @classmethod
    def of(cls, network: Network) -> Self:
        if not isinstance(network, str | os.PathLike):
            return cls(re.sub(r"\W", "", getattr(network, "__name__", type(network).__name__)), network)
        file, _, name = str(network).rpartition(":")
        if not (file.lower().endswith(".py") and name.isidentifier()):
            raise InkdigitError(f"Name a network as FILE.py:Name, such as mine.py:Net, not {str(network)!r}.")
        return cls(name, path=str(Path(file).absolute()), code=read_text(Path(file), MAX_FILE_BYTES))

    @property
    def typed(self) -> str | None:
        """As `--network` takes it."""
        return f"{self.path}:{self.name}" if self.path else None

    def build(self, classes: int, seed: int) -> nn.Module:
        """A class or function is called, and makes its weights from the seed. A module is taken as it is."""
        found = self._run_file() if self.path else self.given
        if callable(found) and not isinstance(found, nn.Module):
            torch.manual_seed(seed)  # the file may have set a seed of its own
            with explaining_own_code(f"{self.name}() failed"):
                found = found(**{key: classes for key in CLASS_COUNT if key in inspect.signature(found).parameters})
        if not isinstance(found, nn.Module):
            raise InkdigitError(f"The network must be a torch.nn.Module, but {self.name} gives {type(found).__name__}.")
        return found

    def _run_file(self) -> object:
        module = sys.modules[MODULE] = ModuleType(MODULE)
        module.__file__, folder = self.path, str(Path(self.path).parent)
        sys.path.insert(0, folder)  # for the files beside it
        try:
            with explaining_own_code(f"Cannot load {self.name}"), redirect_stdout(sys.stderr):
                exec(compile(self.code, self.path, "exec"), vars(module))
        finally:
            sys.path.remove(folder)
        if self.name not in vars(module):
            known = [name for name, x in vars(module).items() if getattr(x, "__module__", None) == MODULE]
            raise InkdigitError(f"{self.path} has no {self.name}. {suggest(self.name, known) if known else ''}".strip())
        return vars(module)[self.name]


@contextmanager
def explaining_own_code(lead: str) -> Iterator[None]:
    """Whatever the user's code raises, as one line that names the place in it."""
    try:
        yield
    except InkdigitError:
        raise
    except (Exception, SystemExit) as error:
        libraries = tuple(str(Path(file).parent) + os.sep for file in (torch.__file__, Path(__file__).parents[1]))
        frames = [x for x in traceback.extract_tb(error.__traceback__)[1:] if not x.filename.startswith(libraries)]
        place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        raise InkdigitError(f"{lead}{place}: {type(error).__name__}: {reason}.") from error
