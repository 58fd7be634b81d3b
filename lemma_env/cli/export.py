"""Write problems to a file, or as JSON Lines to stdout."""

import sys
from argparse import ArgumentParser, Namespace

from lemma_env.cli import arguments
from lemma_env.files import atomic_write
from lemma_env.problems.writing import json_line

EXAMPLE = "lemma-env export lemma:train --depth 2-8 --count 1000 -o train.parquet"


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_problems(parser)
    parser.add_argument("-o", "--output", metavar="FILE", help="where to write (default: stdout)")
    arguments.add_workers(parser)


def run(options: Namespace) -> int:
    lines = (json_line(problem.to_row()) for problem in arguments.problems_from(options))
    if options.output is None:
        sys.stdout.buffer.writelines(lines)
    else:
        with atomic_write(options.output) as stream:
            stream.writelines(lines)
    return 0
