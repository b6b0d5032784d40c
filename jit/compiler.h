/* The state that the JIT's passes share while they plan one trace. */
#ifndef JIT_COMPILER_H
#define JIT_COMPILER_H

#include "base/arena.h"
#include "base/numbers.h"
#include "jit/trace.h"

enum { NONE = -1 };

typedef struct compiler {
    arena *scratch; /* freed when planning ends */
    arena *kept;    /* the plan's own */
    const device_traits *device;
    bool fusion;
    LIST(trace_node) nodes;       /* the trace, and after it the temporaries that splitting adds */
    int_list order;               /* of the nodes, inputs first */
    int *home;                    /* for each node, the group that stores it, or NONE */
    const struct gemm **products; /* for each node that is one */
    struct memo **memos;          /* for each node, while one group is lowered */
} compiler;

static inline const op *op_of(const compiler *c, int node)
{
    return &c->nodes.at[node].op;
}

static inline int input_of(const compiler *c, int node, int which)
{
    return c->nodes.at[node].inputs[which];
}

static inline bool is_stored(const compiler *c, int node)
{
    return c->nodes.at[node].store != STORE_NOT || op_of(c, node)->kind == OP_INPUT;
}

static inline bool is_fused_view(const compiler *c, int node)
{
    return op_is_view(op_of(c, node)) && !is_stored(c, node);
}

static inline int below_reshapes(const compiler *c, int node)
{
    while (op_of(c, node)->kind == OP_RESHAPE)
        node = input_of(c, node, 0);
    return node;
}

static inline bool divides_by_scalar(const compiler *c, int node)
{
    const op *o = op_of(c, node);
    return o->kind == OP_MAP && tni_primitives[o->primitive].rule == RULE_DIVIDE &&
           is_integer(o->dtype) && op_of(c, input_of(c, node, 1))->kind == OP_CONSTANT;
}

#endif
