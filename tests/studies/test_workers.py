"""Sweeps in other processes: joblib's, and those of a Dask cluster on this machine."""

import contextlib
import os
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest

import cortexsim as cs
from cortexsim._util.threads import default_threads
from cortexsim.experiments import Experiment, Model, sweep
from cortexsim.experiments.sweeps import dispatch, executors, jobs, result_cache
from cortexsim.experiments.sweeps.plan import learn, replicates

# An event brings a second set of stimuli, which must reach the worker too.
EVENTFUL = {"events": [{"step": 3, "lesion": [[0, 0]], "stimuli": {"planted": "ring:12"}}]}


def assert_identical_to_lone_runs(results):
    for row in results.rows:
        if row["status"] == "done":
            alone = Experiment.prepare(Model.load(results.folder / row["folder"] / "model.toml"))
            assert np.array_equal(results.load(row).weights, alone.run().weights)


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_killed_process_is_one_failed_run_and_the_rest_have_one_thread(tiny, tmp_path):
    def fragile(experiment, threads):
        from threadpoolctl import threadpool_info

        seed = experiment.model.table["seed"]
        if seed == 1:
            psutil.Process().kill()
        if seed == 2:
            raise MemoryError
        pools = [pool["num_threads"] for pool in threadpool_info()]
        most = max(threads, default_threads(), *pools)
        facts = {"threads": most, "process": os.getpid()}
        return learn(experiment, threads)[0], facts

    runs = replicates({}, tiny.override(EVENTFUL), range(6), fragile)
    results = dispatch.execute(runs, tmp_path, 2, None, False)
    assert [row["seed"] for row in results.failed] == [1, 2]
    assert "worker was lost" in results.failed[0]["error"]
    assert "Out of memory" in results.failed[1]["error"]
    done = results.finished({})
    assert {row["threads"] for row in done} == {1}
    assert not any(psutil.pid_exists(row["process"]) for row in done)
    assert_identical_to_lone_runs(results)


def test_fewer_runs_are_under_way_when_memory_is_short(tiny, monkeypatch):
    stimuli = [Experiment.prepare(tiny).stimuli]
    for free, runs in [(2**40, 8), (2**30, 2), (0, 1)]:
        monkeypatch.setattr(executors.limits, "available_memory", lambda free=free: free)
        with contextlib.closing(executors.executor_for(8, None, runs=20)) as executor:
            assert executor.capacity(stimuli) == runs


def test_a_worker_with_another_version_refuses(tiny, tmp_path, monkeypatch):
    job, stimuli = jobs.split(Experiment.prepare(tiny), learn, tmp_path)
    monkeypatch.setattr(jobs, "code_version", lambda: "0.0.1")
    assert "same version" in jobs.perform(job, 1, stimuli).row["error"]


@pytest.mark.skipif(sys.platform == "win32", reason="sends Ctrl-C to a process group")
def test_ctrl_c_keeps_the_finished_runs_and_leaves_no_process(tiny, tmp_path):
    file, out = tmp_path / "sweep.toml", tmp_path / "out"
    file.write_text(f"{tiny.to_toml()}\n[vary]\nsteps = [1, 2, 3, 10_000_000, 20_000_000]\n")
    command = [sys.executable, "-m", "cortexsim", "sweep", file, "--out", out, "--workers", "2"]
    # A shell's background jobs ignore Ctrl-C, and so would their children.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True) as process:
        try:
            until(lambda: len(list(out.glob("runs/*/run.json"))) == 3)
            children = psutil.Process(process.pid).children()
            os.killpg(process.pid, signal.SIGINT)
            complaint = process.communicate(timeout=60)[1].decode()
        finally:
            process.kill()
    assert process.returncode == 130
    assert "Finished runs are kept" in complaint
    assert "Traceback" not in complaint
    for child in children:
        until(lambda child=child: not child.is_running() or child.status() == "zombie")
    assert sweep(file, {"steps": [1, 2, 3]}, out=out, workers=1).reused == 3


@pytest.fixture
def cluster(tmp_path):
    """A scheduler's address, and four worker processes that nothing restarts."""
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    options["scheduler_kwargs"] = {"dashboard": False}
    with distributed.LocalCluster(n_workers=0, silence_logs=50, **options) as scheduler:
        address = scheduler.scheduler_address
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--nthreads", "1"]
        command += ["--host", "127.0.0.1", "--no-nanny", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0", "--local-directory", tmp_path]
        processes = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(4)]
        try:
            scheduler.wait_for_workers(4, timeout=120)
            yield address, processes
        finally:
            for process in processes:
                process.kill()
                process.wait()


def test_a_cluster_needs_no_files_and_a_fatal_run_kills_three_workers(
    tiny, cluster, tmp_path, monkeypatch, no_pages
):
    address, processes = cluster
    file = tmp_path / "samples.npy"
    np.save(file, np.random.default_rng(0).laplace(size=(1500, 12)))
    model = tiny.override({"stimuli.samples": str(file)})
    alone = sweep(model, seeds=4, out=tmp_path / "here", workers=1)

    class Cubic(cs.rules.Rule):
        def fire(self, u):
            return u**2

        def learn(self, u, y, v):
            return u * (y + v)

    objects = {"graph": {"mine": cs.topology.ring(12)}, "rule": {"cubic": Cubic()}}
    assert not sweep(tiny, objects, out=tmp_path / "objects", scheduler=address).failed
    submit, sent = executors.Cluster.submit, set()

    def without_the_file(self, job, stimuli):
        file.unlink(missing_ok=True)
        future = submit(self, job, stimuli)
        sent.add(self._sent[1].key)
        return future

    def fatal(experiment, threads):
        if experiment.model.table["seed"] == 1:
            psutil.Process().kill()
        return learn(experiment, threads)

    monkeypatch.setattr(executors.Cluster, "submit", without_the_file)
    runs = replicates({}, model, range(4), fatal)
    results = dispatch.execute(runs, tmp_path / "there", None, address, False)
    assert [row["seed"] for row in results.failed] == [1]
    assert "worker was lost" in results.failed[0]["error"]
    assert sum(process.poll() is None for process in processes) == 1
    assert len(sent) == 1
    for row in results.finished({}):
        here = alone.load(alone.rows[row["seed"]])
        assert np.array_equal(results.load(row).weights, here.weights)


def test_workers_and_a_scheduler_exclude_each_other(tiny, tmp_path):
    with pytest.raises(cs.CortexsimError, match="own workers"):
        sweep(tiny, out=tmp_path, workers=2, scheduler="tcp://127.0.0.1:8786")
    with pytest.raises(cs.CortexsimError, match="scheduler's address"):
        sweep(tiny, out=tmp_path, scheduler="")
    assert not (tmp_path / result_cache.INDEX).exists()
