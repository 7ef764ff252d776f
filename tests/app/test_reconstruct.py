"""`act reconstruct`: the signal it writes must have the SNR that the result states."""

import json

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy.io import wavfile


def snr(signal, fit):
    return 10 * np.log10(np.nansum(abs(signal) ** 2) / np.nansum(abs(signal - fit) ** 2))


def check_residuals(result, signals, fits):
    with h5py.File(result) as file:
        for number, (signal, fit) in enumerate(zip(signals, fits, strict=True)):
            np.testing.assert_array_equal(np.isnan(signal), np.isnan(fit))
            stated = file[f"channels/{number}"].attrs["residual_energy"]
            assert np.nansum(abs(signal - fit) ** 2) == pytest.approx(stated, rel=1e-3)


@pytest.mark.filterwarnings("ignore:Chunk")
def test_every_result_and_signal_format_agrees(act, sample, tmp_path):
    for result in ("r.h5", "r.json", "r.csv"):
        act("transform", sample, "--detrend", "none", "-o", result)
        act("reconstruct", result, "-o", f"{result}.npy")
    fit = np.load(tmp_path / "r.h5.npy")
    check_residuals(tmp_path / "r.h5", [pd.read_csv(sample).signal.to_numpy()], [fit])
    for other in ("r.json.npy", "r.csv.npy"):
        np.testing.assert_allclose(np.load(tmp_path / other), fit, atol=1e-12)

    for name in ("fit.csv", "fit.wav", "fit.h5"):
        act("reconstruct", "r.h5", "-o", name)
        channel = json.loads(act("info", name, "--json").stdout)["channels"][-1]
        assert (channel["rate"], channel["samples"]) == (256, len(fit))
    np.testing.assert_allclose(pd.read_csv(tmp_path / "fit.csv").signal, fit, atol=1e-12)
    np.testing.assert_allclose(wavfile.read(tmp_path / "fit.wav")[1], fit, atol=1e-6)
    with h5py.File(tmp_path / "fit.h5") as file:
        np.testing.assert_array_equal(file["signal"], fit)


@pytest.mark.parametrize("kind", [float, complex])
def test_gaps_trends_and_several_channels(act, tmp_path, kind):
    noise = np.random.default_rng(1).normal(size=(3000, 4))
    signal = (noise[:, :2] if kind is float else noise.view(complex)) + 60000 + np.arange(3000)[:, None] / 100
    signal[700:1300, 1] = np.nan
    np.save(tmp_path / "in.npy", signal)
    act("transform", "in.npy", "--rate", 100, "--start", 1, "--effort", "fast", "-o", "r.h5")
    act("reconstruct", "r.h5", "-o", "fit.npy")
    fit = np.load(tmp_path / "fit.npy")
    check_residuals(tmp_path / "r.h5", signal[100:].T, fit.T)

    act("reconstruct", "r.h5", "--channels", 2, "--trend", "off", "-o", "bare.npy")
    assert np.nanmax(abs(np.load(tmp_path / "bare.npy"))) < 10


def test_rows_in_any_order_give_the_same_long_signal(act, tmp_path):
    starts = np.arange(20000) * 0.6
    atoms = pd.DataFrame({"channel": "x", "start_s": starts, "end_s": starts + 2, "time_s": starts + 1})
    atoms = atoms.assign(frequency_hz=7, width_s=0.3, chirp_hz_per_s=1, amplitude=2, phase_rad=0.5, energy=1)
    atoms.sample(frac=1, random_state=1).to_csv(tmp_path / "shuffled.csv", index=False)
    atoms.to_csv(tmp_path / "sorted.csv", index=False)
    assert "--rate" in act("reconstruct", "sorted.csv", "-o", "fit.npy", status=1).stderr

    u = np.arange(200) / 100 - 1
    wanted = np.zeros(19999 * 60 + 200)
    for first in range(0, 20000 * 60, 60):
        wanted[first : first + 200] += 2 * np.exp(-0.5 * (u / 0.3) ** 2) * np.cos(2 * np.pi * (7 * u + u * u / 2) + 0.5)
    for name in ("sorted.csv", "shuffled.csv"):
        act("reconstruct", name, "--rate", 100, "-o", "fit.npy")
        np.testing.assert_allclose(np.load(tmp_path / "fit.npy"), wanted, atol=1e-8)


def test_limits_keep_one_event_and_leave_out_the_trend(act, sample, tmp_path):
    np.save(tmp_path / "in.npy", pd.read_csv(sample).signal + 100)
    act("transform", "in.npy", "--rate", 256, "--order", "auto", "-o", "r.json")
    act("reconstruct", "r.json", "--freq", "10:14", "--width", "0.1:", "--chirp", "-5:5", "-o", "fit.npy")
    u = np.arange(2048) / 256 - 3.1
    assert snr(1.5 * np.exp(-0.5 * (u / 0.3) ** 2) * np.cos(2 * np.pi * 12 * u + 1), np.load(tmp_path / "fit.npy")) > 30


def test_whitening_is_undone(act, sample, tmp_path):
    signal = 1e-21 * (pd.read_csv(sample).signal.to_numpy() + 5)
    np.save(tmp_path / "in.npy", signal)
    act("transform", "in.npy", "--rate", 256, "--whiten", "-o", "r.h5")
    act("reconstruct", "r.h5", "-o", "fit.npy")
    assert snr(signal - 5e-21, np.load(tmp_path / "fit.npy") - 5e-21) > 18
    act("reconstruct", "r.h5", "--whitened", "-o", "white.npy")
    assert np.load(tmp_path / "white.npy").std() > 1


def test_it_overwrites_neither_the_result_nor_its_recording(act, tmp_path):
    np.save(tmp_path / "in.npy", np.arange(100.0) % 7)
    act("transform", "in.npy", "--rate", 10, "-o", "r.h5")
    for name in ("r.h5", "in.npy"):
        assert "overwrite" in act("reconstruct", "r.h5", "-o", name, status=2).stderr
    assert "not a signal" in act("transform", "r.h5", status=1).stderr
    assert "not a result" in act("reconstruct", "in.npy", "-o", "fit.csv", status=1).stderr


def test_mixed_rates_need_hdf5_or_a_choice(act, shared, tmp_path):
    act("transform", shared / "formats/edf_mixed_rates.edf", "--effort", "fast", "-o", "r.h5")
    assert "--channels" in act("reconstruct", "r.h5", "-o", "fit.csv", status=2).stderr
    act("reconstruct", "r.h5", "-o", "fit.h5")
    with h5py.File(tmp_path / "r.h5") as result, h5py.File(tmp_path / "fit.h5") as fit:
        wanted = {(channel.attrs["rate_hz"], channel.attrs["samples"]) for channel in result["channels"].values()}
        assert {(table.attrs["rate"], len(table)) for table in fit.values()} == wanted


def test_real_eeg_goes_through_hdf5_and_back(act, shared, tmp_path):
    recording = shared / "recordings/muse_lsl_ssvep.csv"
    act("transform", recording, "--rate", 256, "--backend", "cpu", "-o", "r.h5")
    act("reconstruct", "r.h5", "-o", "fit.csv")
    fit = pd.read_csv(tmp_path / "fit.csv").drop(columns="time_s")
    check_residuals(tmp_path / "r.h5", pd.read_csv(recording)[fit.columns].to_numpy().T, fit.to_numpy().T)
