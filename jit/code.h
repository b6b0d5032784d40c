/* A scheduled kernel. It holds no sizes, unless there was no room to pass them, and no padding, so
 * its bytes key the program cache. */
#ifndef JIT_CODE_H
#define JIT_CODE_H

#include "base/arena.h"
#include "jit/trace.h"

typedef enum instruction_kind {
    /* The kernel's parameters, in order. */
    IN_INPUT,
    IN_OUTPUT,
    IN_SIZE,
    IN_SCALAR,
    /* Indices: scalars, or vectors where they vary with the lane. */
    IN_LITERAL,
    IN_ITEM,
    IN_ROW, /* of a product's result */
    IN_STEP,
    IN_LANE_INDICES, /* a + lane, with the lanes past b repeating the last */
    IN_ADD,
    IN_SUB,
    IN_MUL,
    IN_MIN,
    IN_DIVIDE, /* a by the divisor whose multiplier is b and whose shift is c */
    IN_TO_INDEX,
    IN_SKIP_FROM, /* ends the item if a >= b */
    /* Values, always vectors. */
    IN_SPLAT,
    IN_FROM_INDEX,
    IN_PRODUCT, /* what its skeleton has summed */
    IN_LOAD,    /* from buffer a at index b */
    IN_PRIMITIVE,
    IN_CAST,
    IN_BITCAST,
    IN_QUOTIENT,    /* of the magnitudes of a and b */
    IN_QUOTIENT_BY, /* the same, from the divisor's multiplier b and shift c */
    IN_REDUCE,
    IN_SCAN,
    IN_SCAN_BEFORE, /* the same without the element itself */
    IN_STORE,       /* to buffer a at index b, the value c */
    IN_CALL, /* the routine for the op_kind in `literal`, with the item and the later parameters */
    IN_KIND_COUNT
} instruction_kind;

typedef enum access_mode {
    ACCESS_SINGLE,    /* one element for all lanes */
    ACCESS_SCATTERED, /* an index for each lane */
    ACCESS_LOOKED_UP, /* a CPU's load of those, often close together, from a buffer of size c */
    ACCESS_STRIDED,   /* a CPU's load of lanes c apart, while b is at most instruction `literal` */
    ACCESS_TILED,     /* the same where b mostly grows by 1; `literal` + 1 is how far to prefetch */
    ACCESS_VECTOR,
    ACCESS_ALIGNED,
    ACCESS_STREAMING /* aligned, and written past the cache */
} access_mode;

typedef struct instruction {
    uint8_t kind, primitive, dtype, access;
    uint8_t per_lane;    /* it differs between the lanes of a vector */
    uint8_t per_step;    /* it differs along the row, so it stands inside the row's loops */
    uint8_t stage;       /* how many reductions must finish, one after another, before it */
    uint8_t kept;        /* later loops read it from an array instead of computing it again */
    uint16_t prefetches; /* an access that streams through more than the cache holds */
    uint16_t loops;      /* a bit for each loop that computes it */
    int32_t operands[3];
    uint64_t literal;
} instruction;

/* What a product's skeleton knows of its block. A step is one place on the inner axis. */
#define PRODUCT_FACTS(X) \
    X(A, a) \
    X(A_START, a_start) \
    X(A_ROW, a_row) \
    X(A_STEP, a_step) \
    X(B, b) \
    X(B_START, b_start) \
    X(B_STEP, b_step) \
    X(B_COLUMN, b_column) \
    X(M, m) \
    X(N, n) \
    X(K_START, k_start) \
    X(K_END, k_end) \
    X(DEPTH, depth) \
    X(RESULT_ROW, result_row) \
    X(FIRST_ROW, first_row) \
    X(BLOCK_ROWS, block_rows) X(FIRST_VECTOR, first_vector) X(BLOCK_VECTORS, block_vectors)

enum {
#define X(NAME, name) FACT_##NAME,
    PRODUCT_FACTS(X)
#undef X
        FACT_COUNT
};

enum {
    PRODUCT_MEMORY_BYTES = 224 * 1024, /* on the stack of a CPU's work-item */
    LEFT_VECTORS = 3,                  /* across a packed strip of the left operand */
    PRODUCT_PADDING = 4 /* keeps the lines of a GPU's local tile in different banks */
};

/* The skeletons in kernels/product_cpu.cl and product_gpu.cl. */
typedef enum product_form { NO_PRODUCT, PRODUCT_TILES, PRODUCT_DOTS, PRODUCT_GROUPS } product_form;

typedef struct product_code {
    int32_t form;
    int32_t left, right, sum; /* dtypes */
    product_tile tile;
    int32_t group_rows, group_columns; /* of work-items */
    int32_t left_along_k, right_along_k, packs_left, packs_right;
    int32_t facts[FACT_COUNT]; /* the instructions that hold them */
    int32_t epilogue;          /* the first instruction that runs for each vector of the result */
} product_code;

/* Work is divided into items: a vector of outputs, or one row where vectors run along the row. An
 * item with reductions loops over its row in steps, once for each stage. Under the CPU schedule a
 * work-item runs `span` items in turn; under the GPU schedule a team of work-items shares one. */
typedef struct kernel_code {
    int32_t gpu_schedule, group_size, team_size;
    int32_t width; /* lanes in a vector */
    int32_t wide_indices, lanes_along_row, has_tail;
    int32_t banded; /* consecutive items go down some rows before they go across */
    int32_t sweeps; /* the loop over the row is outside that over a block of items */
    int32_t loop_count;
    int32_t kept_steps; /* the length of the arrays for kept values, or 0 */
    /* The instructions that hold these numbers. */
    int32_t items, span, first_step, end_step, steps_per_part, live_lanes;
    product_code product;
    int32_t count;
    instruction at[];
} kernel_code;

static inline size_t code_bytes(const kernel_code *code)
{
    return sizeof *code + (size_t)code->count * sizeof code->at[0];
}

static inline bool is_scan(instruction_kind kind)
{
    return kind == IN_SCAN || kind == IN_SCAN_BEFORE;
}

static inline bool accumulates(instruction_kind kind)
{
    return kind == IN_REDUCE || is_scan(kind);
}

/* What the sorts in kernels/ hold at once. */
enum { GPU_SORT_BYTES = 16384, CPU_SORT_BYTES = 131072, CPU_SORT_LANES = 8, MAX_SELECTED = 64 };

/* Whether it is the network that a whole work-group runs in local memory. */
static inline bool shares_cells(const kernel_code *code)
{
    const instruction *last = &code->at[code->count - 1];
    return code->gpu_schedule && last->kind == IN_CALL && last->literal == OP_SORT;
}

typedef struct kernel_name {
    char chars[96];
} kernel_name;

kernel_name tni_kernel_name(const kernel_code *code);

/* Appends its OpenCL C. */
void tni_kernel_write(text *out, const kernel_code *code);

/* The same from malloc, or NULL when out of memory. */
char *tni_kernel_source(const kernel_code *code);

#endif
