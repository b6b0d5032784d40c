/* Operations by name, for interpreters and bindings. */
#ifndef TENSORCL_APPLY_H
#define TENSORCL_APPLY_H

#include <tensorcl/index.h>
#include <tensorcl/random.h>

#define TN_MAX_PARAMETERS 7

typedef enum tn_argument_kind {
    TN_ARGUMENT_ABSENT, /* leaves an optional parameter at its default */
    TN_ARGUMENT_TENSOR,
    TN_ARGUMENT_TENSORS,
    TN_ARGUMENT_INTEGER, /* also a flag */
    TN_ARGUMENT_INTEGERS,
    TN_ARGUMENT_REAL,
    TN_ARGUMENT_DIMS,
    TN_ARGUMENT_RANGES,
    TN_ARGUMENT_DTYPE,
    TN_ARGUMENT_MODE,
    TN_ARGUMENT_DEVICE,
    TN_ARGUMENT_GENERATOR
} tn_argument_kind;

/* Only the fields that `kind` names are read. */
typedef struct tn_argument {
    tn_argument_kind kind;
    int count; /* of tensors, integers or ranges */
    tn_tensor tensor;
    const tn_tensor *tensors;
    int64_t integer;
    const int64_t *integers;
    double real;
    tn_dims dims;
    const tn_range *ranges;
    tn_dtype dtype;
    tn_mode mode;
    tn_device *device;
    tn_generator *generator;
} tn_argument;

typedef struct tn_parameter {
    const char *name;
    tn_argument_kind kind;
    bool optional;
    double default_value; /* the number, dtype or mode; for dims, the count; a tensor is TN_NONE */
} tn_parameter;

typedef struct tn_operation {
    const char *name; /* the C function's, without "tn_" */
    int parameter_count;
    const tn_parameter *parameters; /* in the C function's order */
    bool gives_list;                /* or a pair */
} tn_operation;

/* Operation `index`, from 0, or NULL past the last. */
TN_API const tn_operation *tn_operation_get(int index);

/* The operation of that name, or NULL. */
TN_API const tn_operation *tn_operation_find(const char *name);

/* Calls an operation that tn_operation_get or tn_operation_find returned, and that has one result.
 * Arguments past `count` are absent. */
TN_API tn_tensor tn_apply(const tn_operation *operation, const tn_argument *arguments, int count);

/* The same for any operation, with its results as a list: see types.h. */
TN_API int64_t tn_apply_list(const tn_operation *operation, const tn_argument *arguments, int count,
                             tn_tensor *out, int capacity);

#endif
