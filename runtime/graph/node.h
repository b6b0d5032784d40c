/* The lazy graph. Everything here needs the graph lock, but for the fields marked immutable. */
#ifndef RUNTIME_GRAPH_NODE_H
#define RUNTIME_GRAPH_NODE_H

#include "base/numbers.h"
#include "runtime/device/device.h"

typedef enum node_kind { NODE_TENSOR, NODE_SCALAR, NODE_ERROR } node_kind;

typedef struct weak_scalar {
    dtype_class class; /* float, signed or bool */
    double real;
    int128 integer; /* also a bool's 0 or 1 */
} weak_scalar;

typedef struct node {
    /* Immutable. */
    node_kind kind;
    op op; /* a scalar has rank 0, and the dtype that it has on its own */
    tn_device *device;
    union {
        uint64_t parameters[TN_MAX_RANK]; /* a constant's bits, or a view's offsets */
        weak_scalar scalar;
        struct {
            tn_status status;
            char *message;
        } error;
    };
    /* A rank-0 i64 that is not 0 if an index behind this value was out of range; or NULL. */
    struct node *fault;

    /* A node has inputs until it is evaluated, and a buffer from then on. */
    struct node *inputs[MAX_INPUTS];
    buffer *buffer;
    buffer *destination;   /* if set, where it is to be computed */
    int references;        /* handles, consumers and running evaluations */
    int handles, unscoped; /* of those, handles; and of those, the ones that no scope owns */
    bool computed;         /* an evaluation has computed it without storing it */
    bool is_saved;         /* a gradient will read it, and it is dear to compute again */
    bool follows_gradient; /* it is pending, and made from one */
    uint64_t tapes;        /* a bit for each that follows it */
    bool awaits_transfer;  /* one may be pending beneath it */
    int depth;             /* of the pending graph beneath it, at most */
    uint64_t stored_clock; /* tni_stored_clock() when that graph was last looked at */
    uint64_t visit;        /* `scratch` belongs to the walk with this number */
    int scratch;
    struct node *next_made; /* in the operation that is making it */
    struct node *link;      /* in the stack of a walk or a release */
} node;

void tni_graph_lock(void);
void tni_graph_unlock(void);

/* The constructor of every tensor, which takes on the faults of its inputs on the same device, and
 * goes on their tapes. `parameters` may be NULL. The caller gets one reference. NULL when out of
 * memory. */
node *tni_node_new(tn_device *device, const op *o, const uint64_t *parameters, node *const *inputs);
node *tni_node_new_scalar(weak_scalar value, tn_dtype dtype);
node *tni_node_new_error(tn_status status, const char *message);

/* Makes a node that nothing else can see yet depend on one more fault. False when out of memory. */
bool tni_node_add_fault(node *n, node *fault);

node *tni_node_retain(node *n);
void tni_node_release(node *n);

/* Gives a node its value, or drops `b` if another thread has been quicker. */
void tni_node_attach(node *n, buffer *b);

/* The bytes that have ever been attached to nodes. */
uint64_t tni_stored_clock(void);

/* A number for a new walk over the graph. */
uint64_t tni_next_visit(void);

static inline void note_input(node *n, const node *input)
{
    n->depth = (int)max64(n->depth, input->depth + 1);
    n->awaits_transfer |= input->awaits_transfer || n->op.kind == OP_TRANSFER;
}

/* Whether a gradient that is being taken passes through it. */
static inline bool is_followed(const node *n)
{
    return n && n->tapes != 0;
}

static inline bool is_pending_view(const node *n)
{
    return n->inputs[0] && op_is_view(&n->op);
}

static inline node *below_views(node *n)
{
    while (is_pending_view(n))
        n = n->inputs[0];
    return n;
}

/* The node whose buffer holds this one's elements in order. */
static inline node *storage_of(node *n)
{
    while (n->op.kind == OP_RESHAPE)
        n = n->inputs[0];
    return n;
}

#endif
