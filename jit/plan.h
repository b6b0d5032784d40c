/* The JIT's output: the launches that evaluate a trace. Nodes are named by their place in it. */
#ifndef JIT_PLAN_H
#define JIT_PLAN_H

#include "base/arena.h"
#include "jit/code.h"
#include "jit/trace.h"

typedef enum argument_kind {
    ARG_BUFFER,     /* of `node` */
    ARG_NUMBER,     /* `number` */
    ARG_PARAMETER,  /* parameter `number` of `node` */
    ARG_MULTIPLIER, /* these two divide by the magnitude of the constant `node` */
    ARG_SHIFT
} argument_kind;

typedef struct argument {
    argument_kind kind;
    int bytes, node;
    uint64_t number;
} argument;

typedef struct output {
    int node;
    /* Inputs whose buffer it may take over, if nothing needs them afterwards. */
    int_list donors;
} output;

typedef struct offset_term {
    int node, parameter;
    int64_t factor;
} offset_term;

/* A batch of matrices inside a buffer. Strides count elements. */
typedef struct matrix {
    int node;
    int64_t rows, columns, row_stride, column_stride, batch_stride[TN_MAX_RANK];
    int64_t offset; /* plus each of: */
    LIST(offset_term) offset_terms;
} matrix;

static inline matrix transposed(matrix m)
{
    matrix result = m;
    result.rows = m.columns;
    result.columns = m.rows;
    result.row_stride = m.column_stride;
    result.column_stride = m.row_stride;
    return result;
}

/* As BLAS means it: each row is contiguous, and they do not overlap. */
static inline bool is_row_major(const matrix *m)
{
    return (m->columns == 1 || m->column_stride == 1) &&
           (m->rows == 1 || m->row_stride >= m->columns);
}

typedef struct gemm {
    matrix a, b;
    bool swapped;   /* `a` is the second input transposed, and `b` the first */
    int batch_rank; /* at least 1; CLBlast takes the last batch axis in one call */
    int64_t batch[TN_MAX_RANK];
} gemm;

static inline double gemm_flops(const gemm *g)
{
    return 2.0 * (double)(product(g->batch, g->batch_rank) * g->a.rows * g->b.columns) *
           (double)g->a.columns;
}

typedef struct launch {
    const kernel_code *code; /* NULL for CLBlast */
    const gemm *gemm;        /* set if it has a matrix product */
    LIST(argument) arguments;
    size_t global_size, local_size;
    LIST(output) outputs;
    int target;       /* for an update, the node whose values the output starts with; or -1 */
    int_list nodes;   /* all that it reads, computes or looks through, inputs first */
    int_list retired; /* those that no later launch needs, consumers first */
    int64_t bytes;    /* the fewest that it has to move */
} launch;

typedef struct plan {
    arena memory;
    const trace_node *nodes; /* with their store reasons */
    int node_count;          /* the trace's, then temporaries */
    launch *launches;
    int launch_count;
} plan;

/* Which of the launch's outputs a node is, or -1. */
static inline int output_number(const launch *l, int node)
{
    int i = l->outputs.count - 1;
    while (i >= 0 && l->outputs.at[i].node != node)
        i--;
    return i;
}

/* NULL when out of memory. */
plan *tni_plan_new(const trace_node *trace, int count, const device_traits *device, bool fusion);
void tni_plan_free(plan *p);

/* The bits of an argument that is not a buffer, given the parameters of its node. */
uint64_t tni_argument_bits(const plan *p, const argument *a, const uint64_t *parameters);

void tni_plan_explain(const plan *p, bool with_source, text *out);

/* Graphviz statements. `number` keeps the names of several plans apart. */
void tni_plan_draw(const plan *p, int number, text *out);

#endif
