"""`python -m chirplet batch` on real Dask processes on loopback, judged by `act batch`."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time

import chirplet
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")
from chirplet import cluster  # noqa: E402

FLAGS = ["--rate", "256", "--order", "4", "--chirp", "-50:50", "--backend", "cpu"]
TIMED = ["search_s", "refine_s", "fit_s", "elapsed_s", "times_real_time"]


def make_inputs(folder, count, seconds):
    for number in range(count):
        path = folder / f"in/site{number % 2}/night {number}.npy"
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, np.random.default_rng(number).standard_normal(256 * seconds))


def wait_for(condition):
    deadline = time.monotonic() + 180
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def assert_same_batch(ours, theirs, results):
    def listing(folder):
        return sorted(path.relative_to(folder) for path in folder.rglob("*"))

    assert listing(ours) == listing(theirs)
    names = [name for name in listing(ours) if name.suffix == ".h5"]
    assert len(names) == results
    for name in names:
        assert chirplet.load(ours / name).atoms.tobytes() == chirplet.load(theirs / name).atoms.tobytes() != b""
    pd.testing.assert_frame_equal(*(pd.read_csv(one / "summary.csv").drop(columns=TIMED) for one in (ours, theirs)))
    assert "night 0" in (ours / "report.html").read_text()


@pytest.fixture
def start(tmp_path):
    """Starts a Python module, and ends it with the test."""
    with contextlib.ExitStack() as stack:

        def started(*words, cwd=tmp_path, **options):
            process = stack.enter_context(
                subprocess.Popen([sys.executable, "-m", *map(str, words)], cwd=cwd, **options)
            )
            stack.callback(process.kill)
            return process

        yield started


def test_a_worker_is_lost_midway_and_every_result_still_comes(act, start, tmp_path):
    make_inputs(tmp_path, 10, 120)
    act("batch", "in", "-o", "local", *FLAGS)

    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    start("distributed.cli.dask_scheduler", *loopback, "--port", 0, "--scheduler-file", "scheduler.json")
    wait_for(lambda: (tmp_path / "scheduler.json").exists() and (tmp_path / "scheduler.json").read_text().endswith("}"))
    address = json.loads((tmp_path / "scheduler.json").read_text())["address"]
    # The one that is left works in another folder, as a cluster's usually do.
    (tmp_path / "elsewhere").mkdir()
    worker = ["distributed.cli.dask_worker", address, *loopback, "--no-nanny", "--nthreads", 1]
    victim, _ = start(*worker), start(*worker, cwd=tmp_path / "elsewhere")
    with distributed.Client(address) as client:
        client.wait_for_workers(2, timeout=180)
    batch = start("chirplet", "batch", "in", "-o", "spread", "--scheduler", address, *FLAGS, stderr=subprocess.PIPE)

    def caught_writing():
        if not any((tmp_path / "spread").rglob("*.h5")):
            return False
        os.kill(victim.pid, signal.SIGSTOP)
        os.waitpid(victim.pid, os.WUNTRACED)
        if any((tmp_path / "spread").rglob(f".*.h5.{victim.pid}-*.part")):
            return True
        os.kill(victim.pid, signal.SIGCONT)
        assert batch.poll() is None
        return False

    wait_for(caught_writing)
    victim.kill()
    assert b" 0 failed" in batch.communicate(timeout=300)[1]
    assert batch.returncode == 0
    assert_same_batch(tmp_path / "spread", tmp_path / "local", 10)


def test_without_an_address_a_local_cluster_runs_and_resumes_with_the_command(act, start, tmp_path):
    make_inputs(tmp_path, 3, 4)
    (tmp_path / "in/broken.edf").write_text("not a recording")
    act("batch", "in", "-o", "local", "--pages", *FLAGS, status=1)
    batch = start("chirplet", "batch", "in", "-o", "spread", "--pages", *FLAGS, stderr=subprocess.PIPE, text=True)
    lines = batch.communicate(timeout=300)[1].splitlines()
    assert batch.returncode == 1
    assert (
        len(lines) == 2 and "in/broken.edf" in lines[0] and "3 fitted, 0 skipped as already done, 1 failed" in lines[1]
    )
    assert_same_batch(tmp_path / "spread", tmp_path / "local", 3)
    assert "3 skipped" in act("batch", "in", "-o", "spread", *FLAGS, status=1).stderr


def test_a_file_that_kills_every_worker_fails_alone(tmp_path, monkeypatch):
    make_inputs(tmp_path, 3, 4)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cluster, "_FEWEST_TASKS", 1)

    def fatal_for_one(run, items):
        from chirplet import cluster

        return os._exit(1) if any("night 1" in item[0] for item in items) else cluster._run_share(run, items)

    monkeypatch.setattr(cluster, "_run_share", fatal_for_one)
    with dask.config.set({"distributed.scheduler.allowed-failures": 0}), cluster.local_cluster(1) as local:
        outcomes = cluster.batch("in", "out", scheduler=local, rate=256, order=2)
    assert ["died" in outcome.error for outcome in outcomes] == ["night 1" in outcome.input for outcome in outcomes]
    assert sorted(pd.read_csv("out/summary.csv")["status"]) == ["failed", "ok", "ok"]
    expected = chirplet.transform(outcomes[0].input, rate=256, order=2)
    assert_array_equal(chirplet.load(outcomes[0].result).atoms["time_s"], expected.atoms["time_s"])


@pytest.mark.parametrize(("words", "status"), [(["--order", "many"], 2), (["--backend", "abacus"], 2), ([], 1)])
def test_mistakes_get_one_line_before_any_cluster_starts(tmp_path, monkeypatch, capsys, words, status):
    from chirplet.__main__ import main

    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    make_inputs(tmp_path, 1 if words else 0, 1)
    assert main(["batch", "in", "-o", "out", *words]) == status
    [line] = capsys.readouterr().err.splitlines()
    assert (words[0] if words else "no signal files") in line
