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
from cortexsim.experiments import Experiment, Model, sweep
from cortexsim.experiments.sweeps import dispatch, executors, jobs, result_cache
from cortexsim.experiments.sweeps.plan import learn, replicates

# An event brings a second set of stimuli, which must reach the worker too.
EVENTFUL = {"events": [{"step": 3, "lesion": [[0, 0]], "stimuli": {"planted": "ring:12"}}]}


def assert_same_bits_as_alone(results):
    for row in results.rows:
        if row["status"] == "done":
            alone = Experiment.prepare(Model.load(results.folder / row["folder"] / "model.toml"))
            assert np.array_equal(results.load(row).weights, alone.run().weights)


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_killed_process_is_one_failed_run_and_the_rest_have_one_thread(
    tiny, tmp_path, monkeypatch
):
    def fragile(experiment, threads):
        from threadpoolctl import threadpool_info

        seed = experiment.model.table["seed"]
        if seed == 1:
            psutil.Process().kill()
        if seed == 2:
            raise MemoryError
        pools = [pool["num_threads"] for pool in threadpool_info()]
        most = max(threads, cs.threads.default_threads(), *pools)
        shared = len(list(scratch.glob("cortexsim-*/*")))
        facts = {"threads": most, "process": os.getpid(), "shared": shared}
        return learn(experiment, threads)[0], facts

    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    runs = replicates({}, tiny.override(EVENTFUL), range(6), fragile)
    results = dispatch.execute(runs, tmp_path, 2, None, False)
    assert [row["seed"] for row in results.failed] == [1, 2]
    assert "worker was lost" in results.failed[0]["error"]
    assert "Out of memory" in results.failed[1]["error"]
    done = results.finished({})
    assert {row["threads"] for row in done} == {1}
    assert all(2 <= row["shared"] <= 2 * 3 for row in done)  # of 2 × 6 sets of stimuli
    assert not list(scratch.glob("cortexsim-*"))
    assert not any(psutil.pid_exists(row["process"]) for row in done)
    assert_same_bits_as_alone(results)


def test_fewer_runs_are_under_way_when_memory_is_short(tiny, monkeypatch):
    stimuli = [Experiment.prepare(tiny).stimuli]
    for free, runs in [(2**40, 8), (2**30, 2), (0, 1)]:
        monkeypatch.setattr(executors.limits, "available_memory", lambda free=free: free)
        with contextlib.closing(executors.hire(8, None, runs=20)) as hired:
            assert hired.capacity(stimuli) == runs


def test_a_worker_with_another_version_refuses(tiny, monkeypatch):
    job, stimuli = jobs.Job.split(Experiment.prepare(tiny), learn)
    monkeypatch.setattr(jobs, "code_version", lambda: "0.0.1")
    assert "same version" in jobs.perform(job, 1, *stimuli).row["error"]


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
    """A scheduler's address, and two worker processes that nothing restarts."""
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    options["scheduler_kwargs"] = {"dashboard": False}
    with distributed.LocalCluster(n_workers=0, silence_logs=50, **options) as scheduler:
        address = scheduler.scheduler_address
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--nthreads", "1"]
        command += ["--host", "127.0.0.1", "--no-nanny", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0", "--local-directory", tmp_path]
        processes = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            scheduler.wait_for_workers(2, timeout=120)
            yield address, processes
        finally:
            for process in processes:
                process.kill()
                process.wait()


def test_a_cluster_needs_no_files_and_survives_a_killed_worker(
    tiny, cluster, tmp_path, monkeypatch, no_pages
):
    import distributed

    address, processes = cluster
    sent, scatter = [], distributed.Client.scatter

    def counted(client, data, **options):
        sent.extend(data)
        return scatter(client, data, **options)

    monkeypatch.setattr(distributed.Client, "scatter", counted)
    alphas = {"rule.alpha": [0.1, 0.3, 0.5, 0.9]}
    results = sweep(tiny.override(EVENTFUL), alphas, 2, out=tmp_path / "a", scheduler=address)
    assert not results.failed
    assert len(sent) == len({stimuli.fingerprint for stimuli in sent}) == 2 * 2
    assert_same_bits_as_alone(results)

    # Now the samples are in a file that is gone before any worker could look for it, and the
    # worker that holds them is killed with runs under way.
    file = tmp_path / "samples.npy"
    np.save(file, np.random.default_rng(0).laplace(size=(1500, 12)))
    model = tiny.override({"stimuli.samples": str(file)})
    submit, calls = executors.Cluster.submit, []

    def sabotaged(self, job, stimuli):
        calls.append(job)
        file.unlink(missing_ok=True)
        future = submit(self, job, stimuli)
        if len(calls) == 6:
            holders = self._client.who_has(list(self._sent.values()))
            victim = next(iter(holders.values()))[0]
            killed = self._client.run(os.getpid)[victim]
            next(process for process in processes if process.pid == killed).kill()
        return future

    monkeypatch.setattr(executors.Cluster, "submit", sabotaged)
    alone = sweep(model, alphas, 3, out=tmp_path / "here", workers=1)
    results = sweep(model, alphas, 3, out=tmp_path / "there", scheduler=address)
    assert not results.failed
    assert sum(process.poll() is None for process in processes) == 1
    for ours, theirs in zip(results.rows, alone.rows, strict=True):
        assert np.array_equal(results.load(ours).weights, alone.load(theirs).weights)

    # Runs whose stimuli are lost altogether, again and again, end as failures and not in a loop.
    def forgetful(self, job, stimuli):
        future = submit(self, job, stimuli)
        self._client.cancel(list(self._sent.values()))
        return future

    monkeypatch.setattr(executors.Cluster, "submit", forgetful)
    sent.clear()
    (lost,) = sweep(tiny.override({"steps": 1500}), out=tmp_path / "b", scheduler=address).failed
    assert "worker was lost" in lost["error"]
    assert len(sent) == executors.Cluster.attempts


def test_workers_and_a_scheduler_exclude_each_other(tiny, tmp_path):
    with pytest.raises(cs.CortexsimError, match="own workers"):
        sweep(tiny, out=tmp_path, workers=2, scheduler="tcp://127.0.0.1:8786")
    with pytest.raises(cs.CortexsimError, match="scheduler's address"):
        sweep(tiny, out=tmp_path, scheduler="")
    assert not (tmp_path / result_cache.INDEX).exists()
