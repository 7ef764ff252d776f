"""act events --find: spindles, calls and their tracks, against the truth and against plain detectors."""

import io

import numpy as np
import pandas as pd
import pytest
import soundfile
from nights import best_band_pass, best_energy_threshold, f1, night

AUDIO = 16000


@pytest.fixture
def find(act, tmp_path):
    """The events of a file, or of samples and their rate."""

    def run(kind, source, *flags):
        if isinstance(source, tuple):
            np.save(tmp_path / "samples.npy", source[0])
            source, flags = "samples.npy", ("--rate", source[1], *flags)
        return pd.read_csv(io.StringIO(act("events", source, "--find", kind, *flags).stdout))

    return run


@pytest.fixture
def contours(find, tmp_path):
    def run(*source):
        return find("calls", source, "--contours", "contours.csv"), pd.read_csv(tmp_path / "contours.csv")

    return run


def times(events):
    return events[["start_s", "end_s"]].to_numpy()


def sound(pitch, snr_db, rate=AUDIO, seed=0):
    """A sine that follows each row of `pitch`, between half seconds of the noise alone."""
    x = np.pad(np.sin(2 * np.pi * np.cumsum(np.atleast_2d(pitch), axis=1) / rate).sum(0), rate // 2)
    return x + np.random.default_rng(seed).standard_normal(x.size) * np.sqrt(0.5) * 10 ** (-snr_db / 20)


def test_generated_spindles_are_found_at_any_rate_and_gain(find):
    x, truth = night(1)
    found = find("spindles", (x, 200))
    score = f1(times(found), truth, 0.2)
    assert score >= max(0.85, best_band_pass(x, 200, truth))
    assert times(find("spindles", (x * 1e-6, 200))) == pytest.approx(times(found), abs=0.1)
    for rate in (50, 256):
        assert f1(times(find("spindles", (night(1, rate=rate)[0], rate))), truth, 0.2) == pytest.approx(score, abs=0.03)


def test_real_spindles_are_one_event_each(find, shared):
    found = find("spindles", shared / "recordings/eeg_n2_spindles_200hz.edf")
    assert list(found.columns[:7]) == ["channel", "start_s", "end_s", "low_hz", "high_hz", "peak_hz", "amplitude"]
    assert times(found).mean(1) == pytest.approx([3.65, 13.4], abs=0.2)
    assert list(found.peak_hz) == pytest.approx([12.8, 12.1], abs=0.3)
    assert find("spindles", shared / "recordings/eeg_n3_no_spindles_100hz.txt", "--rate", 100).empty


def test_a_finchs_syllables_are_those_that_its_authors_marked(find, shared):
    truth = times(pd.read_csv(shared / "studies/bird_finch_labelled.csv"))
    song, rate = soundfile.read(shared / "studies/bird_finch_labelled.wav")
    assert f1(times(find("calls", (song, rate), "--freq", "500:10000")), truth, 0.5) >= 0.95
    noisy = song + np.random.default_rng(7).normal(0, song.std() * 10**0.5, song.size)
    rival = best_energy_threshold(noisy, rate, (500, 10000), truth)
    assert f1(times(find("calls", (noisy, rate), "--freq", "500:10000")), truth, 0.5) > rival


def test_a_bats_call_is_one_event(find, shared):
    assert list(find("calls", shared / "recordings/bat_horseshoe_call.wav").peak_hz) == pytest.approx([107e3], rel=0.01)


@pytest.mark.parametrize("kind", ["spindles", "calls"])
@pytest.mark.parametrize("deviation", [0, 1])
def test_noise_and_silence_hold_next_to_no_events(find, kind, deviation):
    noise = deviation * np.random.default_rng(4).standard_normal(20000)
    assert len(find(kind, (noise, 200 if kind == "spindles" else AUDIO))) <= deviation


def test_a_wavering_whistle_is_one_call_with_one_true_contour(contours):
    def pitch(t):
        return 3000 * (1 + 0.25 * np.sin(2 * np.pi * 3 * t))

    events, points = contours(sound(pitch(np.arange(AUDIO) / AUDIO), 10), AUDIO)
    assert times(events) == pytest.approx(np.array([[0.5, 1.5]]), abs=0.05)
    assert points.track.nunique() == 1 and np.ptp(points.time_s) > 0.95
    assert np.sqrt(np.mean((points.frequency_hz / pitch(points.time_s - 0.5) - 1) ** 2)) < 0.01


@pytest.mark.parametrize("seed", range(4))
def test_crossing_sweeps_are_two_tracks(contours, seed):
    rising = np.linspace(2000, 5000, AUDIO)
    _, points = contours(sound([rising, rising[::-1]], 20, seed=seed), AUDIO)
    slopes = [np.polyfit(track.time_s, track.frequency_hz, 1)[0] for _, track in points.groupby("track")]
    assert sorted(slopes) == pytest.approx([-3000, 3000], rel=0.03)


def test_harmonics_are_tracks_of_their_own(find, sample, tmp_path):
    find("calls", sample.with_name("bird.wav"), "--freq", "1000:", "--contours", "contours.csv")
    pitches = pd.read_csv(tmp_path / "contours.csv").groupby("track").frequency_hz.median().to_numpy()
    assert pitches[1::2] / pitches[::2] == pytest.approx([2] * 7, rel=0.03)


def test_a_radar_targets_doppler_has_a_sign(find, sample, tmp_path):
    find("calls", sample.with_name("radar.csv"), "--iq", "--contours", "contours.csv")
    tracks = pd.read_csv(tmp_path / "contours.csv").groupby("track")
    lines = [np.polyfit(track.time_s - track.time_s.mean(), track.frequency_hz, 1) for _, track in tracks]
    assert np.array(lines) == pytest.approx(np.array([[2, 6], [-3, -9]]), abs=0.3)


def test_a_steady_whine_does_not_join_the_calls(find, sample):
    song, rate = soundfile.read(sample.with_name("bird.wav"))
    song = np.tile(song, 2) + np.random.default_rng(0).normal(0, 0.02, 2 * song.size)
    assert len(find("calls", (song + 0.02 * np.sin(np.arange(song.size) / 2), rate), "--freq", "1000:")) == 14


def test_a_minute_of_steady_tone_is_one_track(contours):
    events, points = contours(sound(np.full(60 * 2000, 440.0), 20, rate=2000), 2000)
    assert len(events) == points.track.nunique() == 1
    assert np.ptp(points.time_s) > 59.9
    assert points.frequency_hz.median() == pytest.approx(440, abs=0.1)


@pytest.mark.parametrize("ending", ["h5", "json"])
def test_a_stored_result_gives_the_events_of_its_recording(act, find, sample, ending):
    bird = sample.with_name("bird.wav")
    act("transform", bird, "--find", "calls", "--freq", "1000:", "-o", f"bird.{ending}")
    direct = find("calls", bird, "--freq", "1000:")
    assert len(direct) == 7
    pd.testing.assert_frame_equal(find("calls", f"bird.{ending}"), direct)


def test_every_format_shows_the_same_events(act, find, sample):
    sleep = sample.with_name("sleep.edf")
    starts = list(find("spindles", sleep).start_s)
    assert len(starts) == 4
    raven, audacity = (
        act("events", sleep, "--find", "spindles", "--format", to).stdout for to in ("raven", "audacity")
    )
    assert list(pd.read_csv(io.StringIO(raven), sep="\t")["Begin Time (s)"]) == starts
    assert [float(line.split()[0]) for line in audacity.splitlines()[::2]] == starts


@pytest.mark.parametrize(
    ("flags", "count"),
    [
        (["--threshold", 40], 0),
        (["--shortest", 3], 0),
        (["--longest", 0.6], 0),
        (["--share", 1], 0),
        (["--freq", "20:30"], 0),
        (["--amplitude", "33:"], 1),
        (["--gap", 20, "--longest", 60], 1),
    ],
)
def test_flags_change_each_rule(find, sample, flags, count):
    assert len(find("spindles", sample.with_name("sleep.edf"), *flags)) == count


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (["--gap", 1, "--format", "csv"], "--gap needs --find"),
        (["--find", "whales"], "spindles"),
        (["--find", "calls", "--merge"], "--gap"),
        (["--find", "calls", "--share", 2], "--share"),
        (["--find", "calls", "-o", "a.csv", "--contours", "a.csv"], "two outputs"),
    ],
)
def test_wrong_usage_is_named(act, sample, flags, named):
    assert named in act("events", sample, *flags, status=2).stderr
