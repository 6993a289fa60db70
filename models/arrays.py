"""Array types. A value's fields of these types are saved as plain members of a project file."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import GetCoreSchemaHandler
from pydantic_core import core_schema


@dataclass(frozen=True)
class StoredApart:
    """Keeps a bulky field out of the manifest, which then holds only its member's name.

    The store is pydantic's context. A `dtype` of None stands for a data frame.
    """

    dtype: type | None

    def __get_pydantic_core_schema__(
        self, source: Any, handler: GetCoreSchemaHandler
    ) -> core_schema.CoreSchema:
        return core_schema.with_info_after_validator_function(
            self._load,
            core_schema.str_schema(),
            serialization=core_schema.plain_serializer_function_ser_schema(
                self._save, info_arg=True
            ),
        )

    def _load(self, name: str, info: Any) -> object:
        return info.context.get(name, self.dtype)

    def _save(self, value: object, info: Any) -> str:
        return str(info.context.put(value, self.dtype))


Numbers = Annotated[NDArray[np.float64], StoredApart(np.float64)]
Integers = Annotated[NDArray[np.int64], StoredApart(np.int64)]
Codes = Annotated[NDArray[np.uint8], StoredApart(np.uint8)]
Mask = Annotated[NDArray[np.bool_], StoredApart(np.bool_)]
Frame = Annotated[pd.DataFrame, StoredApart(None)]


def require(holds: object, expectation: str) -> None:
    """State an invariant of a value, so that a damaged file cannot produce one that breaks it."""
    if not holds:
        raise ValueError(f"expected {expectation}")
