"""A Dask cluster that cannot run our units. It listens on loopback only."""

import subprocess
import sys
from pathlib import Path

import distributed
import pytest
from fakes.harness import conformance

from conformance.core.errors import RunError
from conformance.sweep import cluster

SCHEDULER = """
import sys
from distributed import LocalCluster

settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
with LocalCluster(n_workers=0, processes=False, protocol="tcp://", **settings) as cluster:
    print(cluster.scheduler_address, flush=True)
    sys.stdin.read()
"""


def without_our_package(script, folder, *arguments):
    """With -S no .pth file is read, and so an editable install is not found."""
    packages = {"PYTHONPATH": str(Path(distributed.__file__).parents[1])}
    command = [sys.executable, "-S", "-c", script, *arguments]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    return subprocess.Popen(command, cwd=folder, env=packages, text=True, **pipes)


def test_a_scheduler_without_our_package_is_named_with_what_to_install(tmp_path):
    with without_our_package(SCHEDULER, tmp_path) as scheduler:
        address = scheduler.stdout.readline().strip()
        done = conformance("sweep", "-t", "fake", "--budget", 5, "--scheduler", address, "--out", tmp_path / "out")
    assert done.returncode == 3
    assert f"the Dask scheduler at {address} cannot import conformance" in done.stderr
    assert "Traceback" not in done.stderr


WORKER = """
import asyncio, sys
from distributed import Worker

async def main():
    async with Worker(sys.argv[1], host="127.0.0.1", dashboard_address="127.0.0.1:0", nthreads=1) as worker:
        print(worker.address, flush=True)
        await asyncio.to_thread(sys.stdin.read)

asyncio.run(main())
"""


@pytest.mark.accept
def test_a_worker_without_our_package_is_named(tmp_path):
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with (
        distributed.LocalCluster(n_workers=0, processes=False, protocol="tcp://", **settings) as local,
        without_our_package(WORKER, tmp_path, local.scheduler_address) as worker,
    ):
        message = f"the Dask worker at {worker.stdout.readline().strip()} cannot import conformance"
        with pytest.raises(RunError, match=message), cluster.connected(local.scheduler_address):
            pass
