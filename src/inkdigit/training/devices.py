"""Choose where to compute, and keep that device's random numbers repeatable."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor
from torch.backends import cudnn

from inkdigit.errors import InkdigitError

CPU = torch.device("cpu")
FIRST_SOUND_MPS = "2.14"  # for channels-last batch norm; see github.com/pytorch/pytorch/issues/175189


def choose_device(name: str = "auto") -> torch.device:
    """`auto` is an NVIDIA GPU if there is one. Otherwise `cpu`, `cuda`, `cuda:N` or `mps`."""
    present = ["cpu"]
    if torch.cuda.is_available():
        present[:0] = ["cuda", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    if torch.backends.mps.is_available():
        present.append("mps")
    if name not in ("auto", *present):
        raise InkdigitError(f"There is no device {name!r} here. Choose from auto, {', '.join(present)}.")
    if name == "mps" and torch.__version__ < FIRST_SOUND_MPS:
        raise InkdigitError(
            f"mps needs PyTorch {FIRST_SOUND_MPS} or later: earlier ones compute wrong gradients there."
        )
    return torch.device(present[0] if name == "auto" else name)


def set_threads(count: int) -> None:
    """Only if it is a change: macOS's builds of PyTorch cope badly with one once work has begun."""
    if count != torch.get_num_threads():
        torch.set_num_threads(count)


def random_state(device: torch.device) -> Tensor:
    """The state of the generator that dropout and augmentation draw from on this device."""
    return torch.get_rng_state() if device.type == "cpu" else torch.get_device_module(device).get_rng_state(device)


def set_random_state(device: torch.device, state: Tensor) -> None:
    if device.type == "cpu":
        torch.set_rng_state(state)
    else:
        torch.get_device_module(device).set_rng_state(state, device)


@contextmanager
def repeatable(device: torch.device, seed: int, threads: int) -> Iterator[None]:
    """Compute from `seed` with a fixed order of additions, and leave the caller's PyTorch settings as they were."""
    earlier_threads, earlier_states = torch.get_num_threads(), [(d, random_state(d)) for d in (CPU, device)]
    earlier_flags = cudnn.deterministic, cudnn.benchmark  # not cudnn.flags, which would also set the precision
    torch.manual_seed(seed)
    cudnn.deterministic, cudnn.benchmark = True, False
    set_threads(threads)
    try:
        with torch.enable_grad():
            yield
    finally:
        set_threads(earlier_threads)
        cudnn.deterministic, cudnn.benchmark = earlier_flags
        for owner, state in earlier_states:
            set_random_state(owner, state)
