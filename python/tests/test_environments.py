"""These tests need the gyrogym program on PATH."""

import gc
import json
import os
import signal
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode, SyncVectorEnv

import gyrogym

GYROSCOPES = ["Gyro-v0", "GyroPlaneWave-v0", "GyroLab-v0"]
OBJECTIVES = {"Accel-v0": "fisher", "Splitter-v0": "fidelity", "Mirror-v0": "fidelity"}


def play(env, seed):
    """Return the last info of a random episode."""
    env.reset(seed=seed)
    env.action_space.seed(seed)
    while True:
        *_, terminated, truncated, info = env.step(env.action_space.sample())
        if terminated or truncated:
            return info


@pytest.mark.parametrize("name", [*GYROSCOPES, *OBJECTIVES])
@pytest.mark.parametrize("settings", [{}, {"control": "continuous", "observation": "full", "reward": "shaped"}])
def test_check_env(name, settings):
    with gymnasium.make(name, **settings) as env:
        check_env(env.unwrapped)


@pytest.mark.parametrize("name", ["CartPole-v1", "Acrobot-v1", "Pendulum-v1"])
def test_classic_spaces_are_gymnasiums(name):
    with gyrogym.Env(name) as ours, gymnasium.make(name) as theirs:
        assert (ours.observation_space, ours.action_space) == (theirs.observation_space, theirs.action_space)


def test_a_saved_protocol_keeps_its_settings_and_score(tmp_path):
    with gymnasium.make("Gyro-v0", sigma_p=np.float64(0.05)) as env:
        estimate = play(env, 1)["score"]
        score = env.unwrapped.save_protocol(tmp_path / "protocol.csv")
    evaluated = subprocess.check_output(["gyrogym", "evaluate", "--json", tmp_path / "protocol.csv"])
    assert score == pytest.approx(json.loads(evaluated)["fisher"], rel=1e-6)
    assert score == pytest.approx(estimate, rel=0.1)
    assert "sigma_p = 0.05" in (tmp_path / "protocol.csv").read_text()


@pytest.mark.parametrize(("name", "objective"), OBJECTIVES.items())
def test_a_saved_protocol_keeps_its_task(tmp_path, name, objective):
    path = tmp_path / "protocol.csv"
    with gymnasium.make(name) as env:
        for seed in 1, 2:
            estimate = play(env, seed)["score"]
            score = env.unwrapped.save_protocol(path)
    evaluated = json.loads(subprocess.check_output(["gyrogym", "evaluate", "--json", path]))
    assert score == pytest.approx(evaluated[objective], rel=1e-6)
    assert score == pytest.approx(estimate, rel=0.1)


def test_the_best_protocol_outlives_later_episodes():
    with gyrogym.Env("GyroPlaneWave-v0") as env:
        scores = [play(env, seed)["score"] for seed in range(8)]
        env.reset()
        assert env.score_protocol() == pytest.approx(scores[-1], rel=0.01)
        assert env.score_protocol(best=True) == pytest.approx(max(scores), rel=0.01)


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(("limit", "least"), [(None, 6), (-1, 6), (3, 220), (1000, 6)])
def test_vector_matches_gymnasiums_own(mode, limit, least):
    name = "GyroPlaneWave-v0"
    keywords = {"reward": "shaped", "max_episode_steps": limit}
    ours = gymnasium.make_vec(name, 3, autoreset_mode=mode, **keywords)
    theirs = SyncVectorEnv([lambda: gymnasium.make(name, **keywords)] * 3, autoreset_mode=mode)
    assert isinstance(ours, gyrogym.VectorEnv)
    np.testing.assert_equal(ours.reset(seed=1), theirs.reset(seed=1))
    ours.action_space.seed(1)
    episodes = 0
    for step in range(300):
        actions = ours.action_space.sample()
        got, want = ours.step(actions), theirs.step(actions)
        for result in got, want:
            if "final_obs" in result[4]:
                result[4]["final_obs"] = list(result[4]["final_obs"])
        np.testing.assert_equal(got, want)
        ended = got[2] | got[3]
        episodes += ended.sum()
        mask = np.array([False, True, False]) if step == 10 else ended & (mode is AutoresetMode.DISABLED)
        if mask.any():
            np.testing.assert_equal(
                ours.reset(options={"reset_mask": mask}), theirs.reset(options={"reset_mask": mask})
            )
    assert episodes >= least


def test_a_vector_takes_a_list_of_seeds():
    envs = gyrogym.VectorEnv("CartPole-v1", 3)
    counted = envs.reset(seed=5)[0]
    np.testing.assert_equal(envs.reset(seed=[7, None, 5])[0][::2], counted[::-2])
    with pytest.raises(ValueError, match="2 seeds"):
        envs.reset(seed=[1, 2])


@pytest.mark.parametrize("make", [gymnasium.make, gyrogym.Env])
def test_wrappers_learn_the_length_of_an_episode(make):
    with gymnasium.wrappers.TimeAwareObservation(make("GyroPlaneWave-v0", steps=20), normalize_time=True) as env:
        env.reset()
        steps = [env.step(0) for _ in range(20)]
    assert [obs[-1] for obs, *_ in steps] == pytest.approx(np.arange(1, 21) / 20)
    assert steps[-1][2:4] == (True, False)


def test_nothing_is_accepted_and_ignored():
    env, envs = gymnasium.make("GyroPlaneWave-v0"), gymnasium.make_vec("GyroPlaneWave-v0", 2)
    for either in env, envs:
        either.reset(options={})
        with pytest.raises(ValueError, match='no option "depth"'):
            either.reset(options={"depth": 5})
    with pytest.raises(ValueError, match="shape"):
        envs.reset(options={"reset_mask": [True]})
    with pytest.raises(ValueError, match="max_episode_steps"):
        gymnasium.make_vec("GyroPlaneWave-v0", 2, max_episode_steps=0)
    for kind in gyrogym.Env, gyrogym.VectorEnv:
        with pytest.raises(TypeError, match="render_mode"):
            kind("CartPole-v1", render_mode="rgb_array")


def test_saving_replaces_only_a_protocol(tmp_path):
    path, counts = tmp_path / "file.csv", "order,count\n0,5\n"
    path.write_text(counts)
    with gyrogym.Env("GyroPlaneWave-v0") as env:
        play(env, 1)
        with pytest.raises(gyrogym.ServerError, match="overwrite=True"):
            env.save_protocol(path)
        assert path.read_text() == counts
        env.save_protocol(path, overwrite=True)
        first = path.read_text()
        play(env, 2)
        env.save_protocol(path)
    assert path.read_text() not in (first, counts)


def test_vector_episodes_start_differently():
    envs = gyrogym.VectorEnv("CartPole-v1", 2, max_steps=1)
    seen = [envs.reset(seed=0)[0], *(envs.step([0, 0])[0] for _ in range(6))]
    starts = seen[::2]
    assert len(np.unique(np.concatenate(starts), axis=0)) == 8


def test_mistakes_are_named_and_cost_nothing(tmp_path):
    with pytest.raises(ValueError, match=r'did you mean "env.sigma_p"'):
        gymnasium.make("Gyro-v0", sigmap=0.05)
    with pytest.raises(ValueError, match="1 to 4096"):
        gymnasium.make_vec("Gyro-v0", 10**9)
    with pytest.raises(gyrogym.ServerError, match="PATH"):
        gymnasium.make("Gyro-v0", binary="no-such-program")
    with gyrogym.Env("GyroPlaneWave-v0") as env:
        with pytest.raises(gymnasium.error.ResetNeeded):
            env.step(0)
        env.reset()
        for action in 3, -1, 0.5, np.nan, [0, 1]:
            with pytest.raises(ValueError):
                env.step(action)
        with pytest.raises(ValueError, match="no episode has ended"):
            env.score_protocol()
        play(env, 0)
        with pytest.raises(gyrogym.ServerError, match="missing"):
            env.save_protocol(tmp_path / "missing" / "protocol.csv")
        assert env.score_protocol() > 0
    with pytest.raises(gyrogym.ServerError, match="closed"):
        env.reset()


def test_an_interrupted_step_leaves_the_environment_usable(monkeypatch):
    with gyrogym.Env("CartPole-v1") as env:
        first, _ = env.reset(seed=1)
        connection = env._batch.connection
        send = connection._send

        def interrupted(request):
            send(request)
            raise KeyboardInterrupt

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(connection, "_send", interrupted)
            env.step(0)
        np.testing.assert_equal(env.reset(seed=1)[0], first)


def test_the_servers_death_is_an_error():
    env = gyrogym.Env("CartPole-v1")
    env.reset()
    os.kill(env._batch.connection.process.pid, signal.SIGKILL)
    with pytest.raises(gyrogym.ServerError, match="has ended, with status -9"):
        env.step(0)


@pytest.mark.parametrize(("ending", "said"), [("os.kill(os.getpid(), 9)", "the client went away"), ("pass", "")])
def test_the_server_ends_with_python(ending, said):
    # The server holds standard error open, so this returns only once it has ended too.
    script = f"import os, gyrogym; env = gyrogym.Env('CartPole-v1'); env.reset(); {ending}"
    errors = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=300).stderr
    assert said in errors if said else not errors


def test_a_dropped_environment_ends_its_server():
    process = gyrogym.Env("CartPole-v1")._batch.connection.process
    gc.collect()
    assert process.returncode == 0


def test_an_apparatus_comes_before_the_keywords(tmp_path):
    apparatus = tmp_path / "lab.toml"
    apparatus.write_text('[env]\natom = "Rb87"\nwavelength = "1064nm"\nduration = "10ms"\ntarget = 4\n')
    for keywords, steps in [({}, 510), ({"duration": "2.45ms"}, 125)]:
        with pytest.warns(UserWarning, match="do not apply here: target"):
            env = gyrogym.Env("GyroPlaneWave-v0", apparatus=apparatus, **keywords)
        with env:
            assert env.spec.max_episode_steps == steps
