"""Choose where to compute, and keep that device's random numbers repeatable."""

import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor
from torch.backends import cudnn

from inkdigit.errors import InkdigitError

CPU = torch.device("cpu")
FIRST_SOUND_MPS = "2.14"  # for channels-last batch norm; see github.com/pytorch/pytorch/issues/175189


class GpuMemoryError(InkdigitError):
    """The GPU ran out of memory."""


def choose_device(
    name: str = "auto", on_note: Callable[[str], None] = lambda note: None, earlier: str | None = None
) -> torch.device:
    """`cpu`, `cuda`, `cuda:N` or `mps`. `auto` is the first that works of `earlier`, the NVIDIA GPUs and the CPU."""
    if name != "auto":
        if fault := _fault_of(name):
            raise InkdigitError(f"{fault} Choose from auto, {', '.join(x for x in _present() if x != name)}.")
        return torch.device(name)
    faults: list[str] = []
    automatic = [x for x in _present() if x not in ("cuda:0", "mps")]
    for name in dict.fromkeys([earlier, *automatic] if earlier else automatic):
        if not (fault := _fault_of(name)):
            break
        faults.append(fault)
    if faults:
        on_note(f"{faults[0]} Using {name} instead.")
    return torch.device(name)


def _present() -> list[str]:
    cards = [f"cuda:{index}" for index in range(torch.cuda.device_count())] if torch.cuda.is_available() else []
    return [*["cuda"] * bool(cards), *cards, "cpu", *["mps"] * torch.backends.mps.is_available()]


def _fault_of(name: str) -> str | None:
    """PyTorch calls a card available even if this build has no code for it, so a card must do a sum."""
    if name == "cpu":
        return None
    if name not in _present():
        return f"There is no device {name!r} here."
    if name == "mps":
        too_old = f"mps needs PyTorch {FIRST_SOUND_MPS} or later: earlier ones compute wrong gradients there."
        return too_old if torch.__version__ < FIRST_SOUND_MPS else None
    try:
        with warnings.catch_warnings(action="ignore"):  # the same news, at length
            torch.ones(2, device=name).sum().item()
    except RuntimeError as error:
        reason = str(error).partition("\n")[0].partition(". ")[0].rstrip(".")
        return f"PyTorch {torch.__version__} cannot use the GPU {name} ({reason})."
    return None


@contextmanager
def explaining_gpu_memory(advice: str) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        # Only PyTorch's own allocator raises OutOfMemoryError. The driver, cuBLAS, cuDNN and mps say it in words.
        if not re.search("out of memory|ALLOC_FAILED|ALLOCATION_FAILED", str(error)):
            raise
        raise GpuMemoryError(f"The GPU ran out of memory. {advice}") from None


def has_quick_bfloat16(device: torch.device) -> bool:
    """Whether it has instructions for that. Elsewhere PyTorch imitates them, which is slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    has_instructions = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16")
    return bool(has_instructions and torch.ops.mkldnn._is_mkldnn_bf16_supported())  # oneDNN may be limited to fewer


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
