"""Checks what the manual says that its examples find."""

import io
import os
import re
import subprocess
import sys
from pathlib import Path

import chirplet
import numpy as np
import pandas as pd
import pytest
from pytest import approx

ROOT = Path(__file__).resolve().parents[2]
SAMPLES = ROOT / "data/samples"


def test_the_script_makes_the_samples(tmp_path):
    subprocess.run([sys.executable, SAMPLES / "make_samples.py", tmp_path], check=True)
    described = re.findall(r"^\| `(.+?)`", (SAMPLES / "README.md").read_text(encoding="utf-8"), re.MULTILINE)
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted(described)
    for name in described:
        assert (tmp_path / name).read_bytes() == (SAMPLES / name).read_bytes(), name


def test_the_examples_of_settings_find_what_the_samples_were_made_of(program, tmp_path):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/settings.md").read_text(encoding="utf-8"), re.DOTALL)
    (tmp_path / "data").symlink_to(ROOT / "data")
    environment = os.environ | {"PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(["bash", "-ec", "".join(blocks)], cwd=tmp_path, env=environment, check=True)

    def found(name):
        return pd.read_csv(tmp_path / name).sort_values("time_s")

    assert list(found("spindles.csv").time_s) == approx([6.5, 21, 33.5, 51], abs=0.1)
    assert list(found("spindles.csv").frequency_hz) == approx([13, 12.2, 14, 12.6], abs=0.1)
    assert list(found("complexes.csv").time_s) == approx([19.8, 43], abs=0.1)
    assert list(found("alpha.csv").time_s) == approx([9, 9, 15.5, 15.5], abs=0.1)
    assert list(found("targets.csv").frequency_hz) == approx([6, -9], abs=0.1)
    merger = found("merger.csv")
    assert merger.time_s.between(9.5, 10.02).all()
    assert merger.frequency_hz.iloc[0] < 45 and merger.frequency_hz.iloc[-1] > 90

    bird = chirplet.load(tmp_path / "bird.h5").to_dataframe()
    assert len(bird) == approx(30, abs=6)
    assert any(bird.time_s.between(0.1, 0.24)) and not any(bird.time_s.between(0.56, 0.74))
    whistle = bird.loc[bird.energy.idxmax()]
    assert [whistle.frequency_hz, whistle.chirp_hz_per_s] == approx([3000, 11400], rel=0.02)


@pytest.fixture
def strongest(act, shared):
    """The atoms of a public recording, with flags that docs/method.md gives."""

    def fit(name, flags, *more):
        assert f"`{flags}`" in (ROOT / "docs/method.md").read_text(encoding="utf-8")
        printed = act("transform", shared / "recordings" / name, *flags.split(), *more, "-o", "-").stdout
        return pd.read_csv(io.StringIO(printed)).sort_values("energy", ascending=False, ignore_index=True)

    return fit


def test_the_known_events_of_public_recordings_are_found(strongest):
    spindles = strongest("eeg_n2_spindles_200hz.edf", "--freq 11:16 --width 0.15:1 --chirp -3:3 --order auto")[:2]
    assert list(spindles.time_s) == approx([13.4, 3.7], abs=0.1)
    assert list(spindles.frequency_hz) == approx([12.1, 12.8], abs=0.1)
    bat = strongest("bat_horseshoe_call.wav", "--total-snr 20")[:6]
    assert bat.frequency_hz[0] == approx(107e3, abs=1e3)
    assert [bat.chirp_hz_per_s.min(), bat.chirp_hz_per_s.max()] == approx([-11e6, 11e6], rel=0.2)
    movements = strongest("radar_breathing_slowtime_iq.npy", "--freq -5:5 --order auto", "--rate", 63.451777)
    assert [*movements.time_s, *movements.frequency_hz] == approx([4.8, 13.3, -0.9, -1.2], abs=0.3)
    strain = strongest("H-H1_LOSC_4_V2-1126259446-32.hdf5", "--whiten --freq 20:500 --order auto")[:2]
    assert list(strain.time_s) == approx([16.42, 16.38], abs=0.015)
    assert list(strain.frequency_hz) == approx([136, 50], rel=0.2)


def test_with_no_stop_the_edge_of_a_view_leaves_no_hole_in_a_baseline(shared):
    # Rounding alone moves one fit by up to half a decibel. Holes cost two.
    ecg = np.load(shared / "long/ecg_360hz.npy")
    fits = [chirplet.transform(gain * ecg, rate=360, detrend="none") for gain in (1, 1.1, 1.2, 1.3, 1.4)]
    assert np.median([fit.snr for fit in fits]) > 21
