"""What differs between the machines that this runs on."""

import ctypes
import math
import os
import re
import shlex
from contextlib import suppress


def usable_cores() -> int:
    """A container sees all of its host's cores, but may have a quota of only a few."""
    import proclimits

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, math.ceil(proclimits.get_cpu_limit() or cores))


def free_memory() -> int:
    """The bytes left on the machine, or under a container's limit if those are fewer. It needs the [train] extra."""
    import proclimits
    import psutil

    free, budget = psutil.virtual_memory().available, proclimits.get_memory_budget()
    return min(free, budget.available) if budget else free


def return_freed_memory() -> None:
    """glibc keeps what a thread has freed for that thread alone. Other C libraries have no such call."""
    with suppress(AttributeError, TypeError):
        ctypes.CDLL(None).malloc_trim(0)


def quoted(*words: object) -> str:
    """Words as they must be typed in this system's shell."""
    texts = [str(word) for word in words]
    if os.name != "nt":
        return shlex.join(texts)
    return " ".join(x if re.fullmatch(r"[\w.:/\\=+-]+", x) else '"' + x.replace('"', '\\"') + '"' for x in texts)
