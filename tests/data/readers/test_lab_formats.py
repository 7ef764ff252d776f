"""The formats that laboratories save: values, names, units, rates and gaps."""

import gzip
import json
import resource
import shutil
import struct
import subprocess
import sys
import tarfile
import zipfile

import h5py
import lab_files
import numpy as np
import pytest
import scipy.io
import soundfile

COUNTS = np.random.default_rng(1).integers(-120, 120, (3, 1200))
NOISE = np.random.default_rng(2).uniform(-0.4, 0.4, 20000)


def assert_holds(found, rows, rate=None, names=None):
    """`rows` has NaN in its gaps."""
    channels = found["channels"]
    assert [(c["samples"], c["missing"]) for c in channels] == [(np.isfinite(r).sum(), np.isnan(r).sum()) for r in rows]
    np.testing.assert_allclose([c["mean"] for c in channels], [np.nanmean(row) for row in rows], rtol=1e-6, atol=1e-9)
    np.testing.assert_allclose([c["rms"] for c in channels], [np.nanmean(row**2.0) ** 0.5 for row in rows], rtol=1e-6)
    assert rate is None or [c["rate"] for c in channels] == list(np.broadcast_to(rate, len(channels)))
    assert names is None or [c["name"] for c in channels] == names


def gapped(rows, at, length):
    return np.insert(np.asarray(rows, dtype=float), [at] * length, np.nan, axis=-1)


def spans(found):
    return [(pytest.approx(gap["start_s"]), pytest.approx(gap["end_s"])) for gap in found["gaps"]]


def test_the_files_that_the_first_release_misread(program, shared):
    check = [sys.executable, shared.parent / "tools/check_files.py", program, shared / "faults"]
    done = subprocess.run(check, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("vectorised", [False, True])
@pytest.mark.parametrize(
    ("binary", "stored", "more"),
    [
        ("INT_16", "<i2", ""),
        ("INT_32", ">i4", "UseBigEndianOrder=YES\n"),
        ("IEEE_FLOAT_32", "<f4", ""),
        ("", "f8", "[ASCII Infos]\nSkipLines=1\n"),
    ],
)
def test_brainvision(info, tmp_path, vectorised, binary, stored, more):
    about = {"binary": binary, "vectorised": vectorised, "more": more, "markers": [(0, 0), (500, 3.5)]}
    lab_files.brainvision(tmp_path / "a.vhdr", COUNTS.astype(stored), **about)
    found = info("a.vhdr")
    assert_holds(found, gapped(COUNTS * [[0.5], [2], [1]], 500, 1250), 500, ["Fp1", "a,b", "Cz"])
    assert [channel["unit"] for channel in found["channels"]] == ["uV", "mV", "uV"]
    assert spans(found) == [(1, 3.5)]
    assert info("a.eeg")["channels"] == found["channels"]
    assert info("a.vhdr", "--time-column", "none")["gaps"] == []


def test_a_companion_must_lie_beside_its_header(act, info, tmp_path):
    (tmp_path / "in").mkdir()
    COUNTS.astype("<i2").tofile(tmp_path / "secret.dat")
    for name in ("../secret.dat", r"..\secret.dat", tmp_path / "secret.dat"):
        lab_files.brainvision(tmp_path / "in/a.vhdr", COUNTS.astype("<i2"), data=name)
        (tmp_path / "in/a.hea").write_text(f"a 1 100\n{name} 16\n")
        lab_files.sigmf(tmp_path / "in/a.sigmf-meta", b"", "ri16_le", dataset=str(name))
        scipy.io.savemat(tmp_path / "in/a.set", {"nbchan": 3, "pnts": 1200, "srate": 1, "data": str(name)})
        for header in ("a.vhdr", "a.hea", "a.sigmf-meta", "a.set"):
            assert "outside its own folder" in act("info", f"in/{header}", status=1).stderr
    lab_files.brainvision(tmp_path / "b.vhdr", COUNTS.astype("<i2"), data="renamed.eeg")
    assert "'b.eeg' is read instead" in info("b.vhdr")["warnings"][0]
    (tmp_path / "b.eeg").unlink()
    assert "'renamed.eeg', which is not beside it" in act("info", "b.vhdr", status=1).stderr


@pytest.mark.parametrize(
    ("form", "bits"), {16: 16, 24: 24, 32: 32, 61: 16, 80: 8, 160: 16, 212: 12, 310: 10, 311: 10}.items()
)
def test_wfdb_formats(info, tmp_path, form, bits):
    stored = COUNTS[:2] * 2 ** (bits - 8)
    stored[1, 7] = -(2 ** (bits - 1))
    (tmp_path / "a.dat").write_bytes(b"skip" + lab_files.wfdb_bytes(stored.T.ravel(), form))
    (tmp_path / "a.hea").write_text(
        f"# made up\na 2 360/1(5)\na.dat {form}+4 50(3)/uV 0 0 0 0 0 lead II\na.dat {form}+4 0 8 5\n"
    )
    expected = (stored - [[3], [5]]) / [[50], [200]]
    expected[1, 7] = np.nan
    found = info("a.hea")
    assert_holds(found, expected, 360, ["lead II", "ch1"])
    assert [channel["unit"] for channel in found["channels"]] == ["uV", "mV"]


def test_wfdb_differences_flac_frames_and_skew(info, tmp_path):
    np.diff(COUNTS[0] // 2, prepend=9).astype("i1").tofile(tmp_path / "d.dat")
    soundfile.write(tmp_path / "f.dat", COUNTS[1].astype("i2"), 8000, format="FLAC")
    frames = np.column_stack([np.tile(COUNTS[2], 2).reshape(-1, 2), COUNTS[0]])
    frames.astype("<i2").tofile(tmp_path / "x.dat")
    (tmp_path / "a.hea").write_text("a 4 100 1200\nd.dat 8 1 8 0 9\nf.dat 516 1\nx.dat 16x2 1\nx.dat 16:3 1\n")
    rows = [COUNTS[0] // 2, COUNTS[1], np.tile(COUNTS[2], 2), gapped(COUNTS[0, 3:], 1197, 3)]
    assert_holds(info("a.hea"), rows, [100, 100, 200, 100])


def write_segments(folder):
    (folder / "a.hea").write_text("a/4 2 100 2900\na_layout 0\ns1 1200\n~ 500\ns2 1200\n")
    (folder / "a_layout.hea").write_text("a_layout 2 100 0\n~ 0 1 0 0 0 0 0 II\n~ 0 1/mmHg 0 0 0 0 0 ABP\n")
    (folder / "s1.hea").write_text("s1 2 100 1200\ns1.dat 16 2 0 0 0 0 0 ABP\ns1.dat 16 1 0 0 0 0 0 II\n")
    (folder / "s2.hea").write_text("s2 1 100 1200\ns2.dat 16 4 0 0 0 0 0 ABP\n")
    COUNTS[:2].T.astype("<i2").tofile(folder / "s1.dat")
    COUNTS[2].astype("<i2").tofile(folder / "s2.dat")


def test_wfdb_segments(info, tmp_path):
    write_segments(tmp_path)
    rows = [gapped(COUNTS[1], 1200, 1700), gapped(np.r_[COUNTS[0] / 2, COUNTS[2] / 4], 1200, 500)]
    found = info("a.hea")
    assert_holds(found, rows, 100, ["II", "ABP"])
    assert spans(found) == [(12, 17), (12, 29)]


def test_sigmf(info, tmp_path):
    pairs = COUNTS[:2].T.astype(">i2")
    captures = [
        {"core:sample_start": 0, "core:datetime": "2021-03-04T23:59:59.900Z", "core:header_bytes": 3},
        {"core:sample_start": 500, "core:datetime": "2021-03-05T00:00:00.650Z", "core:header_bytes": 1},
    ]
    stored = b"one" + pairs[:500].tobytes() + b"2" + pairs[500:].tobytes() + b"end"
    lab_files.sigmf(tmp_path / "a.sigmf-meta", stored, "ci16_be", captures, trailing_bytes=3)
    assert_holds(info("a.sigmf-data"), gapped(COUNTS[:2], 500, 250), 1000, ["I", "Q"])

    captures = [{"core:sample_start": 0}, {"core:sample_start": 100, "core:global_index": 107}]
    lab_files.sigmf(tmp_path / "a.sigmf-meta", COUNTS.T.astype("<f8").tobytes(), "rf64_le", captures, num_channels=3)
    with tarfile.open(tmp_path / "a.sigmf", "w", format=tarfile.PAX_FORMAT) as archive:
        for name in ("a.sigmf-data", "a.sigmf-meta"):
            archive.add(tmp_path / name, f"{'long' * 40}/{name}")
    for name in ("a.sigmf-meta", "a.sigmf"):
        assert_holds(info(name), gapped(COUNTS, 100, 7), 1000)


def test_xdf(act, info, tmp_path):
    stamps = 700 + np.r_[0:500, 750:1450] / 250
    stamps[1:400] = np.nan
    slow = lab_files.xdf_stream(7, "pulse", "PPG", 50, COUNTS[2:, :100], 5 + np.arange(100) / 50, "int16")
    whole = b"XDF:" + lab_files.xdf_stream(1, "amp", "EEG", 250, COUNTS[:2], stamps, "double64") + slow
    whole += lab_files.xdf_chunk(4, 7, struct.pack("<dd", 6, 696))
    whole += lab_files.xdf_stream(9, "keys", "Keys", 0, COUNTS[:1, :3], [701, 702, 705])
    (tmp_path / "a.xdf").write_bytes(whole)
    found = info("a.xdf")
    rows = [*gapped(COUNTS[:2], 500, 250), gapped(COUNTS[2, :100], 0, 50)]
    assert_holds(found, rows, [250, 250, 50], ["amp/amp&0", "amp/amp&1", "pulse/pulse&0"])
    assert spans(found) == [(0, 1), (2, 3)]
    assert "keys" in found["warnings"][0]
    assert_holds(info("a.xdf", "--dataset", "ppg"), COUNTS[2:, :100], 50, ["pulse&0"])
    assert "amp, pulse, keys" in act("info", "a.xdf", "--dataset", "other", status=1).stderr
    (tmp_path / "cut.xdf").write_bytes(whole[: whole.index(slow) - 30])
    found = info("cut.xdf")
    assert_holds(found, gapped(COUNTS[:2, :-2], 500, 250))
    assert "cut short" in found["warnings"][0]


def test_miniseed(act, info, tmp_path):
    long = np.tile(COUNTS[0], 12)
    late, early = (lab_files.miniseed_records("HHZ", 100, *part) for part in [(20, long), (0, COUNTS[1])])
    slow = lab_files.miniseed_records("BHE", 20, 1, COUNTS[2])
    (tmp_path / "a").write_bytes(b"".join(late[:5] + slow + early + late[5:]))
    found = info("a")
    rows = [gapped(COUNTS[2], 0, 20), gapped(np.r_[COUNTS[1], long], 1200, 800)]
    assert_holds(found, rows, [20, 100], ["XX.STA.00.BHE", "XX.STA.00.HHZ"])
    assert spans(found) == [(0, 1), (12, 20)]
    (tmp_path / "b").write_bytes(b"".join(early + early[3:5])[:-9])
    found = info("b")
    assert_holds(found, COUNTS[1:2])
    assert ["cut short" in found["warnings"][0], "overlap" in found["warnings"][1]] == [True, True]
    (tmp_path / "c").write_bytes(b"".join(early + lab_files.miniseed_records("HHZ", 100, 1e8, COUNTS[0])))
    assert "--time-column none" in act("info", "c", status=1).stderr
    assert_holds(info("c", "--time-column", "none"), [np.r_[COUNTS[1], COUNTS[0]]])


@pytest.mark.parametrize("style", [{"format": "4"}, {}, {"do_compression": True}])
def test_matlab(act, info, tmp_path, style):
    scipy.io.savemat(tmp_path / "a.mat", {"x": COUNTS.astype("i2"), "fs": 250, "labels": ["Fz", "Cz", "POz"]}, **style)
    assert_holds(info("a.mat"), COUNTS, 250, ["Fz", "Cz", "POz"])
    scipy.io.savemat(tmp_path / "b.mat", {"iq": NOISE + 2j * NOISE, "tall": np.c_[NOISE, -3 * NOISE]}, **style)
    assert "--dataset: iq, tall" in act("info", "b.mat", status=1).stderr
    assert_holds(info("b.mat", "--dataset", "iq"), [NOISE, 2 * NOISE])
    assert_holds(info("b.mat", "--dataset", "tall"), [NOISE, -3 * NOISE])
    (tmp_path / "cut.mat").write_bytes((tmp_path / "b.mat").read_bytes()[:-999])
    assert len(act("info", "cut.mat", "--dataset", "tall", status=1).stderr.splitlines()) == 1


def cell(*items):
    cells = np.empty(len(items), dtype=object)
    for i, item in enumerate(items):
        cells[i] = item
    return cells


def test_matlab_structures_and_cells(info, tmp_path):
    study = {"trial": cell(COUNTS), "time": cell(np.arange(1200) / 128), "label": cell("a", "Schläfe", "c")}
    scipy.io.savemat(tmp_path / "a.mat", {"data": study}, do_compression=True)
    assert_holds(info("a.mat", "--dataset", "data/trial/1"), COUNTS, 128, ["a", "Schläfe", "c"])


def test_a_damaged_matlab_structure_is_refused(act, tmp_path):
    scipy.io.savemat(tmp_path / "a.mat", {"s": {"first": COUNTS[0], "second": 2}})
    whole = (tmp_path / "a.mat").read_bytes()
    # The size of the names, the number of structures, and the size of the flags.
    for at, byte in (whole.index(b"first") - 2, b"I"), (163, b"I"), (140, b"\3"):
        (tmp_path / "b.mat").write_bytes(whole[:at] + byte + whole[at + 1 :])
        assert "damaged" in act("info", "b.mat", status=1).stderr


def write_eeglab(path, data, **more):
    places = np.array([("Fz",), ("Cz",), ("Pz",)], dtype=[("labels", object)])
    fields = {"nbchan": 3, "pnts": 1200, "trials": 1, "srate": 200, "chanlocs": places, "data": data}
    scipy.io.savemat(path, {"EEG": fields | more}, do_compression=True)
    COUNTS.T.astype("<f4").tofile(path.with_suffix(".fdt"))


def test_eeglab(info, tmp_path):
    kinds = [(name, object) for name in ("type", "latency", "duration")]
    events = np.array([("boundary", 0.5, 9), ("cue", 20, 5), ("boundary", 400.5, 100)], dtype=kinds)
    for data in ("a.fdt", COUNTS.astype("f4")):
        write_eeglab(tmp_path / "a.set", data, event=events)
        found = info("a.set")
        assert_holds(found, gapped(COUNTS, 400, 100), 200, ["Fz", "Cz", "Pz"])
        assert spans(found) == [(2, 2.5)]
    write_eeglab(tmp_path / "a.set", COUNTS.reshape(3, 4, 300).transpose(0, 2, 1), pnts=300, trials=4)
    found = info("a.set")
    assert_holds(found, COUNTS)
    assert "--window 300" in found["warnings"][0]


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz(info, tmp_path, save):
    times = np.r_[0:600, 700:1300] / 100
    save(tmp_path / "a.npz", eeg=COUNTS, times=times, ch_names=["Fz", "Schläfe", "T7"], unit="mV", more={"a": 1})
    found = info("a.npz")
    assert_holds(found, gapped(COUNTS, 600, 100), 100, ["Fz", "Schläfe", "T7"])
    assert found["channels"][0]["unit"] == "mV"


def test_gzip_and_pipes_around_any_format(program, info, tmp_path):
    lab_files.brainvision(tmp_path / "a.vhdr", COUNTS.astype("<i2"))
    scipy.io.savemat(tmp_path / "a.mat", {"x": NOISE})
    np.savez(tmp_path / "a.npz", NOISE)
    np.savetxt(tmp_path / "a.csv", NOISE)
    soundfile.write(tmp_path / "a.mp3", NOISE, 16000)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["x"] = NOISE
    names = ["a.vhdr", "a.mat", "a.npz", "a.csv", "a.mp3", "a.h5"]
    plain = {name: info(name)["channels"] for name in names}
    for path in list(tmp_path.iterdir()):
        whole = path.read_bytes()
        (tmp_path / f"{path.name}.gz").write_bytes(packed := gzip.compress(whole[:99]) + gzip.compress(whole[99:]))
        path.unlink()
        for piped in (whole, packed) if path.name in names[1:] else ():
            done = subprocess.run([program, "info", "--json", "-"], input=piped, capture_output=True, check=True)
            # A pipe's blocks vary in length, and with them the rounding of the sums.
            assert json.loads(done.stdout)["channels"] == [pytest.approx(c, abs=1e-12) for c in plain[path.name]]
    assert {name: info(f"{name}.gz")["channels"] for name in names} == plain


def test_cut_damaged_and_swollen_archives(act, info, tmp_path):
    packed = gzip.compress("".join(f"{value}\n" for value in NOISE).encode())
    (tmp_path / "cut.gz").write_bytes(packed[: len(packed) // 2])
    assert "cut short" in info("cut.gz")["warnings"][0]
    (tmp_path / "bad.gz").write_bytes(packed[:-8] + bytes(8))
    assert "damaged" in act("info", "bad.gz", status=1).stderr
    (tmp_path / "zeros.gz").write_bytes(gzip.compress(bytes(2**23)) * 1000)
    assert "limit" in act("info", "zeros.gz", status=1).stderr
    np.savez_compressed(tmp_path / "zeros.npz", np.zeros(2**24 + 100))
    assert "limit" in act("info", "zeros.npz", status=1).stderr
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w") as book:
        book.writestr("xl/workbook.xml", "")
    assert "CSV" in act("info", "a.xlsx", status=1).stderr


def test_a_batch_takes_a_header_and_its_companions_as_one(act, tmp_path):
    folder = tmp_path / "in"
    folder.mkdir()
    write_segments(folder)
    lab_files.brainvision(folder / "b.vhdr", COUNTS.astype("<i2"))
    lab_files.sigmf(folder / "c.sigmf-meta", COUNTS.astype("<i2").tobytes(), "ci16_le")
    write_eeglab(folder / "d.set", "d.fdt")
    for inputs in (["in"], sorted(folder.iterdir(), reverse=True)):
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        act("batch", *inputs, "-o", "out", "--order", 1, "--effort", "fast")
        results = sorted(path.stem for path in (tmp_path / "out").glob("*.h5"))
        assert results == ["a.hea", "b.vhdr", "c.sigmf-meta", "d.set"]
    before = (tmp_path / "out/b.vhdr.h5").read_bytes()
    COUNTS[::-1].astype("<i2").tofile(folder / "b.eeg")
    act("batch", "in", "-o", "out", "--order", 1, "--effort", "fast")
    assert (tmp_path / "out/b.vhdr.h5").read_bytes() != before


def test_no_output_replaces_a_companion(act, tmp_path):
    (tmp_path / "a.hea").write_text("a 1 100\nsamples.csv 16\n")
    COUNTS.astype("<i2").tofile(tmp_path / "samples.csv")
    assert "overwrite" in act("transform", "a.hea", "-o", "samples.csv", status=2).stderr


@pytest.mark.parametrize("kind", ["OGG", "WAV", "MP3"])
def test_audio_joined_end_to_end(act, tmp_path, kind):
    parts = []
    for rate in (16000, 16000, 8000):
        soundfile.write(tmp_path / "a", NOISE, rate, format=kind)
        parts.append((tmp_path / "a").read_bytes())
    for count in (2, 3):
        (tmp_path / "a").write_bytes(b"".join(parts[:count]))
        done = act("info", "a", "--json")
        found = json.loads(done.stdout)
        assert found["channels"][0]["samples"] == pytest.approx(40000, abs=2400 if kind == "MP3" else 0)
        assert (len(found["warnings"]), done.stderr) == (count - 2, "")


def test_damaged_mp3_gives_a_warning_and_no_other_message(act, tmp_path):
    soundfile.write(tmp_path / "a.mp3", np.tile(NOISE, 5), 16000)
    whole = (tmp_path / "a.mp3").read_bytes()
    (tmp_path / "a.mp3").write_bytes(whole[:9000] + bytes(1500) + whole[10500:])
    done = act("info", "a.mp3", "--json")
    assert ("damaged" in json.loads(done.stdout)["warnings"][0], done.stderr) == (True, "")


@pytest.mark.parametrize("first", [-1, -257, -1025, -3073, 1025])
def test_bare_samples_are_not_guessed_at(act, tmp_path, first):
    np.r_[first, 144, NOISE * 40].astype("<i2").tofile(tmp_path / "a")
    message = act("info", "a", status=1).stderr
    assert ("--raw" in message, len(message.splitlines())) == (True, 1)


def test_hdf5_conventions(info, tmp_path):
    with h5py.File(tmp_path / "a.nwb", "w") as file:
        series = file.create_group("acquisition/probe")
        series.attrs["neurodata_type"] = "ElectricalSeries"
        series["data"], series["starting_time"] = COUNTS[:, :40], 0.0
        series["channel_conversion"], series["electrodes"] = np.arange(1, 41), np.arange(40)
        series["data"].attrs.update(conversion=0.5, offset=7.0)
        series["starting_time"].attrs["rate"] = 30000.0
    assert_holds(info("a.nwb"), (COUNTS[:, :40] * 0.5 * np.arange(1, 41) + 7).T, 30000)
    with h5py.File(tmp_path / "a.nc", "w") as file:
        file["time"] = np.arange(1200) / 2
        file["time"].attrs["units"] = "hours since 2021-03-04"
        file["site/level"] = np.where(COUNTS[0] > 100, -999, COUNTS[0])
        file["site/level"].attrs.update(_FillValue=-999, missing_value=0, scale_factor=0.1)
    assert_holds(info("a.nc"), [np.where((COUNTS[0] > 100) | (COUNTS[0] == 0), np.nan, COUNTS[0] / 10)], 1 / 1800)


@pytest.mark.parametrize("flags", [[], ["--whiten"], ["--overlap", 0], ["--pairs", "a-b"]])
def test_a_long_gap_is_not_walked_through(act, tmp_path, flags):
    days = 35 * 86400
    rows = [f"{n / 256 + days * (n >= 600):.6f},{value},{-value}\n" for n, value in enumerate(NOISE[:1200])]
    (tmp_path / "a.csv").write_text("time,a,b\n" + "".join(rows))

    # A guard against a hang, far above what this takes: walking through the gap takes minutes.
    def limit():
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

    found = json.loads(act("info", "a.csv", "--json", preexec_fn=limit).stdout)
    assert spans(found) == [(600 / 256, 600 / 256 + days)]
    act("transform", "a.csv", "-o", "a.json", "--order", 1, *flags, preexec_fn=limit)
    act("batch", "a.csv", "-o", "out", "--order", 1, *flags, preexec_fn=limit)
    assert "only the fit" not in act("plot", "a.json", "-o", "a.png", preexec_fn=limit).stderr
    starts = np.array([atom["start_s"] for atom in json.loads((tmp_path / "a.json").read_text())["atoms"]])
    assert starts.min() == 0
    # The period is fitted to stamps in microseconds, and so measures the gap to a few samples.
    assert days + 595 / 256 <= starts.max() < days + 1200 / 256
