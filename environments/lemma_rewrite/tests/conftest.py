"""Runs verifiers' real commands against the scripted server, and keeps them on this machine."""

import json
import runpy
import sys
from contextlib import redirect_stdout
from importlib.metadata import entry_points
from io import StringIO
from itertools import count
from pathlib import Path

import pytest

SERVER = Path(__file__).parents[3] / "examples" / "llm_server.py"


@pytest.fixture(autouse=True)
def _local(monkeypatch, tmp_path):
    monkeypatch.setenv("PRIME_RUNS_MODE", "disabled")
    monkeypatch.setenv("KEY", "dummy")
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def serving():
    return runpy.run_path(str(SERVER))["serving"]


@pytest.fixture
def server(serving):
    with serving() as running:
        yield running


@pytest.fixture
def command(monkeypatch):
    """Calls a console script's entry point in this process, which saves importing verifiers."""

    def run(name, *arguments):
        [script] = entry_points(group="console_scripts", name=name)
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        with redirect_stdout(StringIO()):
            script.load()()

    return run


@pytest.fixture
def vf_eval(command, server):
    """The rows of traces.jsonl, in the tasks' order. Keywords are options of the taskset."""
    numbers = count()

    def run(model, *arguments, url=server.url, **options):
        name = f"run-{next(numbers)}"
        for option, value in options.items():
            arguments += (f"--env.taskset.{option.replace('_', '-')}", value)
        command(
            *("vf-eval", "lemma-rewrite", "-m", model, "--no-push", "--no-rich"),
            *("--client.base-url", url, "--client.api-key-var", "KEY"),
            *("-o", "outputs", "--run.name", name, *arguments),
        )
        lines = Path("outputs", name, "traces.jsonl").read_text().splitlines()
        return sorted(map(json.loads, lines), key=lambda row: row["task"]["data"]["idx"])

    return run
