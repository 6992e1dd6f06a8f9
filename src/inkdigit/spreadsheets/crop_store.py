"""The crops of a long stack, kept in a nameless file so that they do not fill the memory."""

import io
import os
import struct
from typing import IO

HANDLE = struct.Struct("QQ")  # where a crop starts, and its length


class CropStore:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def put(self, crop: bytes) -> bytes:
        """Returns a short handle, which stands for the crop until the workbook is written."""
        return crop and HANDLE.pack(self._file.seek(0, os.SEEK_END), self._file.write(crop))

    def open(self, handle: bytes) -> io.BytesIO:
        return _Stored(self._file, *HANDLE.unpack(handle))


class _Stored(io.BytesIO):
    """XlsxWriter keeps every picture's stream until it ends, and only ever calls `getvalue`."""

    __slots__ = ("_file", "_length", "_start")

    def __init__(self, file: IO[bytes], start: int, length: int) -> None:
        self._file, self._start, self._length = file, start, length

    def getvalue(self) -> bytes:
        self._file.seek(self._start)
        return self._file.read(self._length)
