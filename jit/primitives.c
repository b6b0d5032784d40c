#include "jit/primitives.h"

#define UNWRAP(...) __VA_ARGS__

const primitive_info tni_primitives[PRIM_COUNT] = {
#define X(NAME, name, arity, rule, cost, opencl, ...) \
    {#name, arity, RULE_##rule, cost, {UNWRAP opencl}},
    PRIMITIVES(X) INNER_PRIMITIVES(X)
#undef X
};

const reduction_info tni_reductions[PRIM_COUNT] = {
    [PRIM_ADD] = {"sum", {"($T)(0)", "($T)(0)", "($T)(0)", "($T)(0)"}},
    [PRIM_MUL] = {"prod", {"($T)(1)", "($T)(1)", "($T)(1)", "~($T)(0)"}},
    [PRIM_MAXIMUM] = {"max", {"($T)(-INFINITY)", "as_$T(~(~($U)(0) >> 1))", "($T)(0)", "($T)(0)"}},
    [PRIM_MINIMUM] = {"min", {"($T)(INFINITY)", "as_$T(~($U)(0) >> 1)", "~($T)(0)", "~($T)(0)"}},
};
