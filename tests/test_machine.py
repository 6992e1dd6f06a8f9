"""What other programs and the system do to ours: limits, and holds on files."""

import os
import sys
from pathlib import Path

import proclimits
import pytest

from inkdigit import InkdigitError, files, machine

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has cgroups")
GB = 10**9
CGROUPS = {
    1: {
        "groups": "2:memory:/\n1:cpu,cpuacct:/\n",
        "mounts": "1 0 0:1 / {root}/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
        "2 0 0:2 / {root}/memory rw - cgroup cgroup rw,memory\n",
        "cpu/cpu.cfs_quota_us": 50_000,
        "cpu/cpu.cfs_period_us": 100_000,
        "memory/memory.limit_in_bytes": GB // 2,
        "memory/memory.usage_in_bytes": GB // 4,
        "memory/memory.stat": "total_inactive_file 0\ntotal_dirty 0\ntotal_writeback 0\n",
    },
    2: {
        "groups": "0::/\n",
        "mounts": "1 0 0:1 / {root} rw - cgroup2 cgroup2 rw\n",
        "cgroup.controllers": "cpu memory",
        "cpu.max": "50000 100000",
        "memory.max": GB // 2,
        "memory.current": GB // 4,
        "memory.stat": "inactive_file 0\nfile_dirty 0\nfile_writeback 0\n",
    },
}


@pytest.fixture
def container(monkeypatch, tmp_path):
    def enter(contents):
        for name, content in contents.items():
            files.write_whole(tmp_path / name, str(content).format(root=tmp_path).encode(), make_folder=True)
        monkeypatch.setattr("proclimits._cgroup._PROC_SELF_CGROUP", tmp_path / "groups")
        monkeypatch.setattr("proclimits._cgroup._PROC_SELF_MOUNTINFO", tmp_path / "mounts")
        proclimits.clear_cache()

    yield enter
    proclimits.clear_cache()


@linux_only
@pytest.mark.parametrize("version", CGROUPS)
def test_a_containers_limits_hold_for_cores_and_memory(container, version):
    container(CGROUPS[version])
    assert (machine.usable_cores(), machine.free_memory()) == (1, GB // 4)


@linux_only
def test_a_container_without_limits_has_the_whole_machine(container):
    container(CGROUPS[2] | {"cpu.max": "max 100000", "memory.max": "max"})
    assert machine.usable_cores() == len(os.sched_getaffinity(0))
    assert machine.free_memory() > GB // 4


@pytest.fixture
def hold(monkeypatch):
    """Refuse the next renames, as Windows does while another program has the file open."""

    def refuse(times):
        refusals, replace = iter(range(times, 0, -1)), Path.replace

        def held(source, target):
            if next(refusals, 0):
                raise PermissionError(13, "Access is denied")
            return replace(source, target)

        monkeypatch.setattr(Path, "replace", held)

    return refuse


def test_writing_waits_out_a_virus_scanner(hold):
    hold(3)
    files.write_whole(Path("marks.csv"), b"new")
    assert Path("marks.csv").read_bytes() == b"new"


def test_a_file_that_stays_open_is_left_as_it_was(hold, monkeypatch):
    Path("marks.csv").write_bytes(b"old")
    monkeypatch.setattr(files, "HOLD_SECONDS", 0.2)
    hold(10**6)
    with pytest.raises(InkdigitError, match=r"Cannot write marks\.csv: Access is denied"):
        files.write_whole(Path("marks.csv"), b"new")
    assert [path.read_bytes() for path in Path().iterdir()] == [b"old"]
