#include "runtime/ops/build.h"

#include <math.h>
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
    return tn_sub(wide,
                  tn_stop_gradient((tn_size(x) == 0 ? tn_sum : tn_max)(wide, TN_DIMS(axis), true)));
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

tn_tensor tn_gelu(tn_tensor x, bool approximate)
{
    tni_composite_begin("gelu");
    tn_tensor wide = widened(x);
    tn_tensor odd;
    if (approximate) {
        tn_tensor factor = tn_add(tn_mul(tn_square(wide), tn_float(0.044715 * sqrt(M_2_PI))),
                                  tn_float(sqrt(M_2_PI)));
        odd = tn_tanh(tn_mul(wide, factor));
    } else {
        odd = tn_erf(tn_mul(wide, tn_float(M_SQRT1_2)));
    }
    tn_tensor result = tn_mul(tn_mul(wide, tn_float(0.5)), tn_add(odd, tn_int(1)));
    return tni_composite_end(tn_cast(result, result_dtype(x)));
}

tn_tensor tn_silu(tn_tensor x)
{
    tni_composite_begin("silu");
    tn_tensor wide = widened(x);
    return tni_composite_end(tn_cast(tn_mul(wide, tn_sigmoid(wide)), result_dtype(x)));
}

static tn_tensor normalised(tn_tensor wide, tn_tensor weight, double epsilon)
{
    tn_tensor power = tn_mean(tn_square(wide), TN_DIMS(-1), true);
    tn_tensor scaled = tn_mul(wide, tn_rsqrt(tn_add(power, tn_float(epsilon))));
    return weight.id ? tn_mul(scaled, weight) : scaled;
}

tn_tensor tn_layer_norm(tn_tensor x, tn_tensor weight, tn_tensor bias, double epsilon)
{
    tni_composite_begin("layer_norm");
    tn_tensor wide = widened(x);
    tn_tensor scaled = normalised(tn_sub(wide, tn_mean(wide, TN_DIMS(-1), true)), weight, epsilon);
    return tni_composite_end(tn_cast(bias.id ? tn_add(scaled, bias) : scaled, result_dtype(x)));
}

tn_tensor tn_rms_norm(tn_tensor x, tn_tensor weight, double epsilon)
{
    tni_composite_begin("rms_norm");
    return tni_composite_end(tn_cast(normalised(widened(x), weight, epsilon), result_dtype(x)));
}

/* True at each label's class. A comparison fuses with the softmax both ways, as a lookup would not.
 */
static tn_tensor one_hot(tn_tensor logits, tn_tensor labels)
{
    call c = tni_call_begin(NULL);
    node *x = tni_tensor_argument(&c, logits);
    int last = tni_axis(&c, x, -1);
    node *classes = tni_index_argument(&c, labels, x);
    tn_dims shape = tni_dims_of(x);
    if (!c.failed && !tni_has_shape(classes, dims_between(shape, 0, last)))
        tni_reject(&c, TN_ERROR_SHAPE, "labels of %s do not match logits of %s",
                   SHAPE_TEXT(classes), SHAPE_TEXT(x));
    node *at = tni_reshape(&c, tni_checked_indices(&c, classes, shape.at[last]),
                           with_size(shape, last, 1));
    return tni_call_end(
        &c, at ? MAP(&c, EQUAL, at, tni_iota(&c, at->device, at->op.dtype, TN_DIMS(shape.at[last])))
               : NULL);
}

tn_tensor tn_cross_entropy(tn_tensor logits, tn_tensor labels)
{
    tni_composite_begin("cross_entropy");
    tn_tensor shifted = less_its_peak(logits, -1);
    tn_tensor chosen =
        tn_sum(tn_where(one_hot(logits, labels), shifted, tn_int(0)), TN_DIMS(-1), false);
    tn_tensor losses = tn_sub(tn_log(tn_sum(tn_exp(shifted), TN_DIMS(-1), false)), chosen);
    return tni_composite_end(tn_cast(losses, result_dtype(logits)));
}

static tn_tensor hidden_from_the_past(tn_tensor scores)
{
    tn_dims shape = tn_shape(scores);
    if (shape.count < 2)
        return scores;
    shape = dims_between(shape, shape.count - 2, shape.count);
    tn_tensor seen =
        tn_tril(tn_ones(tn_device_of(scores), TN_BOOL, shape), shape.at[1] - shape.at[0]);
    return tn_where(seen, scores, tn_float(-INFINITY));
}

tn_tensor tn_attention(tn_tensor q, tn_tensor k, tn_tensor v, tn_tensor mask, bool causal,
                       double scale)
{
    tni_composite_begin("attention");
    tn_dims shape = tn_shape(q);
    if (scale == 0 && shape.count > 0)
        scale = 1 / sqrt((double)max64(shape.at[shape.count - 1], 1));
    /* Scores stay in f32, which they may need, and the keys are read as they are. */
    tn_tensor scores = tn_mul(tn_matmul(widened(q), tn_transpose(k)), tn_float(scale));
    if (mask.id)
        scores = tn_dtype_of(mask) == TN_BOOL ? tn_where(mask, scores, tn_float(-INFINITY))
                                              : tn_add(scores, mask);
    tn_tensor weights = tn_softmax(causal ? hidden_from_the_past(scores) : scores, -1);
    return tni_composite_end(tn_cast(tn_matmul(weights, v), result_dtype(v)));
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
