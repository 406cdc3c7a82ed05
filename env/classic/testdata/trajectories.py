"""Records Gymnasium's trajectories for classic_test.go: python trajectories.py > trajectories.json."""

import json

import gymnasium
import numpy as np

# Each policy has a random twin. Those that pump energy in reach the speed limits and the ends.
POLICIES = {
    "CartPole-v1": lambda obs: int(obs[2] + 0.5 * obs[3] + 0.03 > 0),
    "Acrobot-v1": lambda obs: 2 * int(obs[5] > 0),
    "Pendulum-v1": lambda obs: np.array([2 * np.sign(obs[2])], np.float32),
}


def record(name, policy, seed, state=None):
    env = gymnasium.make(name)
    env.action_space.seed(seed)
    obs, _ = env.reset(seed=seed)
    if state is not None:
        env.unwrapped.state = np.array(state)
    start, steps, done = [float(x) for x in env.unwrapped.state], [], False
    while not done and len(steps) < 200:
        action = policy(obs) if policy else env.action_space.sample()
        if name == "Pendulum-v1":
            # Gymnasium triples the torque in float32. Sixty-fourths keep that exact.
            action = np.round(action * 64) / 64
        obs, reward, terminated, truncated, _ = env.step(action)
        done = terminated or truncated
        steps.append(
            [
                float(f"{x:.9g}")
                for x in (np.ravel(action)[0], reward, terminated, truncated, *obs)
            ]
        )
    return {"env": name, "start": start, "steps": steps}


runs = [
    record(name, chosen, 1)
    for name, policy in POLICIES.items()
    for chosen in (policy, None)
]
runs.append(record("Acrobot-v1", None, 2, [0.2, -0.5, 12.5, 28.0]))
print("[" + ",\n".join(json.dumps(run, separators=(",", ":")) for run in runs) + "]")
