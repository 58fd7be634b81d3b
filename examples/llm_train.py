"""Warm a small chat model up on reference play, then train it with GRPO. Needs `pip install trl`.

    lemma-env export lemma:train --depth 1-4 --count 400 --format sft -o warm-up.jsonl
    python examples/llm_train.py warm-up.jsonl -o smol-lemma

The defaults suit two CPU cores. docs/llms.md shows how to score the result with vf-eval.
"""

import argparse
import tempfile
import time

import torch
from datasets import Dataset
from transformers import AutoModelForCausalLM, AutoTokenizer, set_seed
from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer

from lemma_env.llm import prompt_dataset, solved_reward

# On a CPU the time goes by the token, and the default system prompt is half of a short turn.
SYSTEM_PROMPT = "Reach the target."


def has_a_choice(turn: list[dict]) -> bool:
    return "\n2. " in turn[-1]["content"]


def warm_up_turns(path: str, count: int, seed: int) -> Dataset:
    """Exported turns as prompts and completions, so that the loss is on the replies alone."""
    with_choice, forced = [], []
    for row in Dataset.from_json(path).shuffle(seed=seed):
        *_, question, reply = row["messages"]
        prompt = [{"role": "system", "content": SYSTEM_PROMPT}, question]
        # An exported reply is the move's name and then its number, and either is an answer. A
        # model this small soon learns which rule to name, but goes on guessing its number.
        name = reply["content"].splitlines()[0]
        completion = [{"role": "assistant", "content": f"move = {name}"}]
        kind = with_choice if has_a_choice(prompt) else forced
        kind.append({"prompt": prompt, "completion": completion})
    # A turn with one move teaches only the format, so a few of those are enough.
    turns = forced[: count // 5] + with_choice
    return Dataset.from_list(turns[:count])


def freeze_lower_half(model: torch.nn.Module) -> None:
    """The backward pass then stops halfway, which saves a third of the time."""
    model.requires_grad_(False)
    layers = model.model.layers
    layers[len(layers) // 2 :].requires_grad_(True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("transcripts", help="a file from `lemma-env export --format sft`")
    parser.add_argument("-o", "--output", default="smol-lemma", help="the trained model's folder")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--sft-turns", type=int, default=160)
    parser.add_argument("--grpo-steps", type=int, default=8)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    started = time.monotonic()
    set_seed(options.seed)
    tokenizer = AutoTokenizer.from_pretrained(options.model)
    model = AutoModelForCausalLM.from_pretrained(options.model, dtype=torch.float32)
    freeze_lower_half(model)

    with tempfile.TemporaryDirectory() as scratch:
        shared = {
            "output_dir": scratch,
            "seed": options.seed,
            "use_cpu": not torch.cuda.is_available(),
            "bf16": False,
            "gradient_checkpointing": False,
            "save_strategy": "no",
            "report_to": "none",
        }
        SFTTrainer(
            model,
            SFTConfig(
                num_train_epochs=1,
                per_device_train_batch_size=1,  # no padding, which a CPU pays for in full
                gradient_accumulation_steps=4,
                learning_rate=3e-4,
                warmup_steps=3,
                logging_steps=5,
                **shared,
            ),
            train_dataset=warm_up_turns(options.transcripts, options.sft_turns, options.seed),
            processing_class=tokenizer,
        ).train()

        turns = prompt_dataset(
            "lemma:train",
            mode="step",
            depth="1-4",
            problem_seed=1,
            max_examples=max(40, 10 * options.grpo_steps),
            system_prompt=SYSTEM_PROMPT,
        )
        GRPOTrainer(
            model,
            reward_funcs=solved_reward,
            args=GRPOConfig(
                max_steps=options.grpo_steps,
                per_device_train_batch_size=8,
                num_generations=4,
                max_completion_length=16,
                learning_rate=1e-5,
                logging_steps=1,
                **shared,
            ),
            train_dataset=turns.filter(has_a_choice, input_columns="prompt"),
            processing_class=tokenizer,
        ).train()

    model.config.use_cache = True  # the trainers switch it off, and a server needs it
    model.save_pretrained(options.output)
    tokenizer.save_pretrained(options.output)
    wall, cpu = time.monotonic() - started, time.process_time()
    print(f"saved {options.output} after {wall / 60:.1f} minutes ({cpu / 60:.1f} of CPU time)")


if __name__ == "__main__":
    main()
