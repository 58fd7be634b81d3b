"""The figures of docs/viewing.md: the size and speed of a report of many deep episodes.

    python benchmarks/report_page.py [--problems fork:train] [--depth 128] [--count 1000]

Each episode plays its reference, so it lasts the whole depth. This needs `pip install playwright`
and the system's Chromium.
"""

import argparse
import os
import shutil
import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from lemma_env import load_problems
from lemma_env.cli import main as lemma_env
from lemma_env.problems.writing import json_line

FLAGS = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
LOADED = "document.getElementById('term').textContent && performance.now()"
# Reading a height makes the browser lay the page out, which is part of the wait.
TIMED = """async (count) => {
    const timed = async (action) => {
        const start = performance.now();
        await action();
        document.body.offsetHeight;
        return performance.now() - start;
    };
    const opening = await timed(() => openEpisode(count - 1, 0));
    const steps = [];
    while (!byId("forward").disabled) steps.push(await timed(() => byId("forward").click()));
    return [opening, steps.sort((a, b) => a - b)[steps.length >> 1]];
}"""


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--problems", default="fork:train")
    parser.add_argument("--depth", type=int, default=128)
    parser.add_argument("--count", type=int, default=1000)
    options = parser.parse_args()
    problems = load_problems(options.problems, depth=options.depth, count=options.count)
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        run, page_file = Path(folder, "run.jsonl"), Path(folder, "report.html")
        rows = (each.to_row() | {"moves": each.reference_rules} for each in problems)
        run.write_bytes(b"".join(map(json_line, rows)))
        start = time.process_time()
        assert lemma_env(["report", str(run), "-o", str(page_file)]) == 0
        print(f"written in {time.process_time() - start:.0f} s of one core")
        print(f"{page_file.stat().st_size / 1e6:.1f} MB, from {run.stat().st_size / 1e6:.1f} MB")
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=FLAGS.split(),
            chromium_sandbox=os.geteuid() != 0,
        )
        samples = []
        for _ in range(5):
            page = browser.new_page(offline=True)
            page.goto(page_file.as_uri(), wait_until="commit")
            page.locator("#moves tr").first.wait_for()
            samples.append([page.evaluate(LOADED), *page.evaluate(TIMED, len(problems))])
            page.close()
        labels = ("to load and show an episode", "to open another", "a step")
        for label, column in zip(labels, zip(*samples, strict=True), strict=True):
            print(f"{statistics.median(column):.0f} ms {label} (median of 5)")


if __name__ == "__main__":
    main()
