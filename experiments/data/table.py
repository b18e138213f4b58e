"""What a source of data reads, before the target is chosen and the values are checked."""

from dataclasses import dataclass

import pandas as pd
from scipy.sparse import csr_array

from forestlab.experiments.dataset import Split


@dataclass(frozen=True)
class Table:
    """Columns as read, the target among them. Errors name a row by the frame's index if that has a name."""

    frame: pd.DataFrame
    source: str
    target: str | None = None  # the last column if None
    task: str | None = None  # of the source's own target; inferred if None
    sparse: csr_array | None = None  # the features, where the frame holds only the target
    openml_id: int | None = None
    official_splits: tuple[Split, ...] = ()
