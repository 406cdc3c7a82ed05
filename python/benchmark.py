"""Times a step from Python. Less the same step in Go, that is what the bridge adds."""

import sys
import timeit

import gymnasium

import gyrogym  # noqa: F401

name = sys.argv[1] if len(sys.argv) > 1 else "GyroPlaneWave-v0"


def single():
    env.reset()
    for action in actions:
        env.step(action)


def vector():
    for action in actions:
        envs.step(action)


def best(run):
    return min(timeit.repeat(run, number=4, repeat=10)) / (4 * len(actions)) * 1e6


with gymnasium.make(name) as env:
    actions = [env.action_space.sample() for _ in range(125)]
    print(f"one environment: {best(single):.1f} µs a step")
for count in 64, 640:
    envs = gymnasium.make_vec(name, count)
    envs.reset()
    actions = [envs.action_space.sample() for _ in range(125 * 64 // count)]
    print(f"a vector of {count}: {best(vector) / count:.2f} µs a step and environment")
    envs.close()
