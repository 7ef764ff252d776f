"""`act dictionary` and `--dictionary`, with NumPy, SciPy and h5py as the judges."""

import json
import shutil
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

VERSION_1 = Path(__file__).parent.parent / "data/dictionaries_v1"
GRID = "tc=0:511:16,fc=2:60:4,logdt=-3:-1:0.5,c=-10:10:5"
FIT = ("signal.npy", "--rate", 100, "--detrend", "none", "--order", 3)
CODES = {(0, 3): 2.0, (0, 17): -0.7, (1, 17): 1.5, (1, 39): 3.0, (2, 0): -1.0}

WRITERS = {
    "dense.npy": lambda path, atoms: np.save(path, atoms),
    "fortran.npy": lambda path, atoms: np.save(path, np.asfortranarray(atoms)),
    "dense.npz": lambda path, atoms: np.savez(path, atoms),
    "csr.npz": lambda path, atoms: sparse.save_npz(path, sparse.csr_matrix(atoms)),
    "csc.npz": lambda path, atoms: sparse.save_npz(path, sparse.csc_array(atoms), compressed=False),
    "coo.npz": lambda path, atoms: sparse.save_npz(path, sparse.coo_array(atoms)),
    "coordinate.mtx": lambda path, atoms: io.mmwrite(path, sparse.coo_array(atoms), precision=17),
    "array.mtx": lambda path, atoms: io.mmwrite(path, atoms, precision=17),
}


def make_case(folder, is_complex=False):
    """Forty atoms of 64 samples, far from unit norm, and three windows made of them."""
    random = np.random.default_rng(1)
    atoms = random.normal(size=(40, 64)) + (1j * random.normal(size=(40, 64)) if is_complex else 0)
    atoms *= 5 * (random.random(atoms.shape) < 0.3)
    codes = np.zeros((3, 40), dtype=complex if is_complex else float)
    for place, value in CODES.items():
        codes[place] = value * (np.exp(1j * place[1]) if is_complex else 1)
    np.save(folder / "signal.npy", (codes @ atoms).ravel())
    np.save(folder / "atoms.npy", atoms)
    return atoms, codes


def stored_atoms(path):
    with h5py.File(path) as file:
        data = file["data"][:].view(complex if file.attrs["complex"] else float)
        shape = file.attrs["atoms"], file.attrs["window"]
        return sparse.csr_array((data, file["indices"][:], file["indptr"][:]), shape).toarray()


def refusal(act, *args, status=1):
    message = act(*args, status=status).stderr
    assert message.count("\n") == 1
    return message


@pytest.mark.parametrize("is_complex", [False, True])
@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_codes_and_the_signal_back(act, tmp_path, name, is_complex):
    atoms, codes = make_case(tmp_path, is_complex)
    WRITERS[name](tmp_path / name, atoms)
    act("dictionary", name, "-o", "saved.h5")
    np.testing.assert_array_equal(stored_atoms(tmp_path / "saved.h5"), atoms)

    act("transform", *FIT, "--dictionary", name, "-o", "fit.csv")
    rows = pd.read_csv(tmp_path / "fit.csv")
    found = np.zeros(codes.shape, dtype=complex)
    found[rows["window"], rows["index"]] = rows["amplitude"] * np.exp(1j * rows["phase_rad"])
    np.testing.assert_allclose(found, codes, atol=1e-9)
    assert rows["width_s"].isna().all()

    act("transform", *FIT, "--dictionary", name, "-o", "fit.h5")
    for extra in [(), ("--dictionary", "saved.h5")]:
        act("reconstruct", "fit.h5", "-o", "again.npy", *extra)
        np.testing.assert_allclose(np.load(tmp_path / "again.npy").ravel(), (codes @ atoms).ravel(), atol=1e-9)


@pytest.mark.parametrize("is_dense", [False, True])
@pytest.mark.parametrize("symmetry", ["symmetric", "skew-symmetric", "hermitian"])
def test_matrix_market_symmetries(act, tmp_path, symmetry, is_dense):
    half = np.arange(64.0).reshape(8, 8) ** 2 * (1 + 2j if symmetry == "hermitian" else 1) + 1
    atoms = half + {"symmetric": half.T, "skew-symmetric": -half.T, "hermitian": half.T.conj()}[symmetry]
    io.mmwrite(tmp_path / "atoms.mtx", atoms if is_dense else sparse.coo_array(atoms), symmetry=symmetry)
    act("dictionary", "atoms.mtx", "-o", "saved.h5")
    np.testing.assert_array_equal(stored_atoms(tmp_path / "saved.h5"), atoms)


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize(("value", "cause"), [(0, "is all zeros"), (np.nan, "is not finite at sample 9")])
def test_a_bad_atom_is_named(act, tmp_path, name, value, cause):
    atoms, _ = make_case(tmp_path)
    atoms[5] = 0
    atoms[5, 9] = value
    WRITERS[name](tmp_path / name, atoms)
    assert f"{name}: the atom in row 5 (counted from 0) {cause}" in refusal(act, "dictionary", name)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("2 8 2\n1 1 1\n2 9 1\n", "line 4: row 2, column 9 (counted from 1) lies outside"),
        ("2 8 2\n1 1 1\n", "cut short"),
        ("1 8 1\n1 1 1\n1 2 1\n", "line 4: there are more entries"),
        ("1 8 1\n1 1 one\n", "line 3: 'one' is not a number"),
        ("4000000000 8 1\n1 1 1\n", "row 1 (counted from 0) is all zeros"),
        ("1 3 1\n1 1 1\n", "row 0 has 3"),
    ],
)
def test_bad_matrix_market(act, tmp_path, body, cause):
    (tmp_path / "bad.mtx").write_text("%%MatrixMarket matrix coordinate real general\n" + body)
    assert cause in refusal(act, "dictionary", "bad.mtx").replace('"', "'")


def test_bad_archives(act, tmp_path):
    parts = {"format": b"csr", "shape": [2, 8], "data": [1.0, 2.0], "indptr": [0, 1, 2]}
    np.savez(tmp_path / "index.npz", indices=[0, 8], **parts)
    assert "row 1 (counted from 0) has index 8" in refusal(act, "dictionary", "index.npz")
    np.savez(tmp_path / "lacking.npz", **parts)
    assert "lacks its array 'indices'" in refusal(act, "dictionary", "lacking.npz")
    sparse.save_npz(tmp_path / "dia.npz", sparse.dia_matrix(np.eye(8)))
    assert "tocsr" in refusal(act, "dictionary", "dia.npz")
    zipfile.ZipFile(tmp_path / "empty.npz", "w").close()
    assert "0 arrays" in refusal(act, "dictionary", "empty.npz")


@pytest.mark.parametrize("name", ["dense.npy", "csr.npz", "array.mtx", "saved.h5"])
def test_a_file_cut_short_is_refused(act, tmp_path, name):
    atoms, _ = make_case(tmp_path)
    WRITERS.get(name, lambda path, _: act("dictionary", "atoms.npy", "-o", path))(tmp_path / name, atoms)
    whole = (tmp_path / name).read_bytes()
    for length in [0, 9, 70, len(whole) // 2]:
        (tmp_path / name).write_bytes(whole[:length])
        assert name in refusal(act, "dictionary", name)


def test_flags_that_contradict_a_users_atoms(act, tmp_path):
    make_case(tmp_path)
    for flags, cause in [
        (("--window", 128), "64 samples in each row"),
        (("--overlap", 0.5), "overlap must be 0"),
        (("--freq", "1:2"), "no shape"),
        (("--grid", GRID), "leave out --grid"),
    ]:
        assert cause in refusal(act, "transform", *FIT, "--dictionary", "atoms.npy", *flags, status=2)
    act("dictionary", "atoms.npy", "-o", "saved.h5")
    refusal(act, "transform", *FIT, "--dictionary", "saved.h5", "-o", "saved.h5", status=2)


def test_reconstruct_says_which_dictionary_it_needs(act, tmp_path):
    atoms, codes = make_case(tmp_path)
    for result in ["fit.json", "fit.csv"]:
        act("transform", *FIT, "--dictionary", "atoms.npy", "-o", result)
    assert "no shape" in refusal(act, "reconstruct", "fit.json", "-o", "again.npy", "--freq", "1:2", status=2)
    shutil.move(tmp_path / "atoms.npy", tmp_path / "moved.npy")
    assert "--dictionary" in refusal(act, "reconstruct", "fit.json", "-o", "again.npy")
    assert "--dictionary" in act("reconstruct", "fit.csv", "-o", "again.npy", status=1).stderr
    np.save(tmp_path / "atoms.npy", atoms[::-1])
    assert "not the atoms that the result was made with" in refusal(act, "reconstruct", "fit.json", "-o", "again.npy")
    assert not (tmp_path / "again.npy").exists()
    act("reconstruct", "fit.csv", "-o", "again.npy", "--dictionary", "moved.npy")
    np.testing.assert_allclose(np.load(tmp_path / "again.npy").ravel(), (codes @ atoms).ravel(), atol=1e-9)


@pytest.mark.parametrize(
    "flags",
    [("--grid", GRID, "--phase", "zero"), ("--window", "1s", "--effort", "fast", "--freq", "5:40", "--chirp", "0:")],
)
def test_saved_chirplets_are_refined_as_the_flags_would_be(act, sample, flags):
    act("dictionary", "--rate", 256, *flags, "-o", "saved.h5")
    expected = act("transform", sample, *flags, "-o", "-").stdout
    assert act("transform", sample, "--dictionary", "saved.h5", "-o", "-").stdout == expected
    assert "is for 256 Hz" in refusal(act, "transform", sample, "--dictionary", "saved.h5", "--rate", 200, status=2)
    other = ("--phase", "free") if "--grid" in flags else ("--freq", "1:2")
    assert f"another {other[0]}" in refusal(act, "transform", sample, "--dictionary", "saved.h5", *other, status=2)


def test_describes_atoms_density_and_memory(act, tmp_path):
    np.save(tmp_path / "pairs.npy", np.eye(50, 100) + np.eye(50, 100, 1))
    about = json.loads(act("dictionary", "pairs.npy", "--json").stdout)
    assert (about["kind"], about["atoms"], about["window"], about["density"]) == ("user", 50, 100, 0.02)
    assert (about["bytes"]["blas"], about["bytes"]["sparse"]) == (4 * 5000, 4 * (100 + 50 + 51))
    reference = "tc=0:511:16,fc=0.5:20:1,logdt=-1.9:-0.1:0.08,c=-20:20:1"
    text = act("dictionary", "--rate", 256, "--grid", reference, "--phase", "zero").stdout
    assert "603520" in text
    assert "1.24 GB" in text
    refusal(act, "dictionary", status=2)


def test_version_1_is_read_and_a_later_one_refused(act, tmp_path):
    act("dictionary", VERSION_1 / "atoms.h5", "-o", "atoms.h5")
    np.testing.assert_array_equal(stored_atoms(tmp_path / "atoms.h5"), np.arange(16).reshape(2, 8))
    about = json.loads(act("dictionary", VERSION_1 / "grid.h5", "--json").stdout)
    assert (about["kind"], about["atoms"], about["rate_hz"]) == ("grid", 32 * 15 * 5 * 5, 256)
    with h5py.File(tmp_path / "atoms.h5", "r+") as file:
        file.attrs["format_version"] = 2
    assert "newer act" in refusal(act, "dictionary", "atoms.h5")
