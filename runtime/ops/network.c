#include "runtime/ops/build.h"

#include <tensorcl/tensorcl.h>

/* The dtype of a float result. Any will do for an error tensor. */
static tn_dtype result_dtype(tn_tensor x)
{
    return is_dtype(tn_dtype_of(x)) ? float_dtype(tn_dtype_of(x)) : TN_F32;
}

static tn_tensor widened(tn_tensor x)
{
    return tn_cast(x, accumulator_dtype(result_dtype(x)));
}

static tn_tensor less_its_peak(tn_tensor x, int64_t axis)
{
    tn_tensor wide = widened(x);
    /* An empty axis has no max, and an empty result needs none. */
    return tn_sub(wide, (tn_size(x) == 0 ? tn_sum : tn_max)(wide, TN_DIMS(axis), true));
}

tn_tensor tn_softmax(tn_tensor x, int64_t axis)
{
    tni_composite_begin("softmax");
    tn_tensor powers = tn_exp(less_its_peak(x, axis));
    tn_tensor shares = tn_div(powers, tn_sum(powers, TN_DIMS(axis), true));
    return tni_composite_end(tn_cast(shares, result_dtype(x)));
}

tn_tensor tn_log_softmax(tn_tensor x, int64_t axis)
{
    tni_composite_begin("log_softmax");
    tn_tensor shifted = less_its_peak(x, axis);
    tn_tensor logs = tn_sub(shifted, tn_log(tn_sum(tn_exp(shifted), TN_DIMS(axis), true)));
    return tni_composite_end(tn_cast(logs, result_dtype(x)));
}

tn_tensor tn_bias_add_grad(tn_tensor gradient)
{
    tni_composite_begin("bias_add_grad");
    tn_dims leading = TN_NO_DIMS;
    while (leading.count < tn_shape(gradient).count - 1)
        append_dim(&leading, leading.count);
    return tni_composite_end(tn_sum(gradient, leading, false));
}

/* sigmoid(x) * (1 - sigmoid(x)), without the subtraction that would cancel for a large x. */
static tn_tensor sigmoid_slope(tn_tensor x)
{
    tn_tensor small = tn_exp(tn_neg(tn_abs(x)));
    return tn_div(small, tn_square(tn_add(small, tn_int(1))));
}

tn_tensor tn_tanh_grad(tn_tensor x)
{
    tni_composite_begin("tanh_grad");
    tn_tensor slope = tn_mul(sigmoid_slope(tn_mul(widened(x), tn_int(2))), tn_int(4));
    return tni_composite_end(tn_cast(slope, result_dtype(x)));
}

tn_tensor tn_sigmoid_grad(tn_tensor x, tn_tensor gradient)
{
    tni_composite_begin("sigmoid_grad");
    return tni_composite_end(tn_mul(tn_cast(sigmoid_slope(widened(x)), result_dtype(x)), gradient));
}

tn_tensor tn_stop_gradient(tn_tensor x)
{
    call c = tni_call_begin("stop_gradient");
    return tni_call_end(&c, tni_argument(&c, x));
}
