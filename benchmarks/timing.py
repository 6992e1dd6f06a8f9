"""Time a whole command and take its peak memory. Needs a POSIX system."""

import os
import platform
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

INKDIGIT = str(Path(sys.executable).with_name("inkdigit"))
PEERS = Path(__file__).with_name("peers")


@dataclass(frozen=True)
class Timed:
    output: str
    seconds: float
    megabytes: float
    cpu_seconds: float


def timed(*command: object, may_fail: bool = False) -> Timed:
    started = time.perf_counter()
    with subprocess.Popen(
        [*map(str, command)], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status and not may_fail:
        sys.exit(f"Failed: {' '.join(map(str, command))}")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return Timed(output, time.perf_counter() - started, megabytes, usage.ru_utime + usage.ru_stime)


def machine() -> str:
    return f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"
