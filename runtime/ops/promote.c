/* The dtype in which operands meet. */
#include "runtime/ops/build.h"

static tn_dtype promote_pair(tn_dtype a, tn_dtype b)
{
    const dtype_info *x = &tni_dtypes[a];
    const dtype_info *y = &tni_dtypes[b];
    if (a == b || b == TN_BOOL || (is_float(a) && !is_float(b)))
        return a;
    if (a == TN_BOOL || (is_float(b) && !is_float(a)))
        return b;
    if (x->class == y->class)
        return x->size == y->size ? TN_F32 /* f16 with bf16 */ : x->size > y->size ? a : b;
    int signed_size = x->class == CLASS_SIGNED ? x->size : y->size;
    int unsigned_size = x->class == CLASS_SIGNED ? y->size : x->size;
    return tni_dtype_with(CLASS_SIGNED, (int)max64(signed_size, 2 * (int64_t)unsigned_size));
}

static bool are_dtypes(tn_dtype a, tn_dtype b)
{
    if (a != TN_DTYPE_COUNT && b != TN_DTYPE_COUNT && !(is_dtype(a) && is_dtype(b)))
        tni_fail(TN_ERROR_DTYPE, "promote: %d and %d are not both dtypes", (int)a, (int)b);
    return is_dtype(a) && is_dtype(b);
}

tn_dtype tn_promote(tn_dtype a, tn_dtype b)
{
    if (!are_dtypes(a, b))
        return TN_DTYPE_COUNT;
    tn_dtype both = promote_pair(a, b);
    if (!is_dtype(both))
        tni_fail(TN_ERROR_DTYPE, "no dtype holds both %s and %s; cast one of them",
                 tn_dtype_name(a), tn_dtype_name(b));
    return both;
}

tn_dtype tn_promote_weak(tn_dtype dtype, tn_dtype weak)
{
    if (!are_dtypes(dtype, weak))
        return TN_DTYPE_COUNT;
    return dtype == TN_BOOL || (is_float(weak) && !is_float(dtype)) ? weak : dtype;
}

tn_dtype tni_promote(call *c, node *const *operands, int count)
{
    tn_dtype typed = TN_BOOL;
    tn_dtype weak = TN_BOOL;
    for (int i = 0; i < count && !c->failed; i++) {
        tn_dtype dtype = operands[i]->op.dtype;
        if (operands[i]->kind == NODE_SCALAR)
            weak = dtype > weak ? dtype : weak; /* bool, i64, u64 and f32 are in that order */
        else
            typed = tn_promote(typed, dtype);
    }
    if (!is_dtype(typed))
        tni_reject_as_failed(c);
    return c->failed ? TN_DTYPE_COUNT : tn_promote_weak(typed, weak);
}

node *tni_conform_to_target(call *c, node *value, node *target, tn_dims shape)
{
    tn_dtype dtype = tni_promote(c, (node *[]){target, value}, 2);
    if (!c->failed && dtype != target->op.dtype)
        tni_reject(c, TN_ERROR_DTYPE, "a value of %s does not fit a tensor of %s; cast it",
                   tn_dtype_name(value->op.dtype), tn_dtype_name(target->op.dtype));
    return c->failed ? NULL : tni_conform(c, value, target->device, dtype, shape);
}
