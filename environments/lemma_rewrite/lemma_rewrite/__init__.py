"""The verifiers environment `lemma-rewrite`.

verifiers 0.4 finds the classes in `__all__`, and 0.3.1 calls `load_environment`. Each face is
imported only when it is asked for, since neither release can load the other's.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

if find_spec("lemma_env") is None:
    # verifiers prints a ValueError as it is, but takes an ImportError to mean this package.
    raise ValueError(
        "lemma-rewrite needs lemma-env; in a checkout of lemma-env, run: "
        "pip install . ./environments/lemma_rewrite"
    )

_MODULES = {"LemmaEnv": "env", "LemmaHarness": "harness", "LemmaTaskset": "taskset"}
__all__ = ["LemmaEnv", "LemmaHarness", "LemmaTaskset"]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def load_environment(**options: Any) -> Any:
    """The environment for verifiers 0.3.1. The options are those in the README."""
    if find_spec("verifiers.legacy") is None:
        raise RuntimeError(
            "load_environment is for verifiers 0.3.1; with this release, run "
            "`vf-eval lemma-rewrite` and give options as --env.taskset.NAME VALUE"
        )
    from lemma_rewrite.legacy import LegacyLemmaEnv

    return LegacyLemmaEnv(**options)
