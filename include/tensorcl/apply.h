/* Operations by name, for interpreters and bindings. */
#ifndef TENSORCL_APPLY_H
#define TENSORCL_APPLY_H

#include <tensorcl/types.h>

#define TN_MAX_PARAMETERS 5

typedef enum tn_argument_kind {
    TN_ARGUMENT_ABSENT, /* leaves an optional parameter at its default */
    TN_ARGUMENT_TENSOR,
    TN_ARGUMENT_TENSORS,
    TN_ARGUMENT_INTEGER, /* also a flag */
    TN_ARGUMENT_DIMS,
    TN_ARGUMENT_RANGES,
    TN_ARGUMENT_DTYPE,
    TN_ARGUMENT_DEVICE
} tn_argument_kind;

/* Only the fields that `kind` names are read. */
typedef struct tn_argument {
    tn_argument_kind kind;
    tn_dtype dtype;
    tn_device *device;
    tn_tensor tensor;
    int64_t integer;
    tn_dims dims;
    const tn_tensor *tensors;
    const tn_range *ranges;
    int count; /* of tensors or ranges */
} tn_argument;

typedef struct tn_parameter {
    const char *name;
    tn_argument_kind kind;
    bool optional;
    int64_t default_integer; /* an absent tensor is TN_NONE, and absent dims are TN_ALL_AXES */
} tn_parameter;

typedef struct tn_operation {
    const char *name; /* the C function's, without "tn_" */
    int parameter_count;
    const tn_parameter *parameters;
} tn_operation;

/* Operation `index`, from 0, or NULL past the last. */
TN_API const tn_operation *tn_operation_get(int index);

/* The operation of that name, or NULL. */
TN_API const tn_operation *tn_operation_find(const char *name);

/* Calls an operation that tn_operation_get or tn_operation_find returned. Arguments past `count`
 * are absent. */
TN_API tn_tensor tn_apply(const tn_operation *operation, const tn_argument *arguments, int count);

#endif
