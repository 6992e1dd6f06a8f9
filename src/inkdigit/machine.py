"""What differs between the machines that this runs on."""

import math
import os
import re
import shlex
from contextlib import suppress
from pathlib import Path

CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def usable_cores() -> int:
    """A container sees all of its host's cores, but may have a quota of only a few."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # there is none, or it is "max"
        quota, period = map(int, CPU_QUOTA.read_text().split())
        return min(cores, math.ceil(quota / period))
    return cores


def quoted(*words: object) -> str:
    """Words as they must be typed in this system's shell."""
    texts = [str(word) for word in words]
    if os.name != "nt":
        return shlex.join(texts)
    return " ".join(x if re.fullmatch(r"[\w.:/\\=+-]+", x) else '"' + x.replace('"', '\\"') + '"' for x in texts)
