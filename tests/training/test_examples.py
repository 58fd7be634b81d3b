import runpy
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize(
    ("command", "printed"),
    [
        ("random_play.py", "random play solved"),
        ("sb3_maskable_ppo.py --steps 1", "of 300 solved, with 0 illegal moves"),
        ("sb3_without_masks.py --steps 1", "of 300 solved"),
        ("sb3_without_masks.py --steps 500 --algorithm dqn", "of 300 solved"),
        ("ppo_single_file.py --steps 1", "of 300 solved"),
    ],
)
def test_an_example_runs(command, printed, monkeypatch, capsys):
    # The full training set would take longer to make than these few steps take.
    monkeypatch.setattr("lemma_env.problems.generation.DEFAULT_COUNT", 310)
    monkeypatch.setattr(sys, "argv", command.split())
    runpy.run_path(str(EXAMPLES / sys.argv[0]), run_name="__main__")
    assert printed in capsys.readouterr().out
