/* Checks of the caller's arguments. Each returns false, or rejects the call, on failure. */
#ifndef RUNTIME_OPS_CHECK_H
#define RUNTIME_OPS_CHECK_H

#include "runtime/ops/call.h"
#include "runtime/ops/dims.h"

/* A valid rank, valid sizes and a size that fits. */
bool tni_check_shape(call *c, tn_dims shape);

bool tni_check_dtype(call *c, tn_dtype dtype);
bool tni_check_placement(call *c, tn_device *device, tn_dtype dtype);

/* An array that is there, with at least `least` items. */
bool tni_check_list(call *c, const void *items, int count, int least);

/* For these two, `what` names the argument. */
bool tni_check_length(call *c, const char *what, tn_dims list, int count);
bool tni_check_range(call *c, const char *what, int64_t value, int64_t low, int64_t high);

/* Counts an axis from the front. 0 on failure. */
int tni_axis_in(call *c, tn_dims shape, int64_t axis);
int tni_axis(call *c, const node *x, int64_t axis);

/* The same for a place among the axes of a result that has `added` more than x. */
int tni_new_axis(call *c, const node *x, int added, int64_t axis);

/* A list of different axes, counted from the front. */
tn_dims tni_axes_in(call *c, tn_dims shape, tn_dims axes);

/* A bit for each of them. TN_ALL_AXES is allowed. */
unsigned tni_axis_mask(call *c, const node *x, tn_dims axes);

#endif
