"""`Settings`: the choices that shape a network, checked once."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np

from hpi_teach.data.errors import InputError, require_whole

MOVEMENTS = 3  # the paths, beside the level, that the market branch draws
SIGMOIDS = 10  # that bend each exposure of the linear start


@dataclass(frozen=True)
class Settings:
    """`TwoBranchNetwork` explains each of these, and holds their defaults."""

    num_models: int
    num_epochs: int | None
    batch_size: int
    hidden_dims: Sequence[int]
    emb_size: int
    dropout_rate: float
    learning_rate: float
    seed: int
    by: str | None

    def __post_init__(self) -> None:
        for name in ("num_models", "batch_size", "emb_size"):
            require_whole(getattr(self, name), name, at_least=1)
        require_whole(self.seed, "seed", at_least=0)
        if self.num_epochs is not None:
            require_whole(self.num_epochs, "num_epochs", at_least=1)
        object.__setattr__(self, "hidden_dims", tuple(np.ravel(self.hidden_dims).tolist()))
        for width in self.hidden_dims:
            require_whole(width, "each of hidden_dims", at_least=1)
        if not (isinstance(self.dropout_rate, Real) and 0 <= self.dropout_rate < 1):
            raise InputError(f"dropout_rate must be from 0 to below 1, not {self.dropout_rate!r}.")
        if not (isinstance(self.learning_rate, Real) and 0 < self.learning_rate < np.inf):
            raise InputError(f"learning_rate must be above 0, not {self.learning_rate!r}.")
