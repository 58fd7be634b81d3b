"""Exported tasks under the real Harbor: its models, and `harbor run` on bubblewrap."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harbor.models.registry import Registry
from harbor.models.task.config import NetworkMode, VerifierEnvironmentMode
from harbor.models.task.task import Task

from lemma_env import load_problems
from lemma_env.cli import main
from lemma_env.episode import Budget
from lemma_env.harbor import export_tasks

TIERS = ("shallow", "frontier", "deep-replica", "fork", "scramble")


def harbor_run(cwd, jobs, *arguments):
    """Each trial's result by its task's name, with the folder of its logs."""
    offline = {"HARBOR_TELEMETRY": "0", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    command = [Path(sys.executable).with_name("harbor"), "run", *arguments, "-a", "oracle"]
    command += [
        "--env",
        "bubblewrap:Bubblewrap",
        "-n",
        "1",
        "--jobs-dir",
        jobs,
        "--job-name",
        "job",
    ]
    environment = os.environ | offline | {"PYTHONPATH": str(Path(__file__).parent)}
    subprocess.run(command, cwd=cwd, env=environment, stdin=subprocess.DEVNULL, check=True)
    results = {}
    for file in (jobs / "job").glob("*/result.json"):
        result = json.loads(file.read_text()) | {"logs": file.parent}
        results[Path(result["task_id"]["path"]).name] = result
    return results


def reward(result):
    assert result["exception_info"] is None
    return result["verifier_result"]["rewards"]["reward"]


@pytest.mark.parametrize("tier", TIERS)
def test_harbors_models_accept_every_task_of_a_tier(tier, tmp_path):
    assert main(["export", tier, "--format", "harbor", "-o", str(tmp_path)]) == 0
    (dataset,) = Registry.from_path(tmp_path / "registry.json").datasets
    assert len(dataset.tasks) == len(load_problems(tier))
    for entry in dataset.tasks:
        assert Task.is_valid_dir(tmp_path / entry.path)
        config = Task(tmp_path / entry.path).config
        # Harbor passes over misspelt keys, so every setting is read back.
        assert config.task.name == f"lemma-env/{entry.name}"
        assert config.artifacts == ["/app/submission.txt"]
        assert config.agent.timeout_sec > 600
        assert config.agent.network_mode == NetworkMode.NO_NETWORK
        assert config.environment.workdir == "/app"
        assert config.verifier.environment_mode == VerifierEnvironmentMode.SEPARATE
        assert config.verifier.environment.network_mode == NetworkMode.NO_NETWORK


def test_the_oracle_scores_1_through_the_registry(tmp_path):
    rows = [
        extreme(load_problems(tier), key=lambda problem: problem.construction_depth)
        for tier in TIERS
        for extreme in (min, max)
    ]
    export_tasks(load_problems(rows), tmp_path / "out")
    (dataset,) = Registry.from_path(tmp_path / "out/registry.json").datasets
    registry = ["--registry-path", "registry.json", "-d", dataset.name]
    results = harbor_run(tmp_path / "out", tmp_path / "jobs", *registry)
    assert {name: reward(each) for name, each in results.items()} == {
        task.name: 1 for task in dataset.tasks
    }


def submits(*rules):
    lines = "".join(f"algebra::{rule}\\n" for rule in rules)
    return f"printf '{lines}' > /app/submission.txt"


@pytest.fixture(scope="module")
def attempts(tmp_path_factory):
    """One task, `1 * (x^1 + 0)` to `x` in three steps, tried in many ways."""
    folder = tmp_path_factory.mktemp("attempts")
    rules = folder / "detour.rules"
    rules.write_text(
        "reach: 0\nalgebra::one: 1 * a -> a\nalgebra::zero: a + 0 -> a\n"
        "algebra::power: a^1 -> a\nalgebra::swap: a + b -> b + a\n"
    )
    problems = load_problems([{"input": "1 * (x^1 + 0)", "expected": "x"}], rules=rules)
    with pytest.warns(UserWarning, match="no oracle"):
        export_tasks(problems, folder / "out", Budget(steps=3))
    (task,) = (folder / "out/tasks").iterdir()
    right = submits("one", "zero", "power")
    scripts = {
        "right": right,
        "none": "true",
        "empty": submits(),
        "wrong-target": submits("one", "swap", "swap"),
        "skipped": submits("one", "power"),
        "overlong": submits("one", "swap", "swap", "zero", "power"),
        "own-reward": "echo '{\"reward\": 1}' > /logs/verifier/reward.json",
        "own-problem": 'sed -i \'s/"x"/"x^1 + 0"/\' /app/problem.json; ' + submits("one"),
        "broken-verifier": right,
        "looks-around": "ls /app; ls /tests; python3 -c 'import lemma_env'; python3 /app/moves.pyz",
    }
    for name, script in scripts.items():
        copy = shutil.copytree(task, folder / "tasks" / name)
        (copy / "solution").mkdir()
        (copy / "solution/solve.sh").write_text(f"#!/bin/bash\n{script}\n")
    (folder / "tasks/broken-verifier/tests/rules.txt").write_text("damaged")
    return harbor_run(folder, folder / "jobs", "--path", "tasks")


def test_a_right_submission_scores_1(attempts):
    assert reward(attempts["right"]) == 1


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("none", "no such file"),
        ("empty", "after step 0"),
        ("wrong-target", "not at the target after step 3"),
        ("skipped", "step 2: 'algebra::power' does not apply"),
        ("overlong", "step 4: the derivation is longer than its budget of 3"),
        ("own-reward", "no such file"),
        ("own-problem", "not at the target after step 1"),
    ],
)
def test_any_other_scores_0(attempts, name, reason):
    assert reward(attempts[name]) == 0
    assert reason in (attempts[name]["logs"] / "verifier/test-stdout.txt").read_text()


def test_a_failure_of_the_verifier_is_an_error(attempts):
    result = attempts["broken-verifier"]
    assert result["verifier_result"] is None
    assert result["exception_info"]["exception_type"] == "RewardFileNotFoundError"


def test_the_agent_has_the_tool_and_not_the_verifier(attempts):
    log = (attempts["looks-around"]["logs"] / "agent/oracle.txt").read_text()
    assert log.startswith("moves.pyz\nproblem.json\nrules.txt\nls: cannot access '/tests'")
    assert "No module named 'lemma_env'" in log
    assert "algebra::one  ->  x^1 + 0" in log
