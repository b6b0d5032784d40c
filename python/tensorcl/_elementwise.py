"""The array API's functions that take nothing but operands."""

from ._array import Array, Operand, binary, handle_of, operand, unary, wrap
from ._calls import NO_TENSOR
from ._native import lib

__all__ = [
    "abs",
    "acos",
    "acosh",
    "add",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "bitwise_and",
    "bitwise_invert",
    "bitwise_left_shift",
    "bitwise_or",
    "bitwise_right_shift",
    "bitwise_xor",
    "ceil",
    "clip",
    "conj",
    "copysign",
    "cos",
    "cosh",
    "divide",
    "equal",
    "exp",
    "expm1",
    "floor",
    "floor_divide",
    "greater",
    "greater_equal",
    "hypot",
    "imag",
    "isfinite",
    "isinf",
    "isnan",
    "less",
    "less_equal",
    "log",
    "log1p",
    "log2",
    "log10",
    "logaddexp",
    "logical_and",
    "logical_not",
    "logical_or",
    "logical_xor",
    "matmul",
    "matrix_transpose",
    "maximum",
    "minimum",
    "multiply",
    "negative",
    "nextafter",
    "not_equal",
    "positive",
    "pow",
    "real",
    "reciprocal",
    "remainder",
    "round",
    "sign",
    "signbit",
    "sin",
    "sinh",
    "sqrt",
    "square",
    "subtract",
    "tan",
    "tanh",
    "trunc",
    "where",
]  # fmt: skip


def where(condition: Array, x1: Operand, x2: Operand, /) -> Array:
    chosen = handle_of(condition)
    return wrap(lib.tn_where(chosen, *(operand(x, condition) for x in (x1, x2))))


def clip(x: Array, /, min: "Operand | None" = None, max: "Operand | None" = None) -> Array:
    bounds = (NO_TENSOR if bound is None else operand(bound, x) for bound in (min, max))
    clamped = wrap(lib.tn_clamp(handle_of(x), *bounds))
    return wrap(lib.tn_cast(clamped._handle, x.dtype.code))


abs = unary("abs")
acos = unary("acos")
acosh = unary("acosh")
asin = unary("asin")
asinh = unary("asinh")
atan = unary("atan")
atanh = unary("atanh")
bitwise_invert = unary("bitwise_not")
ceil = unary("ceil")
conj = unary("copy")
cos = unary("cos")
cosh = unary("cosh")
exp = unary("exp")
expm1 = unary("expm1")
floor = unary("floor")
imag = unary("zeros_like")
isfinite = unary("isfinite")
isinf = unary("isinf")
isnan = unary("isnan")
log = unary("log")
log10 = unary("log10")
log1p = unary("log1p")
log2 = unary("log2")
logical_not = unary("logical_not")
matrix_transpose = unary("transpose")
negative = unary("neg")
positive = unary("copy")
real = unary("copy")
reciprocal = unary("reciprocal")
round = unary("round")
sign = unary("sign")
signbit = unary("signbit")
sin = unary("sin")
sinh = unary("sinh")
sqrt = unary("sqrt")
square = unary("square")
tan = unary("tan")
tanh = unary("tanh")
trunc = unary("trunc")

add = binary("add")
atan2 = binary("atan2")
bitwise_and = binary("bitwise_and")
bitwise_left_shift = binary("shift_left")
bitwise_or = binary("bitwise_or")
bitwise_right_shift = binary("shift_right")
bitwise_xor = binary("bitwise_xor")
copysign = binary("copysign")
divide = binary("div")
equal = binary("equal")
floor_divide = binary("floor_div")
greater = binary("greater")
greater_equal = binary("greater_equal")
hypot = binary("hypot")
less = binary("less")
less_equal = binary("less_equal")
logaddexp = binary("logaddexp")
logical_and = binary("logical_and")
logical_or = binary("logical_or")
logical_xor = binary("logical_xor")
matmul = binary("matmul")
maximum = binary("maximum")
minimum = binary("minimum")
multiply = binary("mul")
nextafter = binary("nextafter")
not_equal = binary("not_equal")
pow = binary("pow")
remainder = binary("remainder")
subtract = binary("sub")
