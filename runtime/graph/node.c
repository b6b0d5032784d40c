#include "runtime/graph/tape.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { MERGES_SEARCHED = 32 };

static pthread_mutex_t graph_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t fork_handlers_once = PTHREAD_ONCE_INIT;
static uint64_t stored_clock, visits;

static void take_lock(void)
{
    pthread_mutex_lock(&graph_lock);
}

void tni_graph_unlock(void)
{
    pthread_mutex_unlock(&graph_lock);
}

/* A child must not inherit the lock from a thread that it does not have. */
static void hold_lock_over_fork(void)
{
    pthread_atfork(take_lock, tni_graph_unlock, tni_graph_unlock);
}

void tni_graph_lock(void)
{
    pthread_once(&fork_handlers_once, hold_lock_over_fork);
    take_lock();
}

uint64_t tni_stored_clock(void)
{
    return stored_clock;
}

uint64_t tni_next_visit(void)
{
    return ++visits;
}

static node *allocate(node_kind kind)
{
    node *n = malloc(sizeof *n);
    if (n)
        *n = (node){.kind = kind, .references = 1, .stored_clock = stored_clock};
    return n;
}

static void connect(node *n, int which, node *input)
{
    n->inputs[which] = tni_node_retain(input);
    note_input(n, input);
    n->follows_gradient |= input->follows_gradient;
    if (input->inputs[0] && input->stored_clock < n->stored_clock)
        n->stored_clock = input->stored_clock;
}

static node *link_new(tn_device *device, const op *o, node *const *inputs)
{
    node *n = allocate(NODE_TENSOR);
    if (!n)
        return NULL;
    n->op = *o;
    n->device = device;
    for (int i = 0; i < o->arity; i++)
        connect(n, i, inputs[i]);
    return n;
}

static bool is_merge(const node *fault)
{
    return fault->inputs[0] && fault->op.kind == OP_MAP && fault->op.primitive == PRIM_MAXIMUM;
}

/* Whether the latest few merges show that `fault` is set wherever `other` is. Without this, a
 * loop's state would gather a new merge for each of its operations. */
static bool covers(const node *fault, const node *other)
{
    const node *seen[MERGES_SEARCHED] = {fault};
    int count = 1;
    bool halves[2] = {false, false};
    for (int i = 0; i < count; i++) {
        if (seen[i] == other)
            return true;
        for (int k = 0; k < 2; k++) {
            halves[k] |= is_merge(other) && seen[i] == other->inputs[k];
            if (is_merge(seen[i]) && count < MERGES_SEARCHED)
                seen[count++] = seen[i]->inputs[k];
        }
    }
    return halves[0] && halves[1];
}

bool tni_node_add_fault(node *n, node *fault)
{
    if (!fault || (n->fault && covers(n->fault, fault)))
        return true;
    op merge = {.kind = OP_MAP, .primitive = PRIM_MAXIMUM, .dtype = TN_I64, .arity = 2};
    node *merged = !n->fault || covers(fault, n->fault)
                       ? tni_node_retain(fault)
                       : link_new(n->device, &merge, (node *[]){n->fault, fault});
    if (!merged)
        return false;
    tni_node_release(n->fault);
    n->fault = merged;
    return true;
}

static bool record(node *n, uint64_t tapes)
{
    step s = {n, {n->inputs[0], n->inputs[1], n->inputs[2]}, n->op, {0}};
    memcpy(s.parameters, n->parameters, sizeof s.parameters);
    return tni_tape_record(&s, tapes);
}

node *tni_node_new(tn_device *device, const op *o, const uint64_t *parameters, node *const *inputs)
{
    /* An empty tensor needs no computing, so the JIT never sees one. */
    op empty = {.kind = OP_CONSTANT, .dtype = o->dtype, .rank = o->rank};
    memcpy(empty.shape, o->shape, sizeof empty.shape);
    node *n = link_new(device, op_size(o) == 0 ? &empty : o, inputs);
    if (!n)
        return NULL;
    if (parameters)
        memcpy(n->parameters, parameters, sizeof n->parameters);
    bool whole = true;
    for (int i = 0; whole && i < o->arity && o->kind != OP_TRANSFER; i++)
        whole = tni_node_add_fault(n, inputs[i]->fault);
    uint64_t tapes = tapes_of(&n->op, inputs);
    if (whole && (tapes == 0 || record(n, tapes)))
        return n;
    tni_node_release(n);
    return NULL;
}

node *tni_node_new_scalar(weak_scalar value, tn_dtype dtype)
{
    node *n = allocate(NODE_SCALAR);
    if (n) {
        n->scalar = value;
        n->op.dtype = (uint8_t)dtype;
    }
    return n;
}

node *tni_node_new_error(tn_status status, const char *message)
{
    node *n = allocate(NODE_ERROR);
    if (!n)
        return NULL;
    n->error.status = status;
    n->error.message = strdup(message);
    if (n->error.message)
        return n;
    free(n);
    return NULL;
}

node *tni_node_retain(node *n)
{
    n->references++;
    return n;
}

static void drop(node *n, node **dead)
{
    if (n && --n->references == 0) {
        n->link = *dead;
        *dead = n;
    }
}

void tni_node_release(node *n)
{
    node *dead = NULL;
    drop(n, &dead);
    while (dead) {
        n = dead;
        dead = n->link;
        for (int i = 0; i < MAX_INPUTS; i++)
            drop(n->inputs[i], &dead);
        drop(n->fault, &dead);
        tni_buffer_release(n->buffer);
        tni_buffer_release(n->destination);
        if (n->kind == NODE_ERROR)
            free(n->error.message);
        free(n);
    }
}

void tni_node_attach(node *n, buffer *b)
{
    if (n->buffer) {
        tni_buffer_release(b);
        return;
    }
    n->buffer = b;
    n->depth = 0;
    n->awaits_transfer = n->follows_gradient = false;
    stored_clock += (uint64_t)op_bytes(&n->op);
    for (int i = 0; i < MAX_INPUTS; i++) {
        tni_node_release(n->inputs[i]);
        n->inputs[i] = NULL;
    }
}
