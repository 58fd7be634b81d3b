"""Running `lemma-env` in the test's own process, and the files that it reads."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

from lemma_env.cli import main


class Result(NamedTuple):
    status: int
    out: str
    err: str


def command(*arguments):
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        status = main(list(map(str, arguments)))
    out.seek(0)
    return Result(status, out.read(), err.getvalue())


def refusal(*arguments):
    """The one line with which a command refuses its input."""
    status, out, err = command(*arguments)
    assert (status, out) == (2, ""), err
    assert err.startswith("lemma-env: error: ")
    assert err.count("\n") == 1
    return err.removeprefix("lemma-env: error: ").rstrip()


def save_rows(path, rows):
    Path(path).write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return path


def load_rows(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]
