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
    bool failed, resumed;
    node *error; /* NULL after a failure if there was no memory for it */
} call;

call tni_call_begin(const char *name);
tn_tensor tni_call_end(call *c, node *result);
tn_pair tni_call_end_pair(call *c, node *values, node *indices);

/* The caller's array for a list of results. */
typedef struct result_list {
    tn_tensor *out;
    int capacity;
    int count;     /* of the results that fit, which the operation puts in `nodes` */
    int64_t total; /* of all */
    node **nodes;
} result_list;

result_list tni_list_begin(call *c, int64_t total, tn_tensor *out, int capacity);
int64_t tni_call_end_list(call *c, const result_list *list);

/* Operations that are written in the public API run between these. They open a scope, and errors
 * inside carry `name`. */
void tni_composite_begin(const char *name);
tn_tensor tni_composite_end(tn_tensor result);

/* For an operation that has to evaluate before its call: it begins as a composite, and then as
 * this. The results leave the composite's scope. */
call tni_call_resume(void);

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
node *tni_make_with(call *c, tn_device *device, op o, tn_dims shape, const uint64_t *parameters,
                    node *const *inputs);

/* Makes reading `n`, which this call has just made, fail if `fault` is set. */
node *tni_depend_on_fault(call *c, node *n, node *fault);

/* `n`, made to fail wherever `other` would. For results that no longer read an operand. */
node *tni_inherit_faults(call *c, node *n, const node *other);

#endif
