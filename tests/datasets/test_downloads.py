import gzip
import hashlib
import struct
import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest

import inkdigit
from inkdigit.datasets.downloads import DOWNLOADS, IDX_FILES


@pytest.fixture
def host(monkeypatch):
    """A server on loopback with small stand-ins for the public files."""
    few, requests, failures = inkdigit.load_mnist().test[:200], [], []
    Path("host").mkdir()
    with zipfile.ZipFile("host/gzip.zip", "w") as archive:
        for name, array in zip(IDX_FILES, [few.images, few.labels.astype(np.uint8)] * 2, strict=True):
            content = gzip.compress(struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape) + array.tobytes())
            Path("host", name).write_bytes(content)
            for split in ("digits", "mnist"):
                archive.writestr(f"gzip/emnist-{split}-{name.replace('t10k', 'test')}", content)

    class Handler(SimpleHTTPRequestHandler):
        def send_head(self):
            return self.send_error(failures.pop()) if failures else super().send_head()

        def log_message(self, *_):
            requests.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=Path("host").absolute())) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        for name in ("fashion-mnist", "emnist-digits"):
            checksums = {x: hashlib.md5(Path("host", x).read_bytes()).hexdigest() for x in DOWNLOADS[name].checksums}
            base = f"http://127.0.0.1:{server.server_port}/"
            monkeypatch.setitem(DOWNLOADS, name, replace(DOWNLOADS[name], base=base, checksums=checksums))
        monkeypatch.setenv("INKDIGIT_CACHE", str(Path("cache").absolute()))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        server.requests, server.failures = requests, failures
        yield server
        server.shutdown()


def test_a_set_is_downloaded_once_and_a_bad_copy_is_replaced(host, cli):
    first = cli("data", "--data", "fashion-mnist")
    assert "Ankle boot" in first.stdout
    assert "100%" in first.stderr
    Path("cache/fashion-mnist", IDX_FILES[1]).write_text("<html>Sign in</html>")
    assert cli("data", "--data", "fashion-mnist").stdout == first.stdout
    assert host.requests == [f"/{name}" for name in (*IDX_FILES, IDX_FILES[1])]


def test_a_download_that_fails_twice_is_tried_again(host):
    host.failures += [503, 502]
    assert len(inkdigit.load_data("fashion-mnist").test) == 200
    assert host.failures == []


def test_an_emnist_split_comes_out_of_the_one_archive(host):
    dataset = inkdigit.load_data("emnist-digits")
    np.testing.assert_array_equal(dataset.test.images, inkdigit.load_mnist().test.images[:200].transpose(0, 2, 1))


def test_a_wrong_download_is_not_kept(host):
    Path("host", IDX_FILES[0]).write_text("<html>Sign in</html>")
    with pytest.raises(inkdigit.InkdigitError, match="wrong checksum"):
        inkdigit.load_data("fashion-mnist")
    assert not list(Path("cache/fashion-mnist").iterdir())


def test_offline_the_message_says_which_files_to_put_where(host, refusal):
    host.shutdown()
    host.server_close()
    message = refusal("data", "--data", "fashion-mnist")
    assert all(str(part) in message for part in (*IDX_FILES, Path("cache/fashion-mnist").absolute()))
    for name in IDX_FILES:
        Path("host", name).rename(Path("cache/fashion-mnist", name))
    assert len(inkdigit.load_data("fashion-mnist").test) == 200
