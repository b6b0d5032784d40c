"""The dtypes."""

import builtins
from dataclasses import dataclass, field

from ._native import lib

__all__ = [
    "DType", "bfloat16", "bool", "float16", "float32", "float64", "int8", "int16", "int32", "int64",
    "uint8", "uint16", "uint32", "uint64",
]  # fmt: skip


@dataclass(frozen=True, repr=False)
class DType:
    name: str
    code: int
    kind: str = field(compare=False)  # as isdtype names it

    def __repr__(self) -> str:
        return f"tensorcl.{self.name}"

    @property
    def itemsize(self) -> int:
        return int(lib.tn_dtype_size(self.code))


bool = DType("bool", lib.TN_BOOL, "bool")
int8 = DType("int8", lib.TN_I8, "signed integer")
int16 = DType("int16", lib.TN_I16, "signed integer")
int32 = DType("int32", lib.TN_I32, "signed integer")
int64 = DType("int64", lib.TN_I64, "signed integer")
uint8 = DType("uint8", lib.TN_U8, "unsigned integer")
uint16 = DType("uint16", lib.TN_U16, "unsigned integer")
uint32 = DType("uint32", lib.TN_U32, "unsigned integer")
uint64 = DType("uint64", lib.TN_U64, "unsigned integer")
float16 = DType("float16", lib.TN_F16, "real floating")
bfloat16 = DType("bfloat16", lib.TN_BF16, "real floating")
float32 = DType("float32", lib.TN_F32, "real floating")
float64 = DType("float64", lib.TN_F64, "real floating")

BY_NAME = {name: value for name, value in dict(globals()).items() if isinstance(value, DType)}
BY_CODE = {dtype.code: dtype for dtype in BY_NAME.values()}


def code_of(dtype: DType) -> int:
    if not isinstance(dtype, DType):
        raise TypeError(f"expected a dtype such as tensorcl.float32, not {dtype!r}")
    return dtype.code


def default_for(value: builtins.bool | float) -> DType:
    return (
        bool if isinstance(value, builtins.bool) else float32 if isinstance(value, float) else int64
    )
