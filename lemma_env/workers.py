"""Spreading independent pieces of work over processes or a Ray cluster, keeping their order."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from lemma_env.errors import OptionError, needs_extra
from lemma_env.options import whole_number

T = TypeVar("T")
R = TypeVar("R")

_WAVES = 20
_SECONDS_BEFORE_BAR = 1.0


@dataclass(frozen=True)
class Workers:
    """Where work runs: here, in `jobs` processes, or on the Ray cluster at the address `ray`."""

    jobs: int | None = None
    ray: str | None = None
    progress: bool = True
    """Whether to show a bar, when the work takes long and stderr is a terminal."""

    def __post_init__(self) -> None:
        if self.jobs is not None:
            whole_number("jobs", self.jobs, 1, 100_000)

    def map(self, work: Callable[[T], R], items: Sequence[T], label: str) -> Iterator[R]:
        """`work` on each item, in order, however it is spread."""
        alone = self.ray is None and self.jobs in (None, 1)
        results = map(work, items) if alone else self._spread(work, items)
        if not (self.progress and sys.stderr is not None and sys.stderr.isatty()):
            return results
        from tqdm import tqdm

        bar: Iterable[R] = tqdm(results, label, len(items), leave=False, delay=_SECONDS_BEFORE_BAR)
        return iter(bar)

    def _spread(self, work: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
        import joblib

        # Ray's backend returns nothing until all is done, so the work goes out in waves.
        with self._backend() as backend, joblib.Parallel(self.jobs or -1, backend) as parallel:
            size = max(len(items) // _WAVES, 4 * (self.jobs or 16))
            for start in range(0, len(items), size):
                yield from parallel(map(joblib.delayed(work), items[start : start + size]))

    @contextmanager
    def _backend(self) -> Iterator[str]:
        if self.ray is None:
            yield "loky"
            return
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        with needs_extra("ray", "--ray"):
            import ray
            from ray.util.joblib import register_ray
        register_ray()
        if ray.is_initialized():
            yield "ray"
            return
        try:
            ray.init(address=self.ray, logging_level="error", log_to_driver=False)
        except (ConnectionError, ValueError) as error:
            raise OptionError(f"no Ray cluster answers at {self.ray}: {error}") from error
        try:
            yield "ray"
        finally:
            ray.shutdown()
