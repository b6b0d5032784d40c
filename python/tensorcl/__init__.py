"""Lazy, fused arrays on any OpenCL device: a Python array API namespace over libtensorcl."""

from collections.abc import Callable as _Callable
from math import e as e
from math import inf as inf
from math import nan as nan
from math import pi as pi
from typing import Any as _Any

from . import _array, _calls, _native, _operations
from ._array import Array as Array
from ._creation import *
from ._device import Device as Device
from ._device import devices as devices
from ._dtypes import *
from ._elementwise import *
from ._gradient import *
from ._inspection import *
from ._manipulation import *
from ._operations import Generator as Generator
from ._parallel import *
from ._reduction import *
from ._runtime import *

__array_api_version__ = _array.API_VERSIONS[-1]
__version__ = _calls.text(_native.lib.tn_version())
newaxis = None

# Where the array API has a function of the same name, that one stands.
for _function in _operations.functions():
    globals().setdefault(_function.__name__, _function)


def __getattr__(name: str) -> _Callable[..., _Any]:
    """Tells type checkers of the functions that the loop above adds."""
    raise AttributeError(f"module 'tensorcl' has no attribute {name!r}")
