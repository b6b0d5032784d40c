/* The table of operations by name. */
#include "runtime/ops/call.h"

#include <string.h>
#include <tensorcl/tensorcl.h>

#define REQUIRED(name, kind) \
    { \
        name, TN_ARGUMENT_##kind, false, 0 \
    }
#define OPTIONAL(name, kind, value) \
    { \
        name, TN_ARGUMENT_##kind, true, value \
    }
#define X_TENSOR REQUIRED("x", TENSOR)

/* Each signature has its parameters, and how they are passed from the array `a`. */
// clang-format off
#define PARAMETERS_1 X_TENSOR
#define PASS_1 a[0].tensor
#define PARAMETERS_2 X_TENSOR, REQUIRED("y", TENSOR)
#define PASS_2 a[0].tensor, a[1].tensor
#define PARAMETERS_3 REQUIRED("condition", TENSOR), PARAMETERS_2
#define PASS_3 a[0].tensor, a[1].tensor, a[2].tensor
#define PARAMETERS_BOUNDS X_TENSOR, OPTIONAL("min", TENSOR, 0), OPTIONAL("max", TENSOR, 0)
#define PASS_BOUNDS PASS_3
#define PARAMETERS_LIST REQUIRED("terms", TENSORS)
#define PASS_LIST a[0].tensors, a[0].count
#define PARAMETERS_DTYPE X_TENSOR, REQUIRED("dtype", DTYPE)
#define PASS_DTYPE a[0].tensor, a[1].dtype
#define PARAMETERS_SHAPE X_TENSOR, REQUIRED("shape", DIMS)
#define PASS_SHAPE a[0].tensor, a[1].dims
#define PARAMETERS_AXES X_TENSOR, OPTIONAL("axis", DIMS, 0)
#define PASS_AXES PASS_SHAPE
#define PARAMETERS_REDUCE PARAMETERS_AXES, OPTIONAL("keepdims", INTEGER, 0)
#define PASS_REDUCE PASS_AXES, a[2].integer != 0
#define PARAMETERS_AXIS X_TENSOR, OPTIONAL("axis", INTEGER, -1)
#define PASS_AXIS a[0].tensor, a[1].integer
#define PARAMETERS_TAKE X_TENSOR, REQUIRED("indices", TENSOR), REQUIRED("axis", INTEGER)
#define PASS_TAKE PASS_2, a[2].integer
#define PARAMETERS_SLICE X_TENSOR, REQUIRED("ranges", RANGES)
#define PASS_SLICE a[0].tensor, a[1].ranges, a[1].count
#define PARAMETERS_ASSIGN PARAMETERS_SLICE, REQUIRED("value", TENSOR)
#define PASS_ASSIGN PASS_SLICE, a[2].tensor
#define PLACEMENT REQUIRED("dtype", DTYPE), REQUIRED("device", DEVICE)
#define PARAMETERS_FULL REQUIRED("shape", DIMS), REQUIRED("value", TENSOR), PLACEMENT
#define PASS_FULL a[3].device, a[2].dtype, a[0].dims, a[1].tensor
#define PARAMETERS_ARANGE \
    REQUIRED("start", TENSOR), REQUIRED("stop", TENSOR), REQUIRED("step", TENSOR), PLACEMENT
#define PASS_ARANGE a[4].device, a[3].dtype, PASS_3

#define OPERATIONS(X) \
    PRIMITIVES(X) \
    X(, full, FULL, ) \
    X(, arange, ARANGE, ) \
    X(, squared_difference, 2, ) \
    X(, clamp, BOUNDS, ) \
    X(, add_n, LIST, ) \
    X(, cast, DTYPE, ) \
    X(, reshape, SHAPE, ) \
    X(, broadcast_to, SHAPE, ) \
    X(, permute, AXES, ) \
    X(, transpose, 1, ) \
    X(, flip, AXES, ) \
    X(, slice, SLICE, ) \
    X(, sum, REDUCE, ) \
    X(, mean, REDUCE, ) \
    X(, max, REDUCE, ) \
    X(, min, REDUCE, ) \
    X(, softmax, AXIS, ) \
    X(, take, TAKE, ) \
    X(, slice_assign, ASSIGN, ) \
    X(, matmul, 2, )
// clang-format on

#define X(NAME, name, signature, ...) \
    static const tn_parameter parameters_of_##name[] = {PARAMETERS_##signature}; \
    static tn_tensor apply_##name(const tn_argument *a) \
    { \
        return tn_##name(PASS_##signature); \
    }
OPERATIONS(X)
#undef X

static const struct entry {
    tn_operation operation;
    tn_tensor (*apply)(const tn_argument *a);
} entries[] = {
#define X(NAME, name, ...) \
    {{#name, COUNT_OF(parameters_of_##name), parameters_of_##name}, apply_##name},
    OPERATIONS(X)
#undef X
};

const tn_operation *tn_operation_get(int index)
{
    return index >= 0 && index < COUNT_OF(entries) ? &entries[index].operation : NULL;
}

const tn_operation *tn_operation_find(const char *name)
{
    for (int i = 0; name && i < COUNT_OF(entries); i++)
        if (strcmp(entries[i].operation.name, name) == 0)
            return &entries[i].operation;
    return NULL;
}

static tn_tensor refuse(const char *name, const char *problem, const char *subject)
{
    call c = tni_call_begin(name);
    return tni_call_end(&c, tni_reject(&c, TN_ERROR_ARGUMENT, "%s%s", problem, subject));
}

tn_tensor tn_apply(const tn_operation *operation, const tn_argument *arguments, int count)
{
    uintptr_t offset = (uintptr_t)operation - (uintptr_t)entries;
    if (offset >= sizeof entries || offset % sizeof *entries != 0)
        return refuse("apply", "that is not an operation", "");
    if (count < 0 || count > operation->parameter_count || (count > 0 && !arguments))
        return refuse(operation->name, "there are too many arguments, or they are NULL", "");
    tn_argument complete[TN_MAX_PARAMETERS];
    for (int i = 0; i < operation->parameter_count; i++) {
        const tn_parameter *p = &operation->parameters[i];
        bool absent = i >= count || arguments[i].kind == TN_ARGUMENT_ABSENT;
        if (absent ? !p->optional : arguments[i].kind != p->kind)
            return refuse(operation->name,
                          absent ? "it needs the argument "
                                 : "the wrong kind of value is given for ",
                          p->name);
        complete[i] = absent ? (tn_argument){.integer = p->default_integer, .dims = TN_ALL_AXES}
                             : arguments[i];
    }
    return entries[offset / sizeof *entries].apply(complete);
}
