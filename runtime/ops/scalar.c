/* Weak scalars: making them, folding them, and turning them into constants of a dtype. */
#include "runtime/ops/build.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <tensorcl/create.h>
#include <tensorcl/tensor.h>

static node *scalar(call *c, weak_scalar value)
{
    static const tn_dtype alone[] = {
        [CLASS_FLOAT] = TN_F32, [CLASS_SIGNED] = TN_I64, [CLASS_BOOL] = TN_BOOL};
    tn_dtype dtype = value.integer > INT64_MAX ? TN_U64 : alone[value.class];
    return c->failed ? NULL : tni_adopt(c, tni_node_new_scalar(value, dtype));
}

/* What neither i64 nor u64 can hold wraps to i64. */
node *tni_integer(call *c, int128 value)
{
    bool fits = value >= INT64_MIN && value <= UINT64_MAX;
    return scalar(c, (weak_scalar){CLASS_SIGNED, 0, fits ? value : (int64_t)value});
}

node *tni_real(call *c, double value)
{
    return scalar(c, (weak_scalar){CLASS_FLOAT, value, 0});
}

static tn_tensor scalar_handle(weak_scalar value)
{
    call c = tni_call_begin("scalar");
    return tni_call_end(&c, scalar(&c, value));
}

tn_tensor tn_float(double value)
{
    return scalar_handle((weak_scalar){CLASS_FLOAT, value, 0});
}

tn_tensor tn_int(int64_t value)
{
    return scalar_handle((weak_scalar){CLASS_SIGNED, 0, value});
}

tn_tensor tn_uint(uint64_t value)
{
    return scalar_handle((weak_scalar){CLASS_SIGNED, 0, value});
}

tn_tensor tn_bool(bool value)
{
    return scalar_handle((weak_scalar){CLASS_BOOL, 0, value});
}

double tni_scalar_as_real(const node *scalar)
{
    return scalar->scalar.class == CLASS_FLOAT ? scalar->scalar.real
                                               : (double)scalar->scalar.integer;
}

tn_status tn_scalar_value(tn_tensor t, double *value)
{
    call c = tni_call_begin("scalar_value");
    node *n = tni_scalar_argument(&c, t, "argument");
    if (n && value)
        *value = tni_scalar_as_real(n);
    tn_tensor outcome = tni_call_end(
        &c, value ? n : tni_reject(&c, TN_ERROR_ARGUMENT, "the place for the value is NULL"));
    tn_status status = tn_check(outcome);
    tn_release(outcome);
    return status;
}

static int128 wrapping_mul(int128 a, int128 b)
{
    return (int128)((uint128)a * (uint128)b);
}

static int128 integer_remainder(int128 a, int128 b)
{
    int128 rest = b ? a % b : 0;
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

static int128 integer_pow(int128 base, int128 exponent)
{
    if (exponent < 0 && base != 1 && base != -1)
        return 0;
    int128 power = 1;
    for (int128 left = exponent < 0 ? -exponent : exponent; left > 0; left >>= 1) {
        power = left & 1 ? wrapping_mul(power, base) : power;
        base = wrapping_mul(base, base);
    }
    return power;
}

static double float_remainder(double a, double b)
{
    double rest = fmod(a, b);
    return rest == 0 ? copysign(0, b) : (rest < 0) != (b < 0) ? rest + b : rest;
}

static double float_floor_div(double a, double b)
{
    double rest = fmod(a, b);
    double whole = round((a - rest) / b) - (rest != 0 && (rest < 0) != (b < 0));
    return b == 0 ? a / b : copysign(whole, a / b);
}

#define X(NAME, name, arity, rule, cost, opencl, on_floats, on_integers) \
    static void fold_##name(const weak_scalar *x, weak_scalar *out) \
    { \
        if (out->class == CLASS_FLOAT) { \
            __attribute__((unused)) const double a = x[0].real, b = x[1].real, c = x[2].real; \
            out->real = (on_floats); \
        } else { \
            __attribute__((unused)) const int128 a = x[0].integer, b = x[1].integer, \
                                                 c = x[2].integer; \
            out->integer = (on_integers); \
        } \
    }
PRIMITIVES(X)
#undef X

node *tni_fold(call *c, primitive p, dtype_class class, node *const *operands)
{
    static void (*const folds[])(const weak_scalar *, weak_scalar *) = {
#define X(NAME, name, ...) fold_##name,
        PRIMITIVES(X)
#undef X
    };
    weak_scalar x[MAX_INPUTS] = {{0}};
    for (int i = 0; i < tni_primitives[p].arity; i++) {
        x[i] = operands[i]->scalar;
        x[i].real = tni_scalar_as_real(operands[i]);
        if (x[i].class == CLASS_FLOAT) /* here only as a condition */
            x[i].integer = x[i].real != 0;
    }
    weak_scalar out = {.class = class};
    folds[p](x, &out);
    if (class == CLASS_BOOL || tni_primitives[p].rule == RULE_COMPARE) {
        bool truth = p == PRIM_BITWISE_NOT ? !x[0].integer : out.integer != 0 || out.real != 0;
        return scalar(c, (weak_scalar){CLASS_BOOL, 0, truth});
    }
    return class == CLASS_FLOAT ? tni_real(c, out.real) : tni_integer(c, out.integer);
}

bool tni_scalar_fits(const node *scalar, tn_dtype dtype)
{
    int128 value = scalar->scalar.integer;
    return !is_integer(dtype) || (value >= tni_lowest(dtype) && value <= tni_highest(dtype));
}

double tni_rounded_to(tn_dtype dtype, long double value, long double (*to_integer)(long double))
{
    const dtype_info *type = &tni_dtypes[dtype];
    if (!isfinite(value))
        return (double)value;
    int exponent = 0;
    frexpl(value, &exponent);
    int last_bit = (int)max64(exponent, 3 - type->max_exponent) - type->precision;
    long double nearest = ldexpl(to_integer(ldexpl(value, -last_bit)), last_bit);
    return fabsl(nearest) < ldexpl(1, type->max_exponent) ? (double)nearest
                                                          : copysign(INFINITY, (double)value);
}

uint64_t tni_register_bits(weak_scalar value, tn_dtype dtype)
{
    long double exact = value.class == CLASS_FLOAT ? value.real : (long double)value.integer;
    uint64_t bits = 0;
    if (dtype == TN_F64) {
        double real = (double)exact;
        memcpy(&bits, &real, sizeof real);
    } else if (is_float(dtype)) {
        float real = dtype == TN_F32 ? (float)exact : (float)tni_rounded_to(dtype, exact, rintl);
        memcpy(&bits, &real, sizeof real);
    } else if (dtype == TN_BOOL) {
        bits = exact != 0 ? UINT64_MAX : 0;
    } else if (value.class != CLASS_FLOAT) {
        bits = (uint64_t)value.integer;
    } else if (!isnan(value.real)) {
        int128 whole = (int128)fmin(fmax(value.real, -0x1p65), 0x1p65);
        bits = (uint64_t)(whole < tni_lowest(dtype)    ? tni_lowest(dtype)
                          : whole > tni_highest(dtype) ? tni_highest(dtype)
                                                       : whole);
    }
    return bits;
}

node *tni_constant(call *c, tn_device *device, tn_dtype dtype, tn_dims shape, const node *scalar)
{
    if (c->failed)
        return NULL;
    int128 integer = scalar->scalar.integer;
    if (!tni_scalar_fits(scalar, dtype))
        return tni_reject(c, TN_ERROR_OVERFLOW, "the scalar %s%" PRIu64 " does not fit in %s",
                          integer < 0 ? "-" : "", (uint64_t)(integer < 0 ? -integer : integer),
                          tn_dtype_name(dtype));
    node *n = tni_make(c, device, (op){.kind = OP_CONSTANT, .dtype = (uint8_t)dtype}, shape, NULL);
    if (n)
        n->parameters[0] = tni_register_bits(scalar->scalar, dtype);
    return n;
}

node *tni_on_default_device(call *c, node *x, tn_dtype dtype)
{
    if (c->failed || x->kind != NODE_SCALAR)
        return x;
    tn_device *device = tn_device_default();
    return device ? tni_constant(c, device, dtype, TN_NO_DIMS, x) : tni_reject_as_failed(c);
}

node *tni_tensor_argument(call *c, tn_tensor t)
{
    node *x = tni_argument(c, t);
    return x ? tni_on_default_device(c, x, x->op.dtype) : NULL;
}

node *tni_scalar_argument(call *c, tn_tensor t, const char *role)
{
    node *n = tni_argument(c, t);
    if (n && n->kind != NODE_SCALAR)
        return tni_reject(c, TN_ERROR_ARGUMENT, "the %s must be a weak scalar, such as tn_int(1)",
                          role);
    return n;
}
