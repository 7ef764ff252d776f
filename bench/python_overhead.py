"""What Python adds to a batch: chirplet on an array, against the fitting alone and against `act transform`."""

import argparse
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import chirplet
import numpy as np


def cost(work: Callable[[], object]) -> tuple[float, float]:
    """Seconds on the clock, and of processor time in all threads and child processes."""
    began, used = time.perf_counter(), sum(os.times()[:4])
    work()
    return time.perf_counter() - began, sum(os.times()[:4]) - used


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="build/bin/act")
    parser.add_argument("--backend", default="cpu")
    parser.add_argument("--windows", type=int, default=2048)
    parser.add_argument("--repeats", type=int, default=5)
    given = parser.parse_args()

    x = np.random.default_rng(0).standard_normal((8, given.windows // 8 * 512), np.float32)
    shares = []

    def in_python() -> None:
        began = time.perf_counter()
        result = chirplet.transform(x, rate=256, overlap=0, backend=given.backend)
        assert len(result.atoms) > 0
        shares.append((time.perf_counter() - began) / result.seconds)

    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder, "x.npy"), x)
        flags = ["--rate", "256", "--overlap", "0", "--layout", "rows", "--backend", given.backend, "--top", "1"]
        command = [given.program, "transform", str(Path(folder, "x.npy")), *flags]
        costs = [
            (cost(in_python), cost(lambda: subprocess.run(command, check=True, capture_output=True)))
            for _ in range(given.repeats)
        ]
    ours, theirs = np.min(costs, axis=0)
    hardware = chirplet.transform(x[0, :512], rate=256, backend=given.backend).hardware
    print(f"{given.windows} windows of 512 samples, order 10, single precision, {given.backend} on {hardware}")
    print(f"chirplet.transform  {ours[0]:.3f} s, {ours[1]:.2f} s of processor time")
    print(f"act transform       {theirs[0]:.3f} s, {theirs[1]:.2f} s of processor time")
    print(f"Python / command    {ours[0] / theirs[0]:.3f}, {ours[1] / theirs[1]:.3f} in processor time")
    print(f"Python / its fitting alone  {np.median(shares):.3f}")


if __name__ == "__main__":
    main()
