"""The one list of variants, from which `make`, sweeps, the docs table and the conformance tests all come."""

from dataclasses import dataclass
from typing import Any

from sklearn.base import BaseEstimator

from forestlab.core.errors import InputError, unknown

TASKS = ("classification", "regression")
FIDELITIES = ("checked", "partial", "reading")


@dataclass(frozen=True)
class Variant:
    """A registered method: its estimator class for each task it can do, and where it comes from."""

    name: str
    family: str
    citation: str
    fidelity: str
    estimators: dict[str, type[BaseEstimator]]


_variants: dict[str, Variant] = {}


def register(
    name: str,
    *,
    classifier: type[BaseEstimator] | None = None,
    regressor: type[BaseEstimator] | None = None,
    family: str = "user",
    citation: str = "",
    fidelity: str = "reading",
) -> None:
    """Make a method available by name.

    `fidelity` says how far to trust the name: "checked" follows the paper or its authors' code, "partial" has some
    details of our own, listed in its docstring, and "reading" is built from an outline.
    """
    estimators = {task: cls for task, cls in zip(TASKS, (classifier, regressor), strict=True) if cls is not None}
    if not estimators:
        raise InputError(f"Variant {name!r} needs a classifier, a regressor or both.")
    if fidelity not in FIDELITIES:
        raise unknown("fidelity", fidelity, FIDELITIES)
    variant = Variant(name, family, citation, fidelity, estimators)
    # Running the same module again, as notebooks do, replaces its variant; another module may not take the name.
    if name in _variants and _modules(_variants[name]) != _modules(variant):
        raise InputError(f"The name {name!r} is taken by a variant in {', '.join(_modules(_variants[name]))}.")
    _variants[name] = variant


def describe(name: str) -> Variant:
    """The registration of a variant."""
    if name not in _variants:
        raise unknown("variant", name, _variants)
    return _variants[name]


def names(task: str | None = None, family: str | None = None) -> list[str]:
    """The registered variants, optionally only those for one task or of one family."""
    families = {variant.family for variant in _variants.values()}
    if task not in (None, *TASKS):
        raise unknown("task", task, TASKS)
    if family not in (None, *families):
        raise unknown("family", family, families)
    return sorted(v.name for v in _variants.values() if task in (None, *v.estimators) and family in (None, v.family))


def make(name: str, task: str = "classification", **params: Any) -> BaseEstimator:
    """A new, unfitted estimator of the named variant."""
    estimators = describe(name).estimators
    if task not in TASKS:
        raise unknown("task", task, TASKS)
    if task not in estimators:
        raise InputError(f"Variant {name!r} cannot do {task}.")
    estimator = estimators[task]()
    known = estimator.get_params()
    for param in params:
        if param not in known:
            raise unknown(f"{name} parameter", param, known)
    return estimator.set_params(**params)


def _modules(variant: Variant) -> list[str]:
    return sorted({cls.__module__ for cls in variant.estimators.values()})
