"""`hydra/launcher=pool`: all cores of this machine."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, as_completed
from typing import Any

import joblib
from hydra.core.utils import JobReturn, JobStatus, run_job, setup_globals
from hydra.plugins.launcher import Launcher
from hydra.types import HydraContext, TaskFunction
from omegaconf import DictConfig, open_dict
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from forestlab.experiments.sweep.composer import Composer
from forestlab.experiments.sweep.workers import worker_pool


class PoolLauncher(Launcher):
    """Runs jobs in long-lived workers. The death of one fails its job and no other."""

    composer: Composer

    def setup(self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig) -> None:
        self.context, self.task_function, self.config = hydra_context, task_function, config

    def launch(self, job_overrides: Sequence[Sequence[str]], initial_job_idx: int) -> Sequence[JobReturn]:
        size = min(len(job_overrides), self.config.workers or max(1, joblib.cpu_count() // self.config.threads))
        columns = "Jobs", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
        with worker_pool(size, self.config.threads) as pool, Progress(*columns, refresh_per_second=2) as progress:
            bar = progress.add_task("", total=len(job_overrides))
            futures = [pool.schedule(*self._call(*job)) for job in enumerate(job_overrides, initial_job_idx)]
            for _ in as_completed(futures):
                progress.advance(bar)
        return [_job_return(future) for future in futures]

    def _call(self, number: int, overrides: Sequence[str]) -> tuple[Callable[..., Any], list[Any]]:
        """Hydra's job runner costs as much as a small job, so it is used only where it has something to do."""
        hydra = self.config.hydra
        if not (hydra.callbacks or hydra.job.env_set or hydra.output_subdir or hydra.verbose or hydra.job_logging.root):
            return self.task_function, [self.composer.resolved(overrides)]
        config = self.composer.full_config(overrides)
        with open_dict(config):
            config.hydra.job.id = config.hydra.job.num = number
        return _run, [self.task_function, config, self.context]


def _run(task_function: TaskFunction, config: DictConfig, context: HydraContext) -> None:
    setup_globals()
    result = run_job(task_function, config, "hydra.sweep.dir", "hydra.sweep.subdir", context)
    if result.status is JobStatus.FAILED:
        raise result._return_value


def _job_return(future: Future) -> JobReturn:
    error = future.exception()
    return JobReturn(status=JobStatus.FAILED if error else JobStatus.COMPLETED, _return_value=error)
