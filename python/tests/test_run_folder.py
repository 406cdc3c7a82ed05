"""Other people's readers on a run folder. These tests need the gyrogym program on PATH."""

import csv
import subprocess

import gymnasium
import pytest
import torch
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator


def train(*arguments):
    subprocess.run(["gyrogym", "train", *map(str, arguments)], check=True, capture_output=True)


def test_tensorboard_reads_each_episode_of_a_resumed_run_once(tmp_path):
    train("--env", "GyroPlaneWave-v0", "--agent", "random", "--episodes", 7, "--out", tmp_path)
    train("--resume", tmp_path, "--episodes", 12)
    events = EventAccumulator(str(tmp_path)).Reload()
    with open(tmp_path / "metrics.csv") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 12
    for column in ["return", "length", "estimate", "best_estimate"]:
        points = events.Scalars("episode/" + column)
        assert [point.step for point in points] == [int(row["steps"]) for row in rows]
        assert [point.value for point in points] == pytest.approx([float(row[column]) for row in rows], rel=1e-6)


def test_pytorch_plays_a_saved_policy(tmp_path):
    train(
        "--env",
        "CartPole-v1",
        "--agent",
        "ddqn",
        "--set",
        "agent.hidden=64,64",
        "--set",
        "agent.dueling=false",
        "--steps",
        30000,
        "--out",
        tmp_path,
    )
    linear, relu = torch.nn.Linear, torch.nn.ReLU
    network = torch.nn.Sequential(linear(4, 64), relu(), linear(64, 64), relu(), linear(64, 2))
    network.load_state_dict(load_file(tmp_path / "policy.safetensors"))
    with gymnasium.make("CartPole-v1") as env:
        obs, _ = env.reset(seed=0)
        for _ in range(70):  # random actions last about 22 steps
            obs, _, terminated, _, _ = env.step(int(network(torch.from_numpy(obs)).argmax()))
            assert not terminated
