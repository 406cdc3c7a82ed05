"""Python agents, through the command line."""

import csv
import json
import os
import shutil
import signal
import socket
import subprocess
import textwrap
import time
from pathlib import Path

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

EXAMPLES = Path(__file__).parents[2] / "examples" / "python"
SHORT = "--env GyroPlaneWave-v0 --set env.steps=10"

PLAY = """
def play(env, steps):
    env.reset()
    taken = 0
    while taken < steps:
        taken += 1
        if env.step(env.action_space.sample())[2]:
            env.reset()
"""


def write(body, keywords="", path="agent.py"):
    train = f"def train(make_env, steps, seed, {keywords}):\n" + textwrap.indent(textwrap.dedent(body), "    ")
    Path(path).write_text(f"import os, subprocess, sys, time\nimport numpy as np\n{PLAY}\n{train}\n")


def rows(path):
    with open(path) as file:
        return list(csv.DictReader(file))


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def test_the_stable_baselines_example_is_trained_compared_and_tuned(program):
    shutil.copy(EXAMPLES / "sb3_ppo.py", ".")
    budget = "--env GyroPlaneWave-v0 --steps 2001"  # no multiple of its 8 environments, or of its rollouts
    trained = program(f"train --agent sb3_ppo.py {budget} --set agent.n_epochs=2 --out run")
    assert (trained["steps"], trained["episodes"]) == (2001, 16)
    assert trained["best_score"] >= trained["final_score"] > 0
    assert len(rows("run/evaluation.csv")) > 1

    program(f"compare --agents sb3_ppo.py,ddqn,two-path {budget} --seeds 1 --out all")
    runs = {row["agent"]: row for row in rows("all/runs.csv")}
    assert {"sb3_ppo.py", "ddqn", "two-path"} <= runs.keys()
    assert runs["sb3_ppo.py"]["steps"] == runs["ddqn"]["steps"] == "2001"

    Path("space.toml").write_text("[agent]\nlearning_rate = { log = [1e-4, 1e-2] }\n")
    search = "--space space.toml --trials 2 --finalists 1 --fresh-seeds 1 --pruner none --out study"
    tuned = program(f"tune --agent sb3_ppo.py {budget} --set agent.n_epochs=2 {search}")
    assert (tuned["trials"], tuned["failed"]) == (2, 0)
    assert [row["steps"] for row in rows("study/trials.csv")] == ["2001", "2001"]


def test_the_numpy_example_learns_and_repeats_itself_from_its_folder_alone(program):
    shutil.copy(EXAMPLES / "cross_entropy.py", ".")
    result = program("train --env CartPole-v1 --agent cross_entropy.py --steps 1e5 --out first")
    assert result["steps"] == 100_000
    assert result["final_score"] > 200  # random actions have 22
    events = EventAccumulator("first").Reload()
    assert [len(events.Scalars(tag)) > 3 for tag in events.Tags()["scalars"] if "deviation" in tag] == [True]
    os.remove("cross_entropy.py")
    program("train --params first/config.toml --out second")
    assert rows("first/metrics.csv") == rows("second/metrics.csv")
    assert program("train --resume first --steps 101000")["steps"] == 101_000


def test_keywords_are_typed_settings(program):
    keywords = "rate=1 / 4, n=3, on=True, name='a', sizes=(1, 2), cost: float = 0, limit=None, T=5, kind=np.tanh"
    write("print('got', rate, n, on, name, sizes, cost, limit, T, kind.__name__)", keywords)
    listed = {s["key"]: s["value"] for s in program("list agent.py")["settings"]}
    assert list(listed.values()) == [0.25, 3, True, "a", [1, 2], 0, "None", 5]
    changes = ["rate=2", "on=false", "sizes=7", "cost=0.5", "limit=0.1", "T=6", "name=1"]
    program(f"train {SHORT} --agent agent.py" + "".join(f" --set agent.{change}" for change in changes))
    assert "got 2.0 3 False 1 (7,) 0.5 0.1 6 tanh" in program.said
    for wrong, said in ("n=1.5", "whole number"), ("on=3", "true or false"), ("rat=1", 'mean "agent.rate"'):
        program(f"train --agent agent.py --set agent.{wrong}", status=2)
        assert said in program.said


@pytest.mark.parametrize(
    ("source", "said"),
    [
        (None, "no such file"),
        ("", "no function train"),
        ("\ndef train(:", "line 2"),
        ("def train(make_env): pass", "steps and seed"),
        ("def train(make_env, steps, seed, rate): pass", "rate needs a default"),
        ("def train(make_env, steps, seed, t=1, T=2): pass", "two keywords"),
    ],
)
def test_a_file_that_is_no_agent_is_refused(program, source, said):
    if source is not None:
        Path("agent.py").write_text(source)
    program("train --agent agent.py --out run", status=2)
    assert said in program.said
    assert not Path("run").exists()


def test_steps_past_the_budget_work_and_count_for_nothing(program):
    write(
        """
        print("noise", end="")
        os.write(1, bytes(range(256)))
        assert sys.stdin.read() == ""
        play(make_env(), 25)
        envs = make_env(4)
        envs.reset()
        for _ in range(extra):
            envs.step(envs.action_space.sample())
        return lambda obs: 2
        """,
        "extra=10",
    )
    exact = program(f"train {SHORT} --agent agent.py --steps 63 --out exact")
    over = program(f"train {SHORT} --agent agent.py --steps 63 --set agent.extra=900 --out over")
    assert "past its budget" in program.said
    assert [row["steps"] for row in rows("over/metrics.csv")] == ["10", "20", "62", "63"]
    assert rows("over/metrics.csv") == rows("exact/metrics.csv")
    assert (over["steps"], over["best_score"]) == (63, exact["best_score"])
    assert program(f"train {SHORT} --agent agent.py --steps 1000")["steps"] == 65  # it stops early


@pytest.mark.parametrize("budget", ["--episodes 7", "--seconds 0.3"])
def test_a_loop_ends_with_any_budget(program, budget):
    write("play(make_env(), steps)\nreturn lambda obs: 0")
    result = program(f"train --env CartPole-v1 --agent agent.py {budget}")
    assert 8 <= result["final_score"] <= 11
    assert result["episodes"] == 7 or "seconds" in budget
    assert not program.said.count("budget")


def test_an_endless_loop_is_stopped(program):
    write("envs = make_env(64)\nenvs.reset()\nwhile True: envs.step(np.ones(64))")
    result = program(f"train {SHORT} --agent agent.py --steps 700")
    assert (result["steps"], result["final_score"]) == (700, None)
    assert result["best_score"] is not None
    assert "was stopped" in program.said


def test_a_policy_with_a_memory_is_reset_for_each_draw(program):
    Path("counting.py").write_text(
        "class Policy:\n"
        "    def reset(self): self.step = 0\n"
        "    def __call__(self, obs):\n"
        "        self.step += 1\n"
        "        return 2 * (self.step < 4)\n"
        "def train(make_env, steps, seed): return Policy()\n"
    )
    short = "--env GyroDrawn-v0 --set env.steps=10 --set env.duration=10 --set env.control=discrete"
    assert program(f"train {short} --agent counting.py --out run")["final_score"] > 0
    phases = [float(line.split(",")[1]) for line in Path("run/final.csv").read_text().splitlines()[-11:]]
    assert phases.index(max(phases)) == 3


def test_child_processes_and_a_curriculum(program):
    write(
        """
        from gymnasium.vector import AsyncVectorEnv
        envs = AsyncVectorEnv([make_env] * 2, context="spawn")
        envs.reset()
        for _ in range(steps):
            envs.step([0, 2])
        """
    )
    result = program(f"train {SHORT} --agent agent.py --steps 80 --set run.curriculum=depth=5 --out run")
    assert result["steps"] == 80
    estimates = [row["estimate"] for row in rows("run/metrics.csv")]
    assert set(estimates[:4]).isdisjoint(estimates[4:])


# It leaves a grandchild in a session of its own, and notes the processes.
UNTIDY = """
play(make_env(), 25)
child = subprocess.Popen(["sh", "-c", "sleep 900 & echo $!; wait"], start_new_session=True, stdout=subprocess.PIPE)
with open("noting", "w") as file:
    print(os.getppid(), os.getpid(), child.pid, int(child.stdout.readline()), file=file)
os.rename("noting", "pids")
"""


def left_behind():
    return [pid for pid in Path("pids").read_text().split() if alive(pid)]


@pytest.fixture
def temporary(monkeypatch, tmp_path_factory):
    folder = tmp_path_factory.mktemp("t")
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


@pytest.mark.parametrize(
    ("ending", "said"),
    [
        ("1 / 0", 'File "agent.py", line 19, in train\n    1 / 0'),
        ("sys.exit(0)", "SystemExit"),
        ("os._exit(3)", "exit status 3"),
        ("os.kill(os.getpid(), 9)", "signal: killed"),
        ("import ctypes; ctypes.string_at(0)", "Segmentation fault"),
        ("time.sleep(900)", 'File "agent.py", line 19 in train'),
        ("make_env(depth=3)", "--set env.depth"),
        ("return 3", "not int"),
        ("return lambda obs: obs[99]", "IndexError"),
        ("return lambda obs: obs", "an action of size 1"),
        ("return lambda obs: 7", "outside the action space"),
        ("return lambda obs: time.sleep(900)", "hangs"),
    ],
)
def test_a_failure_is_shown_and_keeps_the_best(program, temporary, monkeypatch, ending, said):
    if "sleep" in ending:
        monkeypatch.setenv("GYROGYM_PYTHON_TIMEOUT", "4")
    write(UNTIDY + ending)
    program(f"train {SHORT} --agent agent.py --out run", status=1)
    assert said in program.said
    assert (left_behind(), os.listdir(temporary)) == ([], [])
    assert len(rows("run/metrics.csv")) == 2
    assert program("evaluate run")["fisher"] > 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_nothing_outlives_gyrogym(program, temporary, number):
    write(UNTIDY + "sum(range(10**15))  # which lets no other thread run")
    process = program.start(f"train {SHORT} --agent agent.py --out run")
    wait_for(lambda: Path("pids").exists() and Path("run/best.csv").exists())
    process.send_signal(number)
    process.communicate(timeout=60)
    wait_for(lambda: not left_behind() and not os.listdir(temporary))
    assert process.returncode == (130 if number == signal.SIGINT else -number)


def test_a_changed_script_is_another_build(program):
    write("play(make_env(), steps)\nreturn lambda obs: action", "action=1")
    compare = f"compare {SHORT} --agents agent.py --steps 50 --seeds 2 --out all"
    tune = f"tune {SHORT} --agent agent.py --steps 50 --trials 1 --fresh-seeds 1 --out study"
    for _ in range(2):
        program(compare)
        program(tune)
    assert not Path("all/earlier").exists()
    write("play(make_env(), steps)\nreturn lambda obs: 2 * action", "action=1")
    program(compare)
    assert "2 * action" in Path("all/runs/agent.py/seed-2/run.agent.gyrogym-copy.py").read_text()
    assert Path("all/earlier/1/runs/agent.py/seed-2/best.csv").exists()
    program(tune, status=2)
    assert "another build" in program.said


@pytest.mark.parametrize("early", [False, True])
def test_pruning_ends_the_process(program, early):
    write(
        f"""
        with open("pids", "a") as file:
            print(os.getpid(), file=file)
        policy = lambda obs: int(obs[2] + gain * obs[3] > 0)
        if {early}:
            make_env.set_policy(policy)
        env = make_env()
        obs, _ = env.reset()
        for _ in range(steps):
            obs, _, ended, cut, _ = env.step(policy(obs))
            obs = env.reset()[0] if ended or cut else obs
        return policy
        """,
        "gain=-1.0",
    )
    Path("space.toml").write_text("[agent]\ngain = { linear = [-1, 1] }\n")
    search = "--space space.toml --trials 8 --finalists 1 --fresh-seeds 1 --parallel 1"
    result = program(f"tune --env CartPole-v1 --agent agent.py --steps 1500 --set run.eval_episodes=2 {search}")
    assert result["pruned"] > 0
    assert result["best_params"]["agent.gain"] > 0
    assert not left_behind()


def test_only_workers_that_can_run_a_script_get_its_trials(program):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    address = f"127.0.0.1:{port}"
    for folder in "able", "without", "other", "unable":
        os.mkdir(folder)
    write("play(make_env(), steps)\nreturn lambda obs: 0", "rate=0.1")
    Path("agent.py").write_text("import helper\n" + Path("agent.py").read_text())
    Path("able/helper.py").touch()
    shutil.copy("agent.py", "able")
    shutil.copy("agent.py", "unable")
    write("pass", path="other/agent.py")

    server = f"temporal server start-dev --headless --ip 127.0.0.1 --port {port} --log-level never"
    processes = [subprocess.Popen(server.split(), stdout=subprocess.DEVNULL)]
    try:
        ready = ["temporal", "workflow", "count", "--address", address]
        wait_for(lambda: subprocess.run(ready, capture_output=True).returncode == 0)
        workers = {}
        for folder in "without", "other", "unable", "able":
            with open(f"{folder}/log", "w") as log:
                workers[folder] = program.start(f"worker --parallel 1 --temporal {address}", cwd=folder, stderr=log)
            processes.append(workers[folder])
        result = program(f"tune {SHORT} --agent agent.py --steps 50 --trials 4 --fresh-seeds 1 --temporal {address}")
        assert (result["trials"], result["failed"]) == (4, 0)
        for folder, said in ("without", "no file"), ("other", "same content"), ("unable", "No module named 'helper'"):
            assert said in Path(folder, "log").read_text()
            workers[folder].terminate()
            assert json.loads(workers[folder].communicate()[0])["trials"] == 0
    finally:
        for process in processes:
            process.kill()
            process.wait()
