"""The size of prompts along the reference, by tier, mode and context, as a Markdown table.

Needs `pip install tokenizers`. Tokens are SmolLM2's, of the messages' text without a chat template.
"""

import argparse
from statistics import mean

from tokenizers import Tokenizer

from lemma_env.llm import Task, load_tasks
from lemma_env.llm.transcripts import reference_chats

TIERS = ("shallow", "frontier", "deep-replica", "fork", "scramble")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tiers", nargs="*", default=TIERS)
    parser.add_argument("--count", type=int, default=30, help="problems drawn from each tier")
    options = parser.parse_args()
    tokenizer = Tokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    counted: dict[str, int] = {}

    def prompt_sizes(task: Task) -> list[int]:
        prompts = [[each["content"] for each in chat[:-1]] for chat in reference_chats(task)]
        for text in {text for prompt in prompts for text in prompt} - counted.keys():
            counted[text] = len(tokenizer.encode(text))
        return [sum(map(counted.__getitem__, prompt)) for prompt in prompts]

    print("| tier | turns | `current`: largest prompt | `current`: episode ", end="")
    print("| `full`: largest prompt | `full`: episode | `plan`: largest prompt |")
    print("| --- |" + " ---: |" * 6)
    for tier in options.tiers:
        current, full, plan = (
            list(
                map(
                    prompt_sizes, load_tasks(tier, shuffle=True, max_examples=options.count, **kind)
                )
            )
            for kind in ({}, {"context": "full"}, {"mode": "plan"})
        )
        cells = [mean(map(len, current))]
        for episodes in (current, full):
            cells += [max(map(max, episodes)), mean(map(sum, episodes))]
        cells.append(max(map(max, plan)))
        print(f"| `{tier}` | " + " | ".join(f"{cell:,.0f}" for cell in cells) + " |", flush=True)


if __name__ == "__main__":
    main()
