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
    OP_BITCAST,
    OP_RESHAPE,  /* never stored: it shares its input's buffer */
    OP_VIEW,     /* see `source_axis` */
    OP_TAKE,     /* input 0 along axis `axes`, at the in-range indices in input 1, which has the
                  * result's shape */
    OP_REDUCE,   /* a primitive over the axes in the mask `axes` */
    OP_PARTIAL,  /* the same in shape[0] parts, made by the JIT for long reductions */
    OP_SCAN,     /* a running primitive along the axis in the mask `axes`, after input 1 if any */
    OP_UPDATE,   /* input 0 with input 1 written over a view of it */
    OP_SCATTER,  /* input 0, [parts * outer, n, inner], combined with the values of input 2 at the
                  * in-range indices of input 1, both [outer, m, inner]. `axes` is 2 if indices can
                  * repeat and must be taken in order, else 0. PRIM_COPY assigns */
    OP_SEGMENTS, /* the same for [n, inner] and [m, inner], with input 1 the OP_SORT of the indices
                  */
    OP_SORT,     /* from rows of unsigned keys, the first shape[1] entries of each in order */
    OP_SELECT,   /* the JIT's first pass of that sort, where few are wanted */
    OP_MERGE,    /* and its later passes */
    OP_MATMUL,   /* inputs of one rank, whose batch axes broadcast. They may be f16 or bf16 if it is
                    f32 */
    OP_GEMM,     /* one that the JIT has given to CLBlast */
    OP_TRANSFER  /* from another device; a trace has it as an input */
} op_kind;

typedef struct op {
    uint8_t kind, primitive, dtype, rank, arity, axes;
    uint8_t implicit;  /* a step inside one public operation, fused even with fusion off */
    uint8_t exclusive; /* of a scan: each result leaves its own element out */
    /* Axis i of a view walks source axis source_axis[i], or NO_AXIS, by step[i]. Parameter k is
     * the lowest coordinate that it touches on source axis k. */
    int8_t source_axis[TN_MAX_RANK];
    union {
        int64_t step[TN_MAX_RANK];
        /* A scan, its partial reduction, a scatter and a product cut each row into parts. */
        struct {
            int64_t count, length;
        } parts;
        /* A pass of a sort leaves sorted runs of this length, each from `chunk` keys in the first.
         */
        struct {
            int64_t length, chunk;
        } runs;
    };
    int64_t shape[TN_MAX_RANK];
} op;

/* Why a value is written to memory. The runtime sets the first three; the JIT decides the rest. */
typedef enum store_reason {
    STORE_NOT,
    STORE_ROOT,
    STORE_STATE,
    STORE_SAVED,
    STORE_FUSION_OFF,
    STORE_OWN_KERNEL,
    STORE_PRODUCT,
    STORE_MATMUL_OPERAND,
    STORE_SORT_OPERAND,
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

typedef enum gemm_engine { ENGINE_BY_RULE, ENGINE_CLBLAST, ENGINE_GENERATED } gemm_engine;

/* The sums of a matrix product that a work-item keeps in registers, and how many steps along the
 * inner axis it takes between two fetches of its operands. */
typedef struct product_tile {
    int32_t rows, vectors, depth;
} product_tile;

/* What the JIT may know about a device. */
typedef struct device_traits {
    bool is_cpu, gpu_schedule;
    int group_size; /* work-items in a work-group under the GPU schedule: a power of two */
    int compute_units;
    int max_arguments; /* of 8 bytes each */

    int64_t cache_bytes, local_bytes;
    gemm_engine engine;
    product_tile tiles[2]; /* for large products of elements of up to 4 bytes, and of 8 */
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

/* Whether the result starts as input 0. */
static inline bool op_has_target(const op *o)
{
    return o->kind == OP_UPDATE || o->kind == OP_SCATTER || o->kind == OP_SEGMENTS;
}

/* Whether its kernel is written out in kernels/, and reads its operands from memory. */
static inline bool op_is_routine(const op *o)
{
    return o->kind == OP_SORT || o->kind == OP_SELECT || o->kind == OP_MERGE ||
           o->kind == OP_SEGMENTS;
}

static inline bool op_has_own_launch(const op *o)
{
    return op_has_target(o) || op_is_routine(o) || o->kind == OP_GEMM;
}

static inline bool op_is_view(const op *o)
{
    return o->kind == OP_VIEW || o->kind == OP_RESHAPE;
}

#endif
