"""Reading commands and showing frames: on a screen of their own, or as a plain transcript."""

import io
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from lemma_env.terminal.styles import Styles, printable

_NARROWEST, _SHORTEST = 40, 12
_ENTER, _LEAVE, _CLEAR = "\x1b[?1049h", "\x1b[?1049l", "\x1b[H\x1b[2J"


class Console:
    def __init__(self) -> None:
        takes_codes = sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
        if sys.platform == "win32":  # of its consoles, only Windows Terminal is sure to
            takes_codes = takes_codes and "WT_SESSION" in os.environ
        self._is_typed = sys.stdin is not None and sys.stdin.isatty()
        self.full_screen = takes_codes and self._is_typed
        self.styles = Styles(colour=takes_codes and not os.environ.get("NO_COLOR"))
        if isinstance(sys.stdin, io.TextIOWrapper):
            with suppress(io.UnsupportedOperation):
                sys.stdin.reconfigure(errors="replace")

    @property
    def width(self) -> int:
        # Some terminals wrap as soon as the last column is written.
        return max(shutil.get_terminal_size().columns, _NARROWEST) - 1

    @property
    def height(self) -> int | None:
        """The rows above the prompt, or None in a transcript, which has no end."""
        return max(shutil.get_terminal_size().lines, _SHORTEST) - 1 if self.full_screen else None

    @contextmanager
    def taken_over(self) -> Iterator[None]:
        """The terminal gets its contents back however the block ends."""
        if not self.full_screen:
            yield
            return
        with suppress(ImportError):
            import readline  # noqa: F401 (importing it gives `input` editing and a history)
        try:
            print(_ENTER, end="")
            yield
        finally:
            print(_LEAVE, end="", flush=True)

    def show(self, rows: Sequence[str]) -> None:
        print(_CLEAR * self.full_screen + "\n".join(rows), flush=True)

    def ask(self) -> str | None:
        """The next command, or None at the end of the input."""
        try:
            command = input("> ") if sys.stdin is not None else None
        except EOFError:
            command = None
        if command is not None:
            command = command.strip().lstrip("\ufeff")
        if not self._is_typed or command is None:
            print(printable(command or ""))
        if not self.full_screen:
            print()
        return command
