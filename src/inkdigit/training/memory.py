"""Keep freed memory between steps. glibc gives it back, and taking it again costs up to a fifth of a step."""

import ctypes
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
LARGEST_BLOCK = 32 << 20  # the most that glibc allows on its heap


@contextmanager
def keeping_freed_memory() -> Iterator[None]:
    if sys.platform != "linux" or platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(M_MMAP_THRESHOLD, LARGEST_BLOCK)
    libc.mallopt(M_TRIM_THRESHOLD, 1 << 30)
    try:
        yield
    finally:
        libc.mallopt(M_TRIM_THRESHOLD, 2 * LARGEST_BLOCK)  # where glibc's own adjustment would have stopped
        libc.malloc_trim(0)
