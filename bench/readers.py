"""Times `act info` against pandas on text, and shows how its time and memory grow with a file ten times as long."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import soundfile

ROOT = Path(__file__).resolve().parent.parent
RATE = 256
MINUTE = np.random.default_rng(0).normal(0, 30, (60 * RATE, 64))


def write_table(path: Path, minutes: int, columns: int, number: str, is_stamped: bool) -> None:
    rows = [",".join(number % value for value in row) + "\n" for row in MINUTE[:, :columns]]
    with path.open("w") as file:
        file.write("time," * is_stamped + ",".join(f"c{i}" for i in range(columns)) + "\n")
        for minute in range(minutes):
            stamped = (f"{60 * minute + i / RATE:.3f},{row}" for i, row in enumerate(rows))
            file.writelines(stamped if is_stamped else rows)


def write_edf(path: Path, minutes: int) -> None:
    count = MINUTE.shape[1]
    fixed = [("0", 168), ("01.01.2400.00.00", 16), (256 * (count + 1), 52), (60 * minutes, 8), (1, 8), (count, 4)]
    each = [("EEG", 16), ("", 80), ("uV", 8), (-3276.8, 8), (3276.7, 8), (-32768, 8), (32767, 8), ("", 80)]
    each += [(RATE, 8), ("", 32)]
    header = "".join(str(value).ljust(width) for value, width in fixed)
    header += "".join(str(value).ljust(width) * count for value, width in each)
    records = (10 * MINUTE).astype("<i2").reshape(60, RATE, count).transpose(0, 2, 1).tobytes()
    with path.open("wb") as file:
        file.write(header.encode())
        file.writelines([records] * minutes)


def samples(minutes: int) -> np.ndarray:
    return np.tile(MINUTE[:, :8].astype(np.float32) / 200, (minutes, 1))


def write_npy(path: Path, minutes: int) -> None:
    with path.open("wb") as file:
        np.save(file, samples(minutes))


def write_hdf5(path: Path, minutes: int) -> None:
    with h5py.File(path, "w") as file:
        file.create_dataset("x", data=samples(minutes), chunks=True)


CASES: dict[str, Callable[[Path, int], None]] = {
    "text, time and 8 channels": lambda path, minutes: write_table(path, minutes, 8, "%.3f", True),
    "text, 1 channel, 19 digits": lambda path, minutes: write_table(path, minutes, 1, "%.18e", False),
    "EDF, 64 channels": write_edf,
    "WAV, 8 channels": lambda path, minutes: soundfile.write(path, samples(minutes), RATE, format="WAV"),
    "NPY, 8 channels": write_npy,
    "HDF5, 8 channels": write_hdf5,
}


def run_act(program: Path, path: Path, minutes: int) -> float:
    """The peak memory in MiB. GNU time starts it, or the peak would include this process's own."""
    done = subprocess.run(["time", "-f", "%M", program, "info", "--json", path], capture_output=True, check=True)
    if json.loads(done.stdout)["channels"][0]["samples"] != 60 * RATE * minutes:
        sys.exit(f"{path} was misread")
    return int(done.stderr.split()[-1]) / 1024


def least_time(work: Callable[[], object], repeats: int) -> float:
    """Processor time, of this process and its children: other work on the machine disturbs it least."""

    def used() -> float:
        times = os.times()
        return time.process_time() + times.children_user + times.children_system

    def once() -> float:
        start = used()
        work()
        return used() - start

    return min(once() for _ in range(repeats))


def measure(program: Path, path: Path, name: str, minutes: int, repeats: int) -> str:
    CASES[name](path, minutes)
    peak = run_act(program, path, minutes)
    seconds = least_time(lambda: run_act(program, path, minutes), repeats)
    line = f"{name:28} {minutes:7} {path.stat().st_size / 2**20:7.0f} {seconds:7.2f} {peak:8.1f}"
    if name.startswith("text"):
        pandas_seconds = least_time(lambda: pd.read_csv(path), repeats)
        line += f" {pandas_seconds:9.2f} {pandas_seconds / max(seconds, 0.01):8.2f}"
    return line


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/act")
    parser.add_argument("--minutes", type=int, default=48, help="of the shorter recording, at 256 Hz")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    print(f"{'file':28} minutes     MiB   act s peak MiB  pandas s    ratio")
    with tempfile.TemporaryDirectory() as folder:
        for name in CASES:
            for minutes in (arguments.minutes, 10 * arguments.minutes):
                print(measure(arguments.program, Path(folder) / "signal", name, minutes, arguments.repeats), flush=True)


if __name__ == "__main__":
    main()
