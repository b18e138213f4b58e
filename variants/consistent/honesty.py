"""What the honest forests share."""

from typing import ClassVar

from forestlab.core.estimators import Forest
from forestlab.core.estimators.options import PROPER_FRACTION


class HonestTrees(Forest):
    """Adds `structure_fraction`: that share of the rows chooses a tree's splits, and the rest fill its leaves."""

    structure_fraction: float = 0.5
    constraints: ClassVar = {"structure_fraction": [PROPER_FRACTION]}
