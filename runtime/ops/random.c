#include "runtime/ops/build.h"

#include <math.h>
#include <tensorcl/random.h>

/* One call's use of a generator, which advances only if the call succeeds. */
typedef struct draw {
    call call;
    tn_generator *generator;
    tn_device *device;
    tn_dims shape;
    uint64_t used;
} draw;

static draw begin_draw(const char *name, tn_generator *generator, tn_device *device, tn_dtype dtype,
                       tn_dims shape)
{
    draw d = {tni_call_begin(name), generator, device, shape, 0};
    if (!generator)
        tni_reject(&d.call, TN_ERROR_ARGUMENT, "the generator is NULL");
    tni_check_placement(&d.call, device, dtype);
    tni_check_shape(&d.call, shape);
    return d;
}

static tn_tensor end_draw(draw *d, node *values, tn_dtype dtype)
{
    values = tni_cast(&d->call, values, dtype);
    if (values)
        d->generator->counter += d->used;
    return tni_call_end(&d->call, values);
}

/* u64 below `limit`, where 0 stands for 2^64. */
static node *next_bits(draw *d, uint64_t limit)
{
    call *c = &d->call;
    if (c->failed)
        return NULL;
    node *counters = MAP(c, ADD, tni_iota(c, d->device, TN_U64, d->shape),
                         INT(c, d->generator->counter + d->used));
    d->used += (uint64_t)size_of(d->shape);
    return MAP(c, RANDOM, counters, INT(c, d->generator->seed), INT(c, limit));
}

/* The top `count` bits of a u64, as a fraction below 1. */
static node *fraction(call *c, node *bits, int count, tn_dtype dtype)
{
    node *top =
        tni_cast(c, MAP(c, SHIFT_RIGHT, bits, INT(c, 64 - count)), count < 32 ? TN_I32 : TN_I64);
    return MAP(c, MUL, tni_cast(c, top, dtype), tni_real(c, ldexp(1, -count)));
}

static node *uniform_floats(draw *d, tn_dtype dtype, double low, double high)
{
    call *c = &d->call;
    tn_dtype wide = accumulator_dtype(dtype);
    double least = tni_rounded_to(dtype, low, ceill);
    double most = tni_rounded_to(dtype, nextafter(high, -INFINITY), floorl);
    if (!(isfinite(least) && isfinite(most) && isfinite(tni_rounded_to(wide, high, rintl)) &&
          least <= most))
        return tni_reject(c, TN_ERROR_ARGUMENT,
                          "the range from %g to %g is empty or not finite in %s", low, high,
                          tn_dtype_name(dtype));
    node *u = fraction(c, next_bits(d, 0), tni_dtypes[wide].precision, wide);
    node *mixed = MAP(c, ADD, MAP(c, MUL, MAP(c, SUB, INT(c, 1), u), tni_real(c, low)),
                      MAP(c, MUL, u, tni_real(c, high)));
    return MAP(c, MINIMUM, MAP(c, MAXIMUM, mixed, tni_real(c, least)), tni_real(c, most));
}

static node *uniform_integers(draw *d, tn_dtype dtype, const node *from, const node *to)
{
    call *c = &d->call;
    if ((from && is_float(from->op.dtype)) || (to && is_float(to->op.dtype)))
        return tni_reject(c, TN_ERROR_DTYPE, "%s needs integer bounds", tn_dtype_name(dtype));
    int128 low = from ? from->scalar.integer : tni_lowest(dtype);
    int128 high = to ? to->scalar.integer : tni_highest(dtype) + 1;
    if (low >= high || low < tni_lowest(dtype) || high > tni_highest(dtype) + 1)
        return tni_reject(c, TN_ERROR_ARGUMENT,
                          "the range from %.0Lf to %.0Lf is empty or does not fit in %s",
                          (long double)low, (long double)high, tn_dtype_name(dtype));
    return MAP(c, ADD, next_bits(d, (uint64_t)(high - low)), INT(c, (uint64_t)low));
}

tn_tensor tn_random_uniform(tn_generator *generator, tn_device *device, tn_dtype dtype,
                            tn_dims shape, tn_tensor low, tn_tensor high)
{
    draw d = begin_draw("random_uniform", generator, device, dtype, shape);
    node *from = low.id ? tni_scalar_argument(&d.call, low, "low bound") : NULL;
    node *to = high.id ? tni_scalar_argument(&d.call, high, "high bound") : NULL;
    node *values = d.call.failed ? NULL
                   : is_float(dtype)
                       ? uniform_floats(&d, dtype, from ? tni_scalar_as_real(from) : 0,
                                        to ? tni_scalar_as_real(to) : 1)
                       : uniform_integers(&d, dtype, from, to);
    return end_draw(&d, values, dtype);
}

/* Box and Muller's transform. For f32, the radius takes 31 bits of one draw, and the angle 24. */
static node *standard_normal(draw *d, tn_dtype dtype)
{
    call *c = &d->call;
    int radius_bits = dtype == TN_F64 ? 53 : 31;
    node *bits = next_bits(d, 0);
    node *more = dtype == TN_F64 ? next_bits(d, 0) : MAP(c, SHIFT_LEFT, bits, INT(c, 32));
    node *above_zero =
        MAP(c, ADD, fraction(c, bits, radius_bits, dtype), tni_real(c, ldexp(0.5, -radius_bits)));
    node *radius = MAP(c, SQRT, MAP(c, MUL, MAP(c, LOG, above_zero), INT(c, -2)));
    node *turn = fraction(c, more, tni_dtypes[dtype].precision, dtype);
    return MAP(c, MUL, radius, MAP(c, COS, MAP(c, MUL, turn, tni_real(c, 2 * M_PI))));
}

tn_tensor tn_random_normal(tn_generator *generator, tn_device *device, tn_dtype dtype,
                           tn_dims shape, double mean, double deviation)
{
    draw d = begin_draw("random_normal", generator, device, dtype, shape);
    call *c = &d.call;
    if (c->failed)
        return end_draw(&d, NULL, dtype);
    tn_dtype real = float_dtype(dtype);
    if (!(deviation >= 0) || !isfinite(tni_rounded_to(real, fmax(fabs(mean), deviation), rintl)) ||
        isnan(mean))
        tni_reject(c, TN_ERROR_ARGUMENT,
                   "a mean of %g and a deviation of %g make no distribution in %s", mean, deviation,
                   tn_dtype_name(real));
    double top = tn_dtype_limits(real).largest;
    node *scaled =
        MAP(c, MUL, standard_normal(&d, accumulator_dtype(real)), tni_real(c, deviation));
    node *values = MAP(c, MAXIMUM, MAP(c, ADD, scaled, tni_real(c, mean)), tni_real(c, -top));
    return end_draw(&d, MAP(c, MINIMUM, values, tni_real(c, top)), dtype);
}

tn_tensor tn_random_bernoulli(tn_generator *generator, tn_device *device, tn_dtype dtype,
                              tn_dims shape, double probability)
{
    draw d = begin_draw("random_bernoulli", generator, device, dtype, shape);
    call *c = &d.call;
    if (!(probability >= 0 && probability <= 1))
        return end_draw(
            &d, tni_reject(c, TN_ERROR_ARGUMENT, "%g is not a probability", probability), dtype);
    node *bits = MAP(c, SHIFT_RIGHT, next_bits(&d, 0), INT(c, 1));
    return end_draw(&d, MAP(c, LESS, bits, INT(c, (uint64_t)ldexp(probability, 63))), dtype);
}
