import json
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

from bncli import Engine, Network, TooLarge, Variable, write_network
from bncli.native import quotas
from bncli.native.processes import process_count
from bncli.native.threads import thread_count

MB, HOST = 10**6, 10**11
V2 = ("0::/job/step", "/", "cgroup2 cgroup2 rw")
V1 = ("4:cpu,memory:/job/step\n0::/", "/", "cgroup cgroup rw,cpu,memory")
V1_IN_DOCKER = ("4:cpu,memory:/docker/1a", "/docker/1a", "cgroup cgroup rw,cpu,memory")


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Stand in for the kernel's files on control groups, on a host with ample memory."""
    monkeypatch.setattr(quotas, "_PROCESS", tmp_path)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=HOST))

    def build(layout, files):
        membership, root, kind = layout
        (tmp_path / "cgroup").write_text(f"{membership}\n")
        (tmp_path / "mountinfo").write_text(
            f"1 0 8:1 / / rw - ext4 /dev/sda rw\n2 1 0:2 {root} {tmp_path} rw shared:9 - {kind}\n"
        )
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{content}\n")

    quotas.cpu_quota.cache_clear()
    yield build
    quotas.cpu_quota.cache_clear()


JOB_OF_1_GB = {
    "job/step/memory.max": "max",
    "job/step/memory.current": 100 * MB,
    "job/memory.max": 1000 * MB,
    "job/memory.current": 700 * MB,
    "job/memory.stat": f"anon 5\nactive_file {100 * MB}\ninactive_file {200 * MB}",
}


@pytest.mark.parametrize(
    ("layout", "files", "free"),
    [
        (V2, JOB_OF_1_GB, 600 * MB),
        (V2, {"memory.max": MB, "memory.current": 2 * MB}, 0),
        (V2, {"memory.max": "max", "memory.high": 300 * MB, "memory.current": MB}, 299 * MB),
        (V2, {}, HOST),
        (V1, {"job/memory.limit_in_bytes": 2**63 - 4096, "job/memory.usage_in_bytes": MB}, HOST),
        (
            V1_IN_DOCKER,
            {
                "memory.limit_in_bytes": 1000 * MB,
                "memory.usage_in_bytes": 700 * MB,
                "memory.stat": f"inactive_file 1\ntotal_inactive_file {200 * MB}",
            },
            500 * MB,
        ),
    ],
)
def test_free_memory_is_the_least_that_any_group_leaves(machine, layout, files, free):
    machine(layout, files)
    assert quotas.free_bytes() == free


def test_a_system_without_control_groups(machine):
    assert (quotas.free_bytes(), quotas.cpu_quota()) == (HOST, None)


@pytest.mark.parametrize(
    ("layout", "files", "threads"),
    [
        (V2, {"job/step/cpu.max": "max 100000", "job/cpu.max": "250000 100000"}, 3),
        (V2, {"job/step/cpu.max": "10000 100000", "cpu.max": "400000 100000"}, 1),
        (V2, {"job/cpu.max": "9900000 100000"}, 8),
        (V1, {"job/cpu.cfs_quota_us": -1, "job/cpu.cfs_period_us": 100000}, 8),
        (V1_IN_DOCKER, {"cpu.cfs_quota_us": 200000, "cpu.cfs_period_us": 100000}, 2),
    ],
)
def test_threads_follow_the_cpu_quota(machine, monkeypatch, layout, files, threads):
    monkeypatch.delenv("BNCLI_THREADS", raising=False)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(8), raising=False)
    machine(layout, files)
    assert thread_count() == threads


@pytest.mark.parametrize(("megabytes", "compilers"), [(512, 1), (1400, 2), (64_000, 4)])
def test_as_many_compilers_start_as_memory_holds(machine, monkeypatch, megabytes, compilers):
    monkeypatch.setenv("BNCLI_THREADS", "16")
    machine(V2, {"job/memory.max": megabytes * MB, "job/memory.current": 100 * MB})
    assert process_count() == compilers


def network_with_a_tree_of_2_gb():
    """Four roots of 128 states, each two of which share a child."""
    pairs = [(a, b) for a in range(4) for b in range(a)]
    variables = [Variable(v, range(128 if v < 4 else 2)) for v in range(4 + len(pairs))]
    tables = [np.full(128, 1 / 128)] * 4 + [np.full((128, 128, 2), 0.5)] * len(pairs)
    return Network(variables, [()] * 4 + pairs, tables)


def test_a_tree_past_the_jobs_memory_is_refused(machine):
    machine(V2, JOB_OF_1_GB)
    with pytest.raises(
        TooLarge, match=r"needs 2,1[\d,]+ bytes of memory, and 600,000,000 are free"
    ):
        Engine(network_with_a_tree_of_2_gb())


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces ulimit on memory")
@pytest.mark.parametrize("flag", ["-v", "-d"])
def test_under_ulimit_a_large_tree_is_refused_and_a_small_one_answered(tmp_path, flag):
    def query(model):
        command = [sys.executable, "-m", "bncli", "query", model, "--json"]
        limited = ["sh", "-c", f'ulimit {flag} 2000000 && exec "$@"', "sh", *command]
        return subprocess.run(limited, capture_output=True, text=True)

    network = network_with_a_tree_of_2_gb()
    assert network.jt_size > 2**28  # which also compiles the kernels, free of the limit
    write_network(network, tmp_path / "model.json")
    refused = query(tmp_path / "model.json")
    assert refused.returncode == 2
    assert refused.stderr.startswith("Error: exact inference needs")
    assert json.loads(query("asia").stdout)["marginals"]["smoke"]["yes"] == pytest.approx(0.5)
