/* One call of a public operation. It holds the graph lock, and owns the nodes that it makes.
 *
 * Builders return NULL once the call has failed, and take NULL for any node, so an operation is
 * written as its successful path. The first failure is the one that the result reports. */
#ifndef RUNTIME_OPS_CALL_H
#define RUNTIME_OPS_CALL_H

#include "base/error.h"
#include "runtime/graph/node.h"

typedef struct call {
    const char *name;
    node *made;
    bool failed;
    node *error; /* NULL after a failure if there was no memory for it */
} call;

call tni_call_begin(const char *name);
tn_tensor tni_call_end(call *c, node *result);

/* Operations that are written in the public API run between these. They open a scope, and errors
 * inside carry `name`. */
void tni_composite_begin(const char *name);
tn_tensor tni_composite_end(tn_tensor result);

node *tni_reject(call *c, tn_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Rejects the call with this thread's latest failure. */
node *tni_reject_as_failed(call *c);

/* Takes over the reference to a new node, or rejects the call if that is NULL. */
node *tni_adopt(call *c, node *made);

/* A tensor or a weak scalar. */
node *tni_argument(call *c, tn_tensor t);

/* A node of shape `shape`, once that and the dtype have been checked. */
node *tni_make(call *c, tn_device *device, op o, tn_dims shape, node *const *inputs);

/* Makes reading `n`, which this call has just made, fail if `fault` is set. */
node *tni_depend_on_fault(call *c, node *n, node *fault);

/* Fails unless a shape from the caller has a valid rank, valid sizes and a size that fits. */
bool tni_check_shape(call *c, tn_dims shape);

bool tni_check_dtype(call *c, tn_dtype dtype);

/* Counts an axis from the front, or fails and returns -1. */
int tni_axis(call *c, const node *x, int64_t axis);

/* A bit for each axis of a list from the caller. */
unsigned tni_axis_mask(call *c, const node *x, tn_dims axes);

tn_dims tni_dims_of(const node *n);
bool tni_has_shape(const node *n, tn_dims shape);

#define SHAPE_TEXT(n) tni_dims_text((n)->op.shape, (n)->op.rank).chars
#define DIMS_TEXT(dims) tni_dims_text((dims).at, (dims).count).chars

#endif
