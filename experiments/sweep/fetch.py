"""`forestlab fetch`: load datasets ahead of a sweep."""

from forestlab.core.errors import InputError, unknown
from forestlab.experiments.data import configure_openml, load_dataset, suite_datasets, summarize
from forestlab.experiments.sweep.arguments import split_names

USAGE = "usage: forestlab fetch [dataset=NAME,...] [suite=NAME,...] [openml_server=URL]"
KEYS = ("dataset", "suite", "openml_server")


def fetch(arguments: list[str]) -> None:
    """Load every dataset named, which leaves those from OpenML in its cache. A bare name is a dataset."""
    if {"-h", "--help"} & set(arguments):
        print(USAGE)
        return
    given: dict[str, list[str]] = {key: [] for key in KEYS}
    for argument in arguments:
        key, value = argument.split("=", 1) if "=" in argument else ("dataset", argument)
        if key not in KEYS:
            raise unknown("option", key, KEYS)
        given[key] += split_names(value)
    for server in given["openml_server"]:
        configure_openml(server)
    names = given["dataset"] + [name for suite in given["suite"] for name in suite_datasets(suite)]
    if not names:
        raise InputError(f"Name something to fetch; {USAGE}")
    for name in dict.fromkeys(names):
        print(summarize(load_dataset(name)), flush=True)
