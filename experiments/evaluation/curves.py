"""The points of a curve over training size or tree count."""

from collections.abc import Sequence
from dataclasses import dataclass

from forestlab.core.errors import InputError, unknown
from forestlab.experiments.dataset import Split
from forestlab.experiments.evaluation.checks import require_integer, row_count


@dataclass(frozen=True)
class Curve:
    """An option of the `curve` group."""

    name: str = "none"
    points: Sequence[float] = ()

    def counts(self, splits: list[Split]) -> list[int]:
        """The numbers of rows or of trees, ascending. They are the same in every split, so that folds average."""
        if self.name == "none":
            if self.points:
                raise InputError("curve.points needs curve=train_size or curve=n_trees.")
            return []
        if not isinstance(self.points, list | tuple) or not self.points:
            raise InputError(f"curve.points must be a list such as [10,100], not {self.points!r}.")
        if self.name == "train_size":
            most = min(len(split.train) for split in splits)
            return sorted({row_count("curve.points", point, most, most) for point in self.points})
        if self.name != "n_trees":
            raise unknown("curve", self.name, ["none", "train_size", "n_trees"])
        for point in self.points:
            require_integer("Each of curve.points", point)
        return sorted(set(map(int, self.points)))

    def __str__(self) -> str:
        return "" if self.name == "none" else f"{self.name} curve at {'/'.join(map(str, self.points))}"
