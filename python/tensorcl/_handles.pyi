from typing import NewType

Handle = NewType("Handle", tuple[int])

def own(id: int, /) -> Handle:
    """The tensor is released with the last reference to this."""

def apply(address: int, /, *operands: object) -> Handle | None:
    """Calls a C function on handles, floats and ints. None for any other operand, or a failure."""
