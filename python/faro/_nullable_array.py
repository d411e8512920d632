from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np


class NullableArray(np.ma.MaskedArray):  # type: ignore[type-arg]
    """A masked array that iterates with None for each null, as a column of text does."""

    def __iter__(self) -> Iterator[Any]:
        return iter(self.tolist())  # type: ignore[no-untyped-call]


# Polars ignores the mask of an array, but iterates over a sequence.
Sequence.register(NullableArray)
