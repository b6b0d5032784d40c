/* The JIT's input: a pending graph flattened into an array, inputs before their consumers. It holds
 * no pointer, scalar value or slice offset, and has no padding, so its bytes can key a cache. */
#ifndef JIT_TRACE_H
#define JIT_TRACE_H

#include "jit/primitives.h"

enum { MAX_INPUTS = 3, NO_AXIS = -1 };

typedef enum op_kind {
    OP_INPUT,    /* already in a buffer */
    OP_CONSTANT, /* parameter 0 in every element */
    OP_IOTA,     /* each element's own flat index */
    OP_MAP,      /* a primitive over inputs of the same shape */
    OP_CAST,
    OP_RESHAPE, /* never stored: it shares its input's buffer */
    OP_VIEW,    /* see `source_axis` */
    OP_TAKE,    /* input 0 along axis `axes`, at the in-range indices in input 1, which has the
                 * result's shape */
    OP_REDUCE,  /* a primitive over the axes in the mask `axes` */
    OP_PARTIAL, /* the same in shape[0] parts, made by the JIT for long reductions */
    OP_UPDATE,  /* input 0 with input 1 written over a view of it */
    OP_MATMUL   /* inputs of one rank, whose batch axes broadcast */
} op_kind;

typedef struct op {
    uint8_t kind, primitive, dtype, rank, arity, axes;
    uint8_t implicit; /* a step inside one public operation, fused even with fusion off */
    uint8_t unused;
    /* Axis i of a view walks source axis source_axis[i], or NO_AXIS, by step[i]. Parameter k is
     * the lowest coordinate that it touches on source axis k. */
    int8_t source_axis[TN_MAX_RANK];
    int64_t step[TN_MAX_RANK];
    int64_t shape[TN_MAX_RANK];
} op;

/* Why a value is written to memory. The runtime sets the first three; the JIT decides the rest. */
typedef enum store_reason {
    STORE_NOT,
    STORE_ROOT,
    STORE_STATE,
    STORE_FUSION_OFF,
    STORE_OWN_KERNEL,
    STORE_MATMUL_OPERAND,
    STORE_UPDATE_TARGET,
    STORE_UPDATE_OVERLAP,
    STORE_REDUCTION,
    STORE_PARTIAL,
    STORE_SHARED,
    STORE_STENCIL,
    STORE_REPEATED,
    STORE_ARGUMENT_LIMIT,
    STORE_SIZE_LIMIT
} store_reason;

typedef struct trace_node {
    op op;
    int32_t inputs[MAX_INPUTS];
    int32_t store; /* a store_reason */
} trace_node;

/* What the JIT may know about a device. */
typedef struct device_traits {
    bool gpu_schedule;
    int group_size; /* work-items in a work-group under the GPU schedule: a power of two */
    int compute_units;
    int max_arguments; /* of 8 bytes each */
    int64_t cache_bytes;
} device_traits;

static inline int64_t product(const int64_t *sizes, int count)
{
    int64_t result = 1;
    for (int i = 0; i < count; i++)
        result *= sizes[i];
    return result;
}

static inline int64_t op_size(const op *o)
{
    return product(o->shape, o->rank);
}

static inline int64_t op_bytes(const op *o)
{
    return op_size(o) * tni_dtypes[o->dtype].size;
}

static inline bool op_is_view(const op *o)
{
    return o->kind == OP_VIEW || o->kind == OP_RESHAPE;
}

#endif
