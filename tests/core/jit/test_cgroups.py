"""CPU quotas of cgroups, and the default thread count."""

import math
from pathlib import Path

import pytest

from antlab.core.jit import thread_pool
from antlab.core.jit.cgroups import read_cpu_quota
from tests.helpers import run_python

V1_PERIOD = {"cpu,cpuacct/cpu.cfs_period_us": "100000\n"}


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/", {"cpu.max": "150000 100000\n"}, 1.5),
        ("0::/", {"cpu.max": "max 100000\n"}, math.inf),
        ("0::/a/b", {"a/cpu.max": "200000 100000", "a/b/cpu.max": "300000 100000"}, 2),
        ("2:cpu,cpuacct:/docker/id", V1_PERIOD | {"cpu,cpuacct/cpu.cfs_quota_us": "50000\n"}, 0.5),
        ("2:cpu,cpuacct:/", V1_PERIOD | {"cpu,cpuacct/cpu.cfs_quota_us": "-1\n"}, math.inf),
    ],
)
def test_cpu_quota_is_minimum_over_cgroup_hierarchy(tmp_path, membership, files, expected):
    for name, text in (files | {"membership": membership}).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, "utf-8")
    assert read_cpu_quota(tmp_path, tmp_path / "membership") == expected


def test_cpu_quota_is_infinite_without_cgroups(tmp_path):
    assert read_cpu_quota(tmp_path, tmp_path / "missing") == math.inf


@pytest.mark.parametrize(("quota", "expected"), [(0.5, 1), (2.5, 3), (math.inf, 8)])
def test_cpu_quota_caps_available_cpu_count(monkeypatch, quota, expected):
    monkeypatch.setattr("os.process_cpu_count", lambda: 8)
    monkeypatch.setattr(thread_pool, "read_cpu_quota", lambda *_: quota)
    assert thread_pool.count_available_cpus() == expected


def test_python_cpu_count_variable_sets_default_thread_count(monkeypatch):
    monkeypatch.setenv("PYTHON_CPU_COUNT", "1")
    source = "from antlab.core.jit.thread_pool import count_available_cpus; print(count_available_cpus())"
    assert run_python(source).strip() == "1"
