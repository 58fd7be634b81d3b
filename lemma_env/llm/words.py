"""From a reply to its words, without the thinking and the markup. Every pass is linear."""

import re

from lemma_env.errors import MoveError

MAX_REPLY_CHARACTERS = 2_000_000
"""Several times what any model writes in one turn."""

NEWLINE = "\n"
BOXED = "boxed"
"""The word that stands for `\\boxed{` and for tags like `<answer>`, before a colon."""


class NoAnswerError(MoveError):
    """A reply in which no single answer can be found."""


_THOUGHT = r"(?:[a-z]{1,12}:)?(?:think|thinking|thought|thoughts|reasoning|analysis|scratchpad)"
_THINKING_MARK = re.compile(
    rf"[<◁](?P<closes>/)?(?P<tag>{_THOUGHT})[>▷]"
    r"|\[(?P<closes_bracket>/)?think\]"
    r"|<\|(?:begin|(?P<closes_bars>end))_of_thought\|>"
    r"|<\|channel\|>(?:analysis|(?P<closes_channel>final))(?:<\|message\|>)?",
    re.IGNORECASE,
)
_PLAIN_CHARACTERS = (
    {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}  # full-width forms
    | dict.fromkeys(map(ord, "\u200b\u200c\u200d\u2060\ufeff"), "")
    | dict.fromkeys(map(ord, "\r\u2028\u2029"), NEWLINE)
    | {ord("→"): "->", ord("\u2212"): "-", ord("\u2013"): "-", ord("。"): ".", ord("、"): ","}
)
_MARKUP = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        (r"\\(?:boxed|fbox)\b|<(?:answer|move|solution)>|<\|begin_of_box\|>", f" {BOXED}: "),
        (r"```(?:[a-z]{1,12}+(?=\n))?|<br ?/?>", NEWLINE),
        (r"</[a-z]{1,12}>|<(?:b|i|p|em|strong|code)>|<\|[a-z_]{1,20}\|>", " "),
        (r"\\{1,2}(?=_)", ""),
        (r"\\(?:to|rightarrow)\b", "->"),
        (r"\\(?:text[a-z]{0,2}|math[a-z]{2}|operatorname|left|right|q?quad)\b|\\[^a-z\n]", " "),
        # A star with a space on one side only is emphasis, and any other is a product.
        (r"\*\*++|(?<!\S)\*(?=\S)|(?<=\S)\*(?![\w(])|[`\"'“”\u2018\u2019«»${}]", " "),
    )
]
_WORD = re.compile(
    r"[0-9]++(?:\.[0-9]++)++"
    r"|[0-9]++(?!\w)"
    r"|\w++(?:::\w++)*+(?:(?: ?@ ?| at (?:position )?(?=[0-9]))\w++(?:\.[0-9]++)*+)?"
    r"|\\[A-Za-z]++|->|=>|:?=++|\n|\S"
)
_POSITION_MARK = re.compile(r" ?@ ?| at (?:position )?")
_EMPHASISED_NUMBER = re.compile(r"_*+([0-9]++)_*+")


def outside_thinking(reply: str) -> str:
    """The reply without its thinking blocks.

    Some chat templates open the block themselves, so all before a lone closing tag is thinking.
    """
    kept: list[str] = []
    start, opened = 0, None
    for mark in _THINKING_MARK.finditer(reply):
        kind = (mark["tag"] or mark[0][:2].rstrip("/tT")).lower()
        closes = any(mark.group("closes", "closes_bracket", "closes_bars", "closes_channel"))
        if opened is None and not closes:
            kept.append(reply[start : mark.start()])
            opened = kind
        elif closes and opened in (None, kind):
            if opened is None:
                kept.clear()
            start, opened = mark.end(), None
    if opened is not None:
        raise NoAnswerError("its thinking never ends")
    return NEWLINE.join([*kept, reply[start:]])


def words_of(reply: str) -> list[str]:
    """The words, numbers, moves, signs and line ends of a reply, outside its thinking."""
    if len(reply) > MAX_REPLY_CHARACTERS:
        raise NoAnswerError(f"it is longer than {MAX_REPLY_CHARACTERS:,} characters")
    text = outside_thinking(reply).translate(_PLAIN_CHARACTERS)
    for pattern, replacement in _MARKUP:
        text = pattern.sub(replacement, text)
    words: list[str] = []
    for word in _WORD.findall(text):
        if word == NEWLINE and words and words[-1] == NEWLINE:
            continue
        if number := _EMPHASISED_NUMBER.fullmatch(word):
            word = number[1]
        words.append(_POSITION_MARK.sub("@", word))
    return words
