/* Writing into a tensor. No method uses atomics, so each gives the same bits on every run. */
#include "jit/split.h"
#include "runtime/ops/build.h"

#include <tensorcl/index.h>

static const struct {
    const char *name;
    primitive primitive;
} modes[TN_MODE_COUNT] = {{"assign", PRIM_COPY},
                          {"add", PRIM_ADD},
                          {"mul", PRIM_MUL},
                          {"min", PRIM_MINIMUM},
                          {"max", PRIM_MAXIMUM}};

/* A target of [outer, n, inner], values of [outer, m, inner], and indices that broadcast to those.
 */
typedef struct scatter {
    primitive primitive;
    node *target, *at, *values;
    int64_t outer, n, m, inner;
} scatter;

const char *tn_mode_name(tn_mode mode)
{
    return (unsigned)mode < TN_MODE_COUNT ? modes[mode].name : NULL;
}

static primitive primitive_of(call *c, tn_mode mode)
{
    return tni_check_range(c, "the mode", mode, 0, TN_MODE_COUNT - 1) ? modes[mode].primitive
                                                                      : PRIM_COPY;
}

node *tni_update(call *c, node *x, const view *region, node *value)
{
    node *inputs[] = {x, tni_conform_to_target(c, value, x, region->shape)};
    if (c->failed || op_size(&inputs[1]->op) > 0)
        return tni_make_viewing(c, OP_UPDATE, region, inputs);
    return tni_inherit_faults(c, x, value);
}

tn_tensor tn_slice_assign(tn_tensor x, const tn_range *ranges, int count, tn_tensor value)
{
    call c = tni_call_begin("slice_assign");
    node *target = tni_tensor_argument(&c, x);
    node *written = tni_argument(&c, value);
    view region = tni_slice_view(&c, target, ranges, count);
    return tni_call_end(&c, tni_update(&c, target, &region, written));
}

static node *make_scatter(call *c, const scatter *s, int64_t parts, bool may_repeat)
{
    node *inputs[] = {s->target, tni_broadcast(c, s->at, tni_dims_of(s->values)), s->values};
    if (c->failed)
        return NULL;
    op o = {OP_SCATTER, (uint8_t)s->primitive, s->target->op.dtype, .arity = 3,
            .axes = may_repeat ? 2 : 0};
    o.parts.count = parts;
    return tni_make(c, s->target->device, o, tni_dims_of(s->target), inputs);
}

node *tni_permuted_into_place(call *c, node *at, node *values)
{
    tn_dims line = TN_DIMS(1, size_of(tni_dims_of(at)), 1);
    scatter s = {PRIM_COPY, tni_filled_like(c, values, line, INT(c, 0)), tni_reshape(c, at, line),
                 .values = tni_reshape(c, values, line)};
    return tni_flatten(c, make_scatter(c, &s, 1, false));
}

/* Each part of the values goes into bins of its own, which start at `start`. */
static node *binned(call *c, scatter s, int64_t parts, node *start)
{
    s.target = tni_filled_like(c, s.values, TN_DIMS(parts * s.outer, s.n, s.inner), start);
    node *bins =
        tni_reshape(c, make_scatter(c, &s, parts, true), TN_DIMS(parts, s.outer, s.n, s.inner));
    return tni_reduce(c, s.primitive, bins, 1, false);
}

static node *scatter_in_parts(call *c, scatter s, int64_t parts)
{
    if (s.primitive != PRIM_COPY) {
        node *totals = binned(c, s, parts, tni_identity(c, s.primitive, s.target->op.dtype));
        return tni_map(c, s.primitive, (node *[MAX_INPUTS]){s.target, totals});
    }
    scatter latest = s;
    latest.primitive = PRIM_MAXIMUM;
    node *turns = tni_iota(c, s.target->device, index_dtype_for(s.m), TN_DIMS(1, s.m, 1));
    latest.values = tni_broadcast(c, turns, tni_dims_of(s.values));
    node *winners = binned(c, latest, parts, INT(c, -1));
    node *won = tni_lookup(c, s.values, 1, MAP(c, MAXIMUM, winners, INT(c, 0)));
    return MAP(c, WHERE, MAP(c, LESS, winners, INT(c, 0)), s.target, won);
}

/* Where all of `inner` shares an index, whole rows are sorted into place. */
static node *scatter_sorted(call *c, scatter s)
{
    tn_device *device = s.target->device;
    tn_dtype dtype = s.target->op.dtype;
    int64_t spread = s.at->op.shape[2];
    int64_t count = s.outer * s.m * spread;
    node *rows = MAP(c, MUL, tni_iota(c, device, TN_U32, TN_DIMS(s.outer, 1, 1)), INT(c, s.n));
    node *places = MAP(c, MUL, MAP(c, ADD, rows, tni_cast(c, s.at, TN_U32)), INT(c, spread));
    places = MAP(c, ADD, places, tni_iota(c, device, TN_U32, TN_DIMS(spread)));
    tn_dims shape = TN_DIMS(s.outer * s.n * spread, s.inner / spread);
    node *inputs[] = {tni_reshape(c, s.target, shape),
                      tni_sorted_entries(c, tni_reshape(c, places, TN_DIMS(1, count)), count),
                      tni_reshape(c, s.values, with_size(shape, 0, count))};
    return tni_make(c, device, (op){OP_SEGMENTS, (uint8_t)s.primitive, (uint8_t)dtype, .arity = 3},
                    shape, inputs);
}

/* Only the serial method takes the dtypes that OpenCL C lacks, and it would round after each step.
 */
static tn_dtype working_dtype(tn_dtype dtype, primitive p, scatter_method method)
{
    bool rounds = is_half(dtype) && (p == PRIM_ADD || p == PRIM_MUL);
    return rounds || method.sorted || method.parts > 1 ? tni_dtypes[dtype].computed_as : dtype;
}

node *tni_scatter_folded(call *c, primitive p, node *x, tn_dims folded, node *at, node *values)
{
    if (c->failed || op_size(&values->op) == 0)
        return tni_inherit_faults(c, tni_inherit_faults(c, x, at), values);
    scatter s = {p, .at = at, .outer = folded.at[0], folded.at[1], at->op.shape[1], folded.at[2]};
    scatter_method method =
        tni_scatter_method(tni_device_traits(x->device), s.outer * s.inner, s.n, s.m);
    method.sorted &= max64(op_size(&x->op), op_size(&values->op)) < UINT32_MAX;
    if (x->op.dtype == TN_BOOL && (p == PRIM_ADD || p == PRIM_MUL))
        s.primitive = p == PRIM_ADD ? PRIM_MAXIMUM : PRIM_MINIMUM;
    tn_dtype dtype = working_dtype(x->op.dtype, p, method);
    s.target = tni_reshape(c, tni_cast(c, x, dtype), folded);
    s.values = tni_reshape(c, tni_cast(c, values, dtype), with_size(folded, 1, s.m));
    node *result = c->failed          ? NULL
                   : method.sorted    ? scatter_sorted(c, s)
                   : method.parts > 1 ? scatter_in_parts(c, s, method.parts)
                                      : make_scatter(c, &s, 1, true);
    if (is_followed(result))
        result = tni_differentiated_as(c, tni_reshape(c, result, folded),
                                       (op){OP_SCATTER, (uint8_t)p, .arity = 3}, NULL,
                                       (node *[]){s.target, at, s.values});
    return tni_reshape(c, tni_cast(c, result, x->op.dtype), tni_dims_of(x));
}

node *tni_put(call *c, primitive p, node *x, int first, int count, node *at, node *values)
{
    tn_dims shape = spliced(tni_dims_of(x), first, count, tni_dims_of(at));
    if (!tni_check_shape(c, shape))
        return NULL;
    at = tni_reshape(c, at, TN_DIMS(1, op_size(&at->op), 1));
    return tni_scatter_folded(c, p, x, folded_around(tni_dims_of(x), first, count), at,
                              tni_conform_to_target(c, values, x, shape));
}

tn_tensor tn_select_assign(tn_tensor x, tn_tensor indices, tn_tensor values, int64_t axis,
                           tn_mode mode)
{
    call c = tni_call_begin("select_assign");
    node *target = tni_tensor_argument(&c, x);
    int along = tni_axis(&c, target, axis);
    node *at = tni_checked_indices(&c, tni_index_argument(&c, indices, target),
                                   tni_dims_of(target).at[along]);
    return tni_call_end(
        &c, tni_put(&c, primitive_of(&c, mode), target, along, 1, at, tni_argument(&c, values)));
}

tn_tensor tn_scatter_nd(tn_tensor x, tn_tensor indices, tn_tensor values, tn_mode mode)
{
    call c = tni_call_begin("scatter_nd");
    node *target = tni_tensor_argument(&c, x);
    int count = 0;
    node *at = tni_checked_rows(&c, target, tni_index_argument(&c, indices, target), &count);
    return tni_call_end(
        &c, tni_put(&c, primitive_of(&c, mode), target, 0, count, at, tni_argument(&c, values)));
}

static node *scatter_along(call *c, primitive p, node *x, int axis, node *indices, node *values)
{
    if (c->failed)
        return NULL;
    if (indices->op.rank != x->op.rank)
        return tni_reject(c, TN_ERROR_SHAPE, "indices %s do not have the rank of %s",
                          SHAPE_TEXT(indices), SHAPE_TEXT(x));
    tn_dims shape = with_size(tni_dims_of(x), axis, indices->op.shape[axis]);
    node *at = tni_broadcast(c, tni_checked_indices(c, indices, x->op.shape[axis]), shape);
    if (c->failed)
        return NULL;
    at = tni_reshape(c, at, folded_around(shape, axis, 1));
    return tni_scatter_folded(c, p, x, folded_around(tni_dims_of(x), axis, 1), at,
                              tni_conform_to_target(c, values, x, shape));
}

tn_tensor tn_scatter(tn_tensor x, tn_tensor indices, tn_tensor values, int64_t axis, tn_mode mode)
{
    call c = tni_call_begin("scatter");
    node *target = tni_tensor_argument(&c, x);
    int along = tni_axis(&c, target, axis);
    node *at = tni_index_argument(&c, indices, target);
    return tni_call_end(
        &c, scatter_along(&c, primitive_of(&c, mode), target, along, at, tni_argument(&c, values)));
}
