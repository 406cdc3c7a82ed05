"""Pictures, copies, draws and the baseline. These tests need the gyrogym program on PATH."""

import copy
import json
import pickle
import subprocess

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

import gyrogym

COPIES = [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))]


def test_a_picture_follows_the_episode_and_leaves_it_alone():
    env, plain = gymnasium.make("Gyro-v0", render_mode="rgb_array"), gymnasium.make("Gyro-v0")
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.unwrapped.render()
    env.reset()
    plain.reset()
    first = env.render()
    for action in 0, 2, 2:
        np.testing.assert_equal(env.step(action), plain.step(action))
        frame = env.render()
    assert (frame.shape, frame.dtype) == ((280, 800, 3), np.uint8)
    for half in slice(400), slice(400, None):
        assert (frame[40:, half] != first[40:, half]).any()
    assert plain.render() is None
    envs = gymnasium.make_vec("Gyro-v0", 2, render_mode="rgb_array")
    envs.reset()
    for action in 0, 2, 2:
        envs.step([1, action])
    np.testing.assert_equal(envs.render()[1], frame)


@pytest.mark.parametrize("duplicate", COPIES)
@pytest.mark.parametrize(
    ("name", "settings"), [("Gyro-v0", {"control": "continuous", "reward": "shaped"}), ("GyroDrawn-v0", {})]
)
def test_a_copy_goes_on_alike_and_apart(duplicate, name, settings):
    env = gymnasium.make(name, steps=12, duration=10, **settings)
    duplicate(env).reset()
    env.reset()
    for _ in range(5):
        env.step(env.action_space.sample())
    twin, stray = duplicate(env), duplicate(env)
    stray.step(stray.action_space.sample())
    stray.close()
    for _ in range(7):
        np.testing.assert_equal(twin.step(twin.action_space.sample()), env.step(env.action_space.sample()))
    assert duplicate(env).unwrapped.score_protocol() == env.unwrapped.score_protocol()
    np.testing.assert_equal(twin.reset(), env.reset())


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize("duplicate", COPIES)
def test_a_vector_is_copied_at_any_step(duplicate, mode):
    envs = gyrogym.VectorEnv("CartPole-v1", 5, autoreset_mode=mode, max_episode_steps=11)
    envs.reset(seed=1)
    envs.action_space.seed(1)
    for _ in range(14):
        twin, actions = duplicate(envs), envs.action_space.sample()
        np.testing.assert_equal(twin.step(actions)[:4], envs.step(actions)[:4])
        twin.close()


def test_reset_chooses_a_draw():
    short = {"steps": 8, "duration": 10, "control": "discrete", "omega_range": 0.01}
    drawn = gymnasium.make("GyroDrawn-v0", **short)
    fixed = gymnasium.make("GyroDrawn-v0", **short | dict(omega_range=0, depth_error=0, draw=False, observe_draw=False))
    other = gymnasium.make("GyroDrawn-v0", **fixed.spec.kwargs | {"depth": 10.25, "omega": 0.005})

    def score(env, **options):
        env.reset(options=options)
        for action in 0, 2, 2, 1, 0, 0, 2, 1:
            env.step(action)
        return env.unwrapped.score_protocol()

    assert score(drawn, depth=10.25, omega=0.005) == pytest.approx(score(other), rel=1e-4)
    assert score(drawn, depth=10) == pytest.approx(score(fixed), rel=1e-4)
    assert score(fixed) != pytest.approx(score(other), rel=1e-3)
    envs = gymnasium.make_vec("GyroDrawn-v0", 2, **short)
    observations, _ = envs.reset(options={"depth": np.array([9.9, 10.1]), "omega": 0})
    np.testing.assert_equal(observations[1], drawn.reset(options={"depth": 10.1})[0])
    assert (observations[0] != observations[1]).any()
    for options, said in ({"depth": 50}, "outside the range"), ({"dept": 10}, "no option"), ({"depth": "x"}, "numbers"):
        with pytest.raises(ValueError, match=said):
            drawn.reset(options=options)


def test_the_baseline_is_the_one_that_evaluate_shows(tmp_path):
    with gyrogym.Env("GyroPlaneWave-v0") as env:
        score = env.save_protocol(tmp_path / "two-path.csv", baseline=True)
    evaluated = json.loads(subprocess.check_output(["gyrogym", "evaluate", "--json", tmp_path / "two-path.csv"]))
    assert [evaluated["fisher"], evaluated["two_path_fisher"]] == pytest.approx([score, score], rel=1e-3)
    with gyrogym.Env("Splitter-v0") as env, pytest.raises(ValueError, match="two-path"):
        env.score_protocol(baseline=True)
