import os
from pathlib import Path

import pytest

from inkdigit import find_pictures

from writing import encoded, written


def make(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(b"notes" if name.endswith(".txt") else encoded(written("1")))


def found(*paths):
    return [path.as_posix() for path in find_pictures(*paths)]


def test_each_real_picture_is_found_once_in_natural_order():
    wanted = ["in/a/x.Jpg", "in/b/x.Jpg", "in/no suffix", "in/scan2.png", "in/scan10.png", "in/数字 一.png"]
    make(*wanted, "in/._scan2.png", "in/__MACOSX/y.png", "in/notes.txt", "in/out/scan2.png.overlay.png")
    assert found("in", "in/scan2.png", "in/a") == wanted


@pytest.mark.skipif(os.name == "nt", reason="links and pipes need POSIX")
def test_link_loops_end_and_pipes_are_not_opened():
    make("in/x.png")
    Path("in/loop").symlink_to("..")
    Path("in/y.png").symlink_to("x.png")
    os.mkfifo("in/pipe.png")
    assert found("in") == ["in/x.png"]


def test_wildcards_are_expanded_unless_they_name_a_file():
    make("a.jpg", "b.jpg", "._a.jpg", "c[1].png", "c1.png")
    assert found("*.jpg") == ["a.jpg", "b.jpg"]
    assert found("c[1].png", "missing.png") == ["c[1].png", "missing.png"]


def test_wildcards_work_below_a_folder_with_brackets():
    make("scans [2026]/a.png")
    assert found("scans [2026]/*.png") == ["scans [2026]/a.png"]


def test_an_overlay_is_read_only_when_named_alone():
    make("a.png", "a.png.overlay.png")
    assert found("a.png", "a.png.overlay.png") == ["a.png"]
    assert found("a.png.overlay.png") == ["a.png.overlay.png"]
