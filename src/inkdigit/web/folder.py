"""Write the folder."""

import gzip
import os
import shutil
import zlib
from pathlib import Path

from inkdigit.errors import explaining_os_errors
from inkdigit.files import retry_while_held
from inkdigit.web import STATIC
from inkdigit.web.graphs import WebGraph


def write_folder(path: Path, graph: WebGraph) -> int:
    """It appears whole or not at all. Returns its size in bytes."""
    # Under a name that ends in .gz, some hosts would have the browser unpack these, and others would not.
    files = {"graph.bin": gzip.compress(graph.model, mtime=0), "weights.bin": _compressed(graph.weights)}
    files |= {x.name: x.read_bytes() for x in STATIC.iterdir() if x.suffix in (".html", ".css", ".js", ".txt")}
    partial = path.absolute().with_name(f".{path.name[:40]}.{os.getpid()}.partial")
    with explaining_os_errors("Cannot write"):
        try:
            partial.mkdir(parents=True)
            for name, content in files.items():
                (partial / name).write_bytes(content)
            retry_while_held(lambda: partial.rename(path))
        finally:
            shutil.rmtree(partial, ignore_errors=True)
    return sum(map(len, files.values()))


def _compressed(layers: list[bytes]) -> bytes:
    """Weights have no runs that repeat, and a search for them only makes the file larger."""
    packer = zlib.compressobj(wbits=31, memLevel=9, strategy=zlib.Z_HUFFMAN_ONLY)
    return b"".join(packer.compress(layer) + packer.flush(zlib.Z_BLOCK) for layer in layers) + packer.flush()
