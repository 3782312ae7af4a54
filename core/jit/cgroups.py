"""The CPU quota that a container or a service manager sets through Linux control groups."""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

CGROUP_ROOT = Path("/sys/fs/cgroup")
CGROUP_MEMBERSHIP = Path("/proc/self/cgroup")


def _list_quota_files(root: Path, membership: Path) -> Iterator[list[Path]]:
    """Yield the files with the quota and period of the process's cgroup and of each ancestor."""
    for line in membership.read_text("utf-8").splitlines():
        _, controllers, name = line.split(":", 2)
        group = Path(name.lstrip("/"))
        for directory in (root / controllers / path for path in (group, *group.parents)):
            if not controllers:  # cgroup v2
                yield [directory / "cpu.max"]
            elif "cpu" in controllers.split(","):
                yield [directory / "cpu.cfs_quota_us", directory / "cpu.cfs_period_us"]


@cache
def read_cpu_quota(root: Path, membership: Path) -> float:
    """Return the lowest cgroup CPU quota in CPUs, or infinity if there is none."""
    limit = math.inf
    with suppress(OSError):  # only Linux has cgroups
        for paths in _list_quota_files(root, membership):
            with suppress(OSError, ValueError):  # an unlimited quota is "max" in v2 and -1 in v1
                quota, period = map(
                    int, " ".join(path.read_text("utf-8") for path in paths).split()
                )
                limit = min(limit, quota / period) if quota > 0 else limit
    return limit
