"""Counting, calibrating and estimating from arrays and labscript's files. They need gyrogym on PATH."""

import runpy
import shutil
import sys
import types
from pathlib import Path

import h5py
import numpy as np
import pytest

import gyrogym
from gyrogym.labscript import read_shot

ROOT = Path(__file__).parents[2]
ROBUST = ROOT / "lab" / "testdata" / "robust.csv"
APPARATUS = ROOT / "examples" / "apparatus.toml"
ATOMS = np.array([[0, 10_000, 18_000, 12_000, 0], [0, 14_000, 20_000, 6_000, 0], [0, 4_000, 16_000, 20_000, 0]])
WHERE = {"zero": (61, 23), "first": np.array([84.0, 26.0]), "atoms": 4e4}
NAMES = ["atoms", "probe", "background"]


def density(atoms):
    y, x = np.mgrid[:48, :120]
    peaks = [np.exp(-((x - 60 - 24 * order) ** 2 + (y - 24 - 2 * order) ** 2) / 18) for order in range(-2, 3)]
    return np.tensordot(atoms, peaks, 1) / 15_000


def raw_frames(atoms, seed):
    light = np.full((48, 120), 5000)
    return np.random.default_rng(seed).poisson([100 + light * np.exp(-density(atoms)), 100 + light, 100 + 0 * light])


def write_shot(path, frames, run, images=("side/absorption",)):
    with h5py.File(path, "w") as file:
        file.attrs["run number"] = run
        file.create_group("globals").attrs["depth"] = 10.5
        for image in images:
            for name, frame in zip(NAMES, frames, strict=True):
                data = file.create_dataset(f"images/{image}/{name}", data=frame, dtype="uint16", compression="gzip")
                data.attrs["CLASS"] = np.bytes_("IMAGE")


def test_densities_are_counted_and_bad_shots_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    images = np.array([density(atoms) for atoms in [ATOMS[0], 0 * ATOMS[0], ATOMS[1], ATOMS[2]]])
    images += np.random.default_rng(1).normal(0, 0.02, images.shape)
    for _ in range(2):
        with pytest.warns(UserWarning, match=r"images\[1\] of images has no atoms"):
            counts = gyrogym.count(images, picture="mean.png", **WHERE)
    assert counts.left_out == {1: "has no atoms"}
    assert (counts.shots.tolist(), counts.orders.tolist()) == ([0, 2, 3], [-2, -1, 0, 1, 2])
    assert np.all(abs(counts.count - ATOMS) < 4 * counts.sigma) and np.all(counts.sigma < 400)
    assert [path.name for path in tmp_path.iterdir()] == ["mean.png"]


def test_one_shot_is_the_same_as_an_array_and_as_a_file(tmp_path):
    frames = raw_frames(ATOMS[0], 1)
    np.save(tmp_path / "shot.npy", frames)
    from_array = gyrogym.count(frames, frames=["atoms", "light", "dark"], **WHERE)
    from_file = gyrogym.count(tmp_path / "shot.npy", frames="atoms,light,dark", **WHERE)
    assert np.array_equal(from_array.count, from_file.count)
    assert np.all(abs(from_array.count - ATOMS[0]) < 4 * from_array.sigma)


def test_bad_input_is_a_value_error():
    with pytest.raises(ValueError, match=r"shot 0 has the shape \(3, 48, 120\), not \(rows, columns\)"):
        gyrogym.count([raw_frames(ATOMS[0], 1)], **WHERE)
    with pytest.raises(ValueError, match="number of atoms"):
        gyrogym.count(density(ATOMS[0]), **WHERE | {"atoms": -1})
    with pytest.raises(gyrogym.ServerError, match="cannot find"):
        gyrogym.count(density(ATOMS[0]), binary="./no-such-program", **WHERE)


def test_a_labscript_shot_has_its_frames_and_globals(tmp_path):
    frames, path = raw_frames(ATOMS[0], 1), tmp_path / "shot.h5"
    write_shot(path, frames, 7, images=["side/absorption", "top/absorption"])
    shot = read_shot(path, ["probe", "atoms"], image="top/absorption")
    assert np.array_equal(shot.frames, frames[[1, 0]])
    assert (shot.globals, shot.run_number) == ({"depth": 10.5}, 7)
    with pytest.raises(ValueError, match="several images"):
        read_shot(path, NAMES)
    with pytest.raises(ValueError, match=r"no image has the frames \['flat'\].*background"):
        read_shot(path, ["flat"])


def read_counts(path):
    """The arrays in a file of simulated counts."""
    shot, order, *columns = np.loadtxt(path, delimiter=",", skiprows=2, unpack=True)
    return gyrogym.Counts(np.unique(order), *(column.reshape(len(np.unique(shot)), -1) for column in columns))


def test_counts_refuse_arrays_that_do_not_match():
    assert gyrogym.Counts([0, 1], [3, 4], sigma=2).sigma.tolist() == [[2, 2]]
    for arguments in [([0, 1], [1, 2, 3]), ([0, 0], [1, 2]), ([0, 0.5], [1, 2]), ([0], [[1], [2]], None, [4, 4])]:
        with pytest.raises(ValueError, match="different whole numbers"):
            gyrogym.Counts(*arguments)
    with pytest.raises(TypeError, match="not ndarray"):
        gyrogym.estimate(ROBUST, ATOMS)


def test_counting_replaces_only_counts(tmp_path):
    out = tmp_path / "notes.csv"
    out.write_text("mine")
    with pytest.raises(ValueError, match="is there already"):
        gyrogym.count(density(ATOMS[0]), out=out, **WHERE)
    for overwrite in [True, False]:
        gyrogym.count(density(ATOMS[0]), out=out, overwrite=overwrite, **WHERE)
    assert "\nshot,order,count,sigma\n0,-2," in out.read_text()


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_arrays_give_the_estimate_that_their_file_gives(program):
    Path("p.csv").write_text("# readout = orders\n" + ROBUST.read_text())
    shutil.copy(APPARATUS, "lab.toml")
    program("evaluate p.csv --apparatus lab.toml --omega 0.02rad/s --shots 8 --simulate c.csv")
    want = program("estimate p.csv c.csv --apparatus lab.toml --set env.reject_depth=false --range=-1rad/s:1rad/s")
    counts = read_counts("c.csv")
    options = {"apparatus": "lab.toml", "reject_depth": False, "range": ("-1rad/s", "1rad/s")}
    got = gyrogym.estimate("p.csv", counts, **options)
    assert (got["omega"], got["fitted"]) == (want["omega"], want["fitted"])
    assert np.array_equal(got["series"]["omega"], want["series"]["omega"]) and got["series"]["omega"].shape == (8,)
    counts.simulated = True
    less_itself = gyrogym.estimate("p.csv", counts, reference=read_counts("c.csv"), **options)
    assert (less_itself["omega"], less_itself["simulated"]) == (0, True)
    counts.count[3, 2] = np.nan
    with pytest.raises(ValueError, match=r"counts\[0\]"):
        gyrogym.estimate("p.csv", counts)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_arrays_calibrate_the_depth(program):
    Path("probe.csv").write_text("# task = probe\n# sigma_p = 0\ntime,phase\n0,0\n0.25,1\n0.5,-1\n0.75,1\n1,0\n")
    program("evaluate probe.csv --set env.depth=9.2 --atoms 4e4 --shots 5 --simulate c.csv")
    for probes in [{"probe.csv": read_counts("c.csv")}, [(Path("probe.csv"), "c.csv")]]:
        depth = gyrogym.calibrate(probes, fit=["depth"], out="fitted.toml", depth=10.2)["fitted"]["depth"]
        assert abs(depth["value"] - 9.2) < 4 * depth["standard_deviation"] < 0.2
    assert "\ndepth = 9." in Path("fitted.toml").read_text()


def test_the_lyse_example_finds_the_rotation(program, monkeypatch, capsys):
    Path("p.csv").write_text("# readout = orders\n" + ROBUST.read_text())
    shutil.copy(APPARATUS, "lab.toml")
    program("export p.csv --apparatus lab.toml --sample-rate 1MHz --out waveform.csv")
    program("evaluate waveform.csv --omega 0.05rad/s --shots 4 --frames --simulate raw")
    paths = [f"{run}.h5" for run in range(4)]
    for run, frames in enumerate(np.load("raw/shots.npy")):
        write_shot(paths[run], frames.round(), run)
    monkeypatch.setitem(sys.modules, "lyse", types.SimpleNamespace(data=lambda: {"filepath": paths}))
    runpy.run_path(str(ROOT / "examples" / "python" / "lyse_count.py"))
    omega, _, error = capsys.readouterr().out.split()[2:5]
    assert abs(float(omega) - 0.05) < 4 * float(error) < 0.025
    assert Path("counts.png").exists()


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_saturation_error_goes_from_count_to_estimate():
    images = np.array([density(atoms) for atoms in ATOMS])
    counts = gyrogym.count(images + np.random.default_rng(1).normal(0, 0.02, images.shape), **WHERE)
    assert counts.saturation_error.shape == counts.orders.shape and counts.saturation_error.any()
    carried = gyrogym.estimate(ROBUST, counts, sigma_p=0)["standard_deviation"]
    counts.saturation_error = None
    assert gyrogym.estimate(ROBUST, counts, sigma_p=0)["standard_deviation"] != carried
