"""Hydra's submitit launchers, made to outlast a job that the scheduler kills."""

from collections.abc import Sequence
from typing import Any
from unittest import mock

import submitit
from hydra.core.utils import JobReturn, JobStatus
from submitit.core.utils import FailedJobError, UncompletedJobError

from forestlab.core.errors import InputError

MAX_ARRAY = 1000  # Slurm's default limit on the jobs of one array


def launch_on_cluster(launcher: Any, batch: Sequence[Sequence[str]], threads: int) -> list[JobReturn]:
    """Wait for every job. The launcher on its own raises at the first that left no result."""
    launcher.params["cpus_per_task"] = launcher.params["cpus_per_task"] or threads
    results = submitit.Job.results

    def results_or_failure(job: submitit.Job) -> list[JobReturn]:
        try:
            return results(job)
        except UncompletedJobError as error:
            lost = RuntimeError(f"The scheduler ended job {job.job_id}; its log is {job.paths.stderr}.")
            lost.__cause__ = error
            return [JobReturn(status=JobStatus.FAILED, _return_value=lost)]

    with mock.patch.object(submitit.Job, "results", results_or_failure):
        try:
            starts = range(0, len(batch), MAX_ARRAY)
            return [result for start in starts for result in launcher.launch(batch[start : start + MAX_ARRAY], start)]
        except (FailedJobError, RuntimeError) as error:
            raise InputError(f"The jobs could not be submitted. {str(error).strip()}") from error
