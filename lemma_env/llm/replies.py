"""Finding the answer in a reply, as models really write them.

The last explicit answer outside the thinking counts. Failing that, a bare number, a rule's name or
an echoed menu line counts if the reply names no other move. Nothing here rewards hedging: where
two readings are possible there is no answer, and in step mode the model is asked again.
"""

from collections.abc import Sequence
from functools import lru_cache

from lemma_env.episode import State
from lemma_env.errors import MoveError, quoted
from lemma_env.llm.words import BOXED, NEWLINE, NoAnswerError, words_of
from lemma_env.rules import Move, RuleSet
from lemma_env.terms.term import FUNCTIONS

__all__ = ["NoAnswerError", "moves_named", "read_move", "read_plan"]

_END = ""
_LINE_END = frozenset({NEWLINE, _END})
_EQUALS = frozenset({"=", "==", ":="})
_OPERATORS = frozenset("+-*/^=×·÷")
_BULLETS = frozenset("-*+•>#([")
_MOVE_HEADS = frozenset({"move", "answer", "action", "choice", BOXED})
_PLAN_HEADS = frozenset({"solution", "answer", BOXED})
_FILLERS = frozenset({"(", "[", "<", "#", "move", "option", "number"})
_JOINTS = (
    frozenset(",;/|&()[]<>#-")
    | {"or", "and", "then", "else", "to", "the"}
    | {"maybe", "possibly", "perhaps"}
)
_CHOOSING = frozenset(
    {"move", "option", "choice", "number", "with"}
    | {"choose", "chose", "pick", "select", "play", "take", "apply", "applying", "use"}
)
_DENIALS = frozenset({"not", "t", "cannot", "never", "avoid"})
_LIST_SIGNS = frozenset({",", ";", "->", "=>", NEWLINE, "-", "*", "•"})


def read_move(reply: str, state: State) -> Move:
    """The one of `state.moves` that a reply chooses.

    Raises NoAnswerError if it makes no single choice, and MoveError if that is not on offer.
    """
    reader = _MoveReader(words_of(reply), state)
    return reader.only_move(reader.last_statement() or reader.loose_mentions())


def read_plan(reply: str, rules: RuleSet) -> list[str]:
    """The moves that a reply lists, as it spells them. Raises NoAnswerError if it has no plan."""
    return _PlanReader(_without_comments(words_of(reply)), rules).plan()


def moves_named(name: str, state: State, *, anywhere: bool = False) -> list[Move]:
    """The moves on offer that `name` may mean, in any letter case, with or without its prefix.

    A name without a position means the root, or with `anywhere`, failing that, any position.
    """
    rule, _, position = name.partition("@")
    position = position.rstrip("_")
    rules = _rules_named(rule, state.rules)
    moves = [move for move in state.moves if move.rule in rules]
    wanted = "" if position.lower() == "root" else position
    placed = [move for move in moves if str(move).partition("@")[2] == wanted]
    return placed or (moves if anywhere and not position else [])


def _rules_named(name: str, rules: RuleSet) -> Sequence[str]:
    spellings = _spellings(rules)
    meant = spellings.get(name.strip("_").lower(), ())
    return [name] if name in meant else meant


@lru_cache(maxsize=16)
def _spellings(rules: RuleSet) -> dict[str, list[str]]:
    spellings: dict[str, list[str]] = {}
    for rule in rules.rule_names:
        parts = rule.lower().split("::")
        for start in range(len(parts)):
            spellings.setdefault("::".join(parts[start:]).strip("_"), []).append(rule)
    return spellings


def _without_comments(words: list[str]) -> list[str]:
    """Drops `# remarks` from lists. Elsewhere a # is likelier to begin a heading."""
    kept = []
    in_list = in_comment = False
    for word, following in zip(words, [*words[1:], _END], strict=False):
        if in_comment:
            in_comment = word != NEWLINE
        elif in_list and (word == "#" or word == "/" == following):
            in_comment = True
        else:
            in_list = word == "[" or (in_list and (word in _LIST_SIGNS or _is_name(word)))
        if not in_comment:
            kept.append(word)
    return kept


def _is_number(word: str) -> bool:
    return word.isascii() and word.isdigit()


def _is_name(word: str) -> bool:
    return word[:1].isalpha() or word[:1] == "_"


class _Reader:
    """A reply's words, with `_END` on both sides so that looking around needs no bounds."""

    MARGIN = 4

    def __init__(self, words: list[str], rules: RuleSet) -> None:
        margin = [_END] * self.MARGIN
        self.words = margin + words + margin
        self.lower = [word.lower().strip("_") or word for word in self.words]
        self.stop = len(self.words) - self.MARGIN
        self.spellings = _spellings(rules)

    def is_rule(self, at: int) -> bool:
        return self.lower[at].partition("@")[0] in self.spellings

    def after_head(self, at: int, heads: frozenset[str]) -> int:
        """Where the value begins, if a statement such as `move =` begins at `at`; else 0."""
        head = self.lower[at].removeprefix("final_").removeprefix("next_")
        if head not in heads:
            return 0
        at += 1 + (self.lower[at + 1] == "number")
        if self.lower[at] == "is" and head in _PLAN_HEADS:
            return at + 1 + (self.lower[at + 1] == ":")
        return at + 1 if self.lower[at] in _EQUALS or self.lower[at] in (":", "->") else 0

    def skip(self, at: int, skipped: frozenset[str]) -> int:
        while self.lower[at] in skipped:
            at += 1
        return at

    def line_end(self, at: int) -> int:
        while self.lower[at] not in _LINE_END:
            at += 1
        return at


class _MoveReader(_Reader):
    def __init__(self, words: list[str], state: State) -> None:
        super().__init__(words, state.rules)
        self.state = state
        self.meanings: dict[str, frozenset[int]] = {}

    def only_move(self, answers: Sequence[str]) -> Move:
        """The move on which all of `answers` agree."""
        different = list(dict.fromkeys(answers))
        agreed = frozenset.intersection(*map(self.meaning, different))
        if len(agreed) == 1:
            return self.state.moves[min(agreed)]
        if agreed:
            raise NoAnswerError(f"{quoted(different[0])} could be several moves")
        if len(different) > 1:
            raise NoAnswerError("it gives more than one answer")
        raise MoveError(f"{quoted(different[0])} is not one of the moves")

    def meaning(self, word: str) -> frozenset[int]:
        """The places on the menu, from 0, that a number or a name may mean."""
        if word not in self.meanings:
            moves = self.state.moves
            if _is_number(word):
                places = [int(word) - 1] if len(word) < 10 and 0 < int(word) <= len(moves) else []
            else:
                places = list(map(moves.index, moves_named(word, self.state, anywhere=True)))
            self.meanings[word] = frozenset(places)
        return self.meanings[word]

    def is_value(self, at: int) -> bool:
        """Whether a rule stands here, or a number that is no part of a term and counts no steps."""
        word, lower = self.words[at], self.lower
        if not _is_number(word):
            return self.is_rule(at)
        after = self.skip(at + 1, frozenset(")"))
        return not (
            lower[at + 1] in ("step", "steps", "%")
            or lower[at + 1].startswith("\\")
            or (lower[after] in _OPERATORS and self.is_operand(after + 1))
        )

    def is_operand(self, at: int) -> bool:
        """Whether a term, and not prose, goes on here after what may be a dash."""
        word = self.words[at]
        is_variable = len(word) == 1 and word.isalpha() and word != "I"
        return is_variable or word[:1].isdigit() or word in FUNCTIONS or word in ("(", "[", "-")

    def last_statement(self) -> list[str]:
        """The answers of the last explicit statement, or nothing if there is none."""
        answers: list[str] | None = []
        listed: set[int] = set()
        at = previous_end = self.MARGIN
        while at < self.stop:
            start = self.after_head(at, _MOVE_HEADS)
            value = start and self.value_from(start)
            if value and answers and self.lower[at - 1 : start] == ["next", "move", ":"]:
                at = start  # after an answer, this looks ahead to another turn
            elif value:
                # Statements that follow each other and name every move are a list, not a choice.
                if self.has_prose(previous_end, at):
                    listed.clear()
                answers, at = self.statement(value)
                listed.update(*map(self.meaning, answers))
                previous_end = at
            else:
                if start and self.is_malformed(start):
                    answers = None
                at += 1
        if answers is None:
            raise NoAnswerError("what follows `move =` is not the number of one move")
        if len(listed) == len(self.state.moves) > 1:
            raise NoAnswerError("it gives more than one answer")
        return answers

    def has_prose(self, start: int, stop: int) -> bool:
        """Whether words stand between two statements, other than the rest of a menu line."""
        between = self.lower[start:stop]
        if self.is_rule(start - 1) and between[:1] == [":"] and NEWLINE in between:
            between = between[between.index(NEWLINE) :]
        return any(_is_name(word) and word not in _JOINTS for word in between)

    def value_from(self, start: int) -> int:
        """The place of the answer that follows a statement's head, or 0."""
        on_next_line = self.lower[start] == NEWLINE
        at = start + on_next_line
        if self.lower[at : at + 2] == ["n", "="]:
            at += 2
        while self.lower[at] in _FILLERS and not self.after_head(at, _MOVE_HEADS):
            at += 1
        if on_next_line:
            # After "Consider each move:" comes a list, and no answer.
            after = self.skip(at + 1, frozenset(".)]"))
            if self.lower[after] not in _LINE_END or self.is_value(after + 1):
                return 0
        if self.after_head(at, _MOVE_HEADS):
            return 0
        is_misspelt_rule = self.lower[start - 1] in _EQUALS and (
            "_" in self.lower[at].strip("_") or "::" in self.lower[at]
        )
        return at if self.is_value(at) or is_misspelt_rule else 0

    def is_malformed(self, start: int) -> bool:
        """Whether `move =` is followed by something that is neither an answer nor the format."""
        if self.lower[start - 2] != "move" or self.lower[start - 1] not in _EQUALS:
            return False
        at = self.skip(start, frozenset({NEWLINE, "(", "[", "<"}))
        return self.lower[at] not in ("n", "number") and not self.after_head(at, _MOVE_HEADS)

    def statement(self, at: int) -> tuple[list[str], int]:
        """The answer at `at` with any that are strung onto it, and where they end."""
        answers = [self.words[at]]
        end = at = at + 1
        while True:
            word, following = self.lower[at], self.lower[at + 1]
            if start := self.after_head(at, _MOVE_HEADS):
                at = start
            elif self.is_value(at):
                answers.append(self.words[at])
                end = at = at + 1
            elif (
                word in _JOINTS
                or word in _FILLERS
                or (word in (".", NEWLINE) and "or" in (following, self.lower[at - 1]))
                or (word in (".", ":") and at == end and self.is_menu_line(at - 1))
            ):
                at += 1
            else:
                return answers, end

    def is_menu_line(self, at: int) -> bool:
        """Whether a number here is followed by a rule, as on the menu."""
        if not _is_number(self.words[at]) or self.lower[at + 1] not in (".", ")", ":", "-"):
            return False
        return self.is_rule(at + 2) or "::" in self.lower[at + 2]

    def loose_mentions(self) -> list[str]:
        """Every move that the reply names, if it puts at least one forward as its choice."""
        mentions: list[str] = []
        chosen = False
        opens_line = True
        for at in range(self.MARGIN, self.stop):
            word = self.words[at]
            if self.is_value(at) and not self.continues_term(at):
                if self.is_put_forward(at, opens_line):
                    if _DENIALS.intersection(self.lower[at - 3 : at]):
                        raise NoAnswerError("it does not end with `move = N`")
                    mentions.append(word)
                    chosen = True
                elif self.meaning(word):
                    mentions.append(word)
            opens_line = word == NEWLINE or (opens_line and word in _BULLETS)
        target = self.state.target
        if not chosen or (not target.args and set(mentions) == {str(target.value)}):
            # Where the target is a number, that number alone may be no more than its echo.
            raise NoAnswerError("it does not end with `move = N`")
        return mentions

    def continues_term(self, at: int) -> bool:
        """Whether a number here is the end of a term, or the prompt's count of steps."""
        before, earlier = self.lower[at - 1], self.lower[at - 2]
        return _is_number(self.words[at]) and (
            before == "->"
            or (before in _OPERATORS and (earlier not in _LINE_END or self.is_negative(at)))
            or (before == "(" and earlier in FUNCTIONS)
            or (before == ":" and earlier in ("left", "term", "target"))
        )

    def is_negative(self, at: int) -> bool:
        return self.lower[at - 1] == "-" and not self.is_menu_line(at)

    def is_put_forward(self, at: int, opens_line: bool) -> bool:
        before = at - 1 - (self.lower[at - 1] in ("#", "(", ":"))
        before -= self.lower[before] in ("is", "the", "rule")
        if self.lower[before] in _CHOOSING:
            return True
        if not opens_line:
            return False
        alone = self.lower[self.skip(at + 1, frozenset(".)]!"))] in _LINE_END
        if self.is_rule(at):
            return alone or self.lower[at + 1] == ":"
        return alone or self.is_menu_line(at) or "->" in self.lower[at : self.line_end(at)]


class _PlanReader(_Reader):
    def plan(self) -> list[str]:
        stated: list[list[str] | None] = []
        loose: list[list[str] | None] = []
        at = self.MARGIN
        while at < self.stop:
            start = self.after_head(at, _PLAN_HEADS)
            if start:
                plans, end = self.statement(self.skip(start, frozenset({NEWLINE})))
                stated = plans or stated
                at = end if plans else start
            elif self.lower[at] == "[" and self.is_rule(self.first_item(at + 1)):
                plan, at = self.bracketed(at)
                loose.append(plan)
            else:
                at += 1
        plans = stated or loose or self.whole_reply()
        if any(plan != plans[0] for plan in plans):
            raise NoAnswerError("it gives more than one answer")
        if not plans or plans[0] is None:
            raise NoAnswerError("it does not end with `solution = [move, move, ...]`")
        return plans[0]

    def whole_reply(self) -> list[list[str] | None]:
        plan, end = self.unbracketed(self.MARGIN)
        return [plan] if plan and self.skip(end, frozenset({".", NEWLINE})) >= self.stop else []

    def statement(self, at: int) -> tuple[list[list[str] | None], int]:
        """The plans that are given together at `at`, with None for one that cannot be read."""
        plans: list[list[str] | None] = []
        end = at
        while self.lower[at] == "[" and self.is_plan(at):
            plan, end = self.bracketed(at)
            plans.append(plan)
            at = end
            while True:
                if self.lower[at] in ("or", "and", ",", ";", "/", "|", "(") or (
                    self.lower[at] in (".", NEWLINE)
                    and "or" in (self.lower[at - 1], self.lower[at + 1])
                ):
                    at += 1
                elif start := self.after_head(at, _PLAN_HEADS):
                    at = start
                else:
                    break
        if plans or self.lower[at] == "[":
            return plans, end
        moves, end = self.unbracketed(at)
        if self.lower[end] == "or":
            return [None], end
        return [moves] if moves else [], end

    def is_plan(self, at: int) -> bool:
        """False for the format's own `[move, move, ...]`."""
        first = self.first_item(at + 1)
        return self.is_rule(first) or self.lower[first] != "move"

    def first_item(self, at: int) -> int:
        """Past any commas, bullets and numbering."""
        while True:
            if self.lower[at] in _LIST_SIGNS:
                at += 1
            elif _is_number(self.words[at]) and self.lower[at + 1] in (".", ")", ":"):
                at += 2
            else:
                return at

    def bracketed(self, at: int) -> tuple[list[str] | None, int]:
        moves = []
        at = self.first_item(at + 1)
        while _is_name(self.words[at]) and not self.after_head(at, _PLAN_HEADS):
            moves.append(self.words[at])
            at = self.first_item(at + 1)
        if self.lower[at] != "]":
            return None, at
        # `[a] * 3 + [b]` is a program, and its first list is not the plan.
        return (None if self.lower[at + 1] in ("*", "+") else moves), at + 1

    def unbracketed(self, at: int) -> tuple[list[str], int]:
        """Rules between commas or arrows, or one a line with perhaps a remark after it."""
        moves: list[str] = []
        while self.is_rule(item := self.first_item(at)):
            moves.append(self.words[item])
            at = item + 1
            is_listed = self.lower[item - 1] in (".", ")", "-", "*", "•")
            if is_listed and not self.is_rule(self.first_item(at)):
                at = self.line_end(at)
        return moves, at
