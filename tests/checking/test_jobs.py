"""`--jobs`. The same on a Ray cluster is in tests/integrations/ray_jobs."""

import os
from pathlib import Path

import pytest
from commands import command, refusal, save_rows

from lemma_env import LemmaError
from lemma_env.workers import Workers


@pytest.mark.parametrize(
    "line",
    [
        "eval frontier --agent random --seed 3 --count 30",
        "export lemma:train --depth 8-12 --count 30",
        "export shallow --count 5 --format sft",
    ],
)
def test_the_output_is_the_same_bytes(line):
    alone = command(*line.split(), "-o", "alone.jsonl")
    assert command(*line.split(), "-o", "spread.jsonl", "--jobs", 2) == alone
    assert Path("alone.jsonl").read_bytes() == Path("spread.jsonl").read_bytes() != b""


def test_an_error_in_a_worker_is_the_same_line_after_the_same_rows():
    rows = [{"input": f"x{n} + 0", "expected": f"x{n}", "depth": 1} for n in range(9)]
    rows[0]["reference"] = ["algebra::identity_add_zero"]
    line = "eval", save_rows("a.jsonl", rows), "--agent", "reference"
    assert refusal(*line, "-o", "spread", "--jobs", 2) == refusal(*line, "-o", "alone")
    assert Path("spread.partial").read_bytes() == Path("alone.partial").read_bytes()


def test_work_runs_in_other_processes_and_the_death_of_one_is_a_plain_error():
    assert os.getpid() not in set(Workers(2).map(lambda _: os.getpid(), range(4), "test"))
    with pytest.raises(LemmaError, match="a worker process died"):
        list(Workers(2).map(os._exit, [1, 1], "test"))
