"""Each library's forest, set to do the same work: a bootstrap, equal candidates per node, growth to purity."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

from forestlab.variants import make


@dataclass(frozen=True)
class Setting:
    task: str
    n_estimators: int
    max_features: int
    n_jobs: int
    random_state: int


def _forestlab(setting: Setting) -> Any:
    return make("breiman", **vars(setting))


def _like_scikit_learn(module: str) -> Callable[[Setting], Any]:
    def build(setting: Setting) -> Any:
        params = dict(vars(setting))
        name = "RandomForestClassifier" if params.pop("task") == "classification" else "RandomForestRegressor"
        return getattr(import_module(module), name)(**params)

    return build


class _Ydf:
    def __init__(self, setting: Setting) -> None:
        import ydf

        self.setting = setting
        self.learner = ydf.RandomForestLearner(
            label="y",
            task=ydf.Task[setting.task.upper()],
            num_trees=setting.n_estimators,
            num_candidate_attributes=setting.max_features,
            max_depth=-1,
            min_examples=1,
            compute_oob_performances=False,
            num_threads=setting.n_jobs,
            random_seed=setting.random_state,
        )

    def fit(self, X: np.ndarray, y: np.ndarray) -> None:
        self.model = self.learner.train({"X": X, "y": y}, verbose=0)

    def predict(self, X: np.ndarray) -> np.ndarray:
        found = self.model.predict({"X": X}, num_threads=self.setting.n_jobs)
        if self.setting.task == "regression":
            return found
        classes = np.array(self.model.label_classes(), int)
        return classes[found.argmax(axis=1) if found.ndim == 2 else (found > 0.5).astype(int)]


LIBRARIES: dict[str, tuple[str, Callable[[Setting], Any]]] = {  # the package to import, and the forest
    "forestlab": ("forestlab", _forestlab),
    "scikit-learn": ("sklearn", _like_scikit_learn("sklearn.ensemble")),
    "oneDAL": ("sklearnex", _like_scikit_learn("sklearnex.ensemble")),
    "YDF": ("ydf", _Ydf),
}


def installed(library: str) -> bool:
    return find_spec(LIBRARIES[library][0]) is not None


def count_nodes(library: str, model: Any) -> float:
    """For the two libraries whose trees should be alike."""
    if library == "scikit-learn":
        return sum(tree.tree_.node_count for tree in model.estimators_)
    return model.n_nodes_ if library == "forestlab" else np.nan
