"""The `lemma-env` command. Each command is a module with `EXAMPLE`, `add_arguments` and `run`."""

import argparse
import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from lemma_env import __version__
from lemma_env.errors import LemmaError, OptionError

COMMANDS = (
    "eval",
    "validate",
    "export",
    "moves",
    "rules",
    "check",
    "reproduce",
    "play",
    "report",
    "train",
    "bench",
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise OptionError(f"{message} (see {self.prog} --help)")

    def _parse_optional(self, arg_string: str) -> None:
        # An expression such as -(x + 2) or --x is not an option, unless it could pass for one.
        if arg_string.split("=")[0] not in self._option_string_actions and self.get_default(
            "takes_expressions"
        ):
            return None
        return super()._parse_optional(arg_string)  # type: ignore[return-value]


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="lemma-env",
        description="Long-horizon symbolic rewriting, for reinforcement learning.",
        epilog="example: lemma-env eval frontier",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"lemma-env {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name in COMMANDS:
        module = import_module(f"lemma_env.cli.{name}")
        command = commands.add_parser(
            name,
            help=(module.__doc__ or "").split("\n")[0],
            description=module.__doc__,
            epilog=f"example: {module.EXAMPLE}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def _tell(kind: str, message: object) -> None:
    line = "".join(each if each.isprintable() else repr(each)[1:-1] for each in str(message))
    print(f"lemma-env: {kind}: {line}", file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. The status is 0 for success, 1 for a failed check, 2 for unusable input."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding need not hold all that is printed
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _tell("warning", message)
            options = _parser().parse_args(arguments)
            status: int = options.run(options)
        sys.stdout.flush()
    except LemmaError as error:
        _tell("error", error)
        _abandon_stdout()
        return 2
    except KeyboardInterrupt:
        print("lemma-env: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:  # the reader has gone, as `head` does
        _abandon_stdout()
        return 141
    except OSError as error:  # such as a full disk behind stdout
        _tell("error", error)
        _abandon_stdout()
        return 2
    return status


def _abandon_stdout() -> None:
    """If stdout cannot be written, spare Python a second failure when it exits."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
