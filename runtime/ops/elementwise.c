#include "runtime/ops/build.h"

#include <math.h>
#include <tensorcl/elementwise.h>

enum { LARGEST_MULTIPLIED_POWER = 8 };

node *tni_cast(call *c, node *x, tn_dtype dtype)
{
    if (c->failed || x->op.dtype == dtype)
        return c->failed ? NULL : x;
    op cast = {.kind = OP_CAST, .dtype = (uint8_t)dtype, .arity = 1};
    return tni_make(c, x->device, cast, tni_dims_of(x), &x);
}

node *tni_conform(call *c, node *x, tn_device *device, tn_dtype dtype, tn_dims shape)
{
    if (c->failed)
        return NULL;
    return x->kind == NODE_SCALAR ? tni_constant(c, device, dtype, shape, x)
                                  : tni_broadcast(c, tni_cast(c, x, dtype), shape);
}

static tn_dtype operand_dtype(call *c, const primitive_info *info, node *const *operands)
{
    int conditions = info->rule == RULE_SELECT;
    tn_dtype dtype = info->rule == RULE_LOGIC
                         ? TN_BOOL
                         : tni_promote(c, operands + conditions, info->arity - conditions);
    if (c->failed)
        return TN_DTYPE_COUNT;
    if (info->rule == RULE_FLOAT && !is_float(dtype))
        return TN_F32;
    if (!info->opencl[tni_dtypes[dtype].class])
        tni_reject(c, TN_ERROR_DTYPE, "it is not defined for %s; cast first", tn_dtype_name(dtype));
    return dtype;
}

/* In f32 for the narrow floats, so that the power is rounded to them once. */
static node *multiplied_power(call *c, node *x, int exponent, tn_dtype dtype)
{
    node *base = tni_cast(c, tni_cast(c, x, dtype), tni_dtypes[dtype].computed_as);
    node *power = base;
    for (int bit = ceil_log2((uint64_t)exponent + 1) - 2; bit >= 0; bit--) {
        power = MAP(c, SQUARE, power);
        if (exponent >> bit & 1)
            power = MAP(c, MUL, power, base);
    }
    return tni_cast(c, power, dtype);
}

static int small_exponent(const node *y)
{
    double exponent = y->kind == NODE_SCALAR ? tni_scalar_as_real(y) : 0;
    bool small = exponent >= 1 && exponent <= LARGEST_MULTIPLIED_POWER;
    return small && exponent == floor(exponent) ? (int)exponent : 0;
}

/* An integer outside a dtype's range lies on the same side of all its values as of 0. */
static node *compare_with_outlier(call *c, primitive p, node *const *operands, int outlier)
{
    node *pair[2];
    pair[outlier] = operands[outlier];
    pair[1 - outlier] = tni_integer(c, 0);
    node *answer = c->failed ? NULL : tni_fold(c, p, CLASS_SIGNED, pair);
    node *x = operands[1 - outlier];
    return answer && answer->scalar.integer ? MAP(c, EQUAL, x, x) : MAP(c, NOT_EQUAL, x, x);
}

static node *make_map(call *c, primitive p, node *const *operands, tn_device *device,
                      tn_dtype dtype)
{
    const primitive_info *info = &tni_primitives[p];
    tn_dims shape = TN_NO_DIMS;
    for (int i = 0; i < info->arity; i++)
        tni_broadcast_with(c, &shape, tni_dims_of(operands[i]));
    node *inputs[MAX_INPUTS] = {NULL};
    for (int i = 0; i < info->arity; i++) {
        bool is_condition = info->rule == RULE_SELECT && i == 0;
        inputs[i] = tni_conform(c, operands[i], device, is_condition ? TN_BOOL : dtype, shape);
    }
    op map = {.kind = OP_MAP,
              .primitive = (uint8_t)p,
              .dtype = (uint8_t)(info->rule == RULE_COMPARE ? TN_BOOL : dtype),
              .arity = (uint8_t)info->arity};
    return tni_make(c, device, map, shape, inputs);
}

node *tni_map(call *c, primitive p, node *const *operands)
{
    const primitive_info *info = &tni_primitives[p];
    tn_dtype dtype = operand_dtype(c, info, operands);
    if (c->failed)
        return NULL;
    tn_device *device = NULL;
    for (int i = 0; i < info->arity && !device; i++)
        device = operands[i]->device;
    if (!device)
        return tni_fold(c, p, tni_dtypes[dtype].class, operands);
    for (int i = 0; i < info->arity && info->rule == RULE_COMPARE; i++)
        if (operands[i]->kind == NODE_SCALAR && !tni_scalar_fits(operands[i], dtype))
            return compare_with_outlier(c, p, operands, i);
    if (p == PRIM_POW && small_exponent(operands[1]) > 0)
        return multiplied_power(c, operands[0], small_exponent(operands[1]), dtype);
    return make_map(c, p, operands, device, dtype);
}

static tn_tensor apply_primitive(primitive p, const tn_tensor *arguments)
{
    call c = tni_call_begin(tni_primitives[p].name);
    node *operands[MAX_INPUTS] = {NULL};
    for (int i = 0; i < tni_primitives[p].arity; i++)
        operands[i] = tni_argument(&c, arguments[i]);
    return tni_call_end(&c, tni_map(&c, p, operands));
}

#define PARAMETERS_1 tn_tensor x
#define PARAMETERS_2 tn_tensor x, tn_tensor y
#define PARAMETERS_3 tn_tensor condition, tn_tensor x, tn_tensor y
#define ARGUMENTS_1 x
#define ARGUMENTS_2 x, y
#define ARGUMENTS_3 condition, x, y
#define X(NAME, name, arity, ...) \
    tn_tensor tn_##name(PARAMETERS_##arity) \
    { \
        return apply_primitive(PRIM_##NAME, (tn_tensor[MAX_INPUTS]){ARGUMENTS_##arity}); \
    }
PRIMITIVES(X)
#undef X

tn_tensor tn_cast(tn_tensor x, tn_dtype dtype)
{
    call c = tni_call_begin("cast");
    node *n = tni_argument(&c, x);
    if (!tni_check_dtype(&c, dtype))
        return tni_call_end(&c, NULL);
    /* A weak float goes straight to the dtype, since f32 would lose some of it. */
    n = tni_on_default_device(&c, n, is_float(n->op.dtype) ? dtype : n->op.dtype);
    return tni_call_end(&c, tni_cast(&c, n, dtype));
}

node *tni_bitcast(call *c, node *x, tn_dtype dtype)
{
    if (c->failed || x->op.dtype == dtype)
        return c->failed ? NULL : x;
    if (tn_dtype_size(dtype) != tn_dtype_size(x->op.dtype) || dtype == TN_BOOL ||
        x->op.dtype == TN_BOOL)
        return tni_reject(c, TN_ERROR_DTYPE, "%s and %s are not numbers of one size",
                          tn_dtype_name(x->op.dtype), tn_dtype_name(dtype));
    op bitcast = {.kind = OP_BITCAST, .dtype = (uint8_t)dtype, .arity = 1};
    return tni_make(c, x->device, bitcast, tni_dims_of(x), &x);
}

tn_tensor tn_bitcast(tn_tensor x, tn_dtype dtype)
{
    call c = tni_call_begin("bitcast");
    node *n = tni_tensor_argument(&c, x);
    tni_check_dtype(&c, dtype);
    return tni_call_end(&c, tni_bitcast(&c, n, dtype));
}

/* Floats of one sign are in the order of their bits. */
static node *next_after(call *c, node *x, node *y)
{
    tn_dtype dtype = tni_promote(c, (node *[]){x, y}, 2);
    if (c->failed)
        return NULL;
    dtype = float_dtype(dtype);
    tn_device *device = x->device ? x->device : y->device;
    x = device ? tni_conform(c, x, device, dtype, tni_dims_of(x))
               : tni_on_default_device(c, x, dtype);
    y = tni_conform(c, y, x ? x->device : NULL, dtype, tni_dims_of(y));
    tn_dtype integer = tni_dtype_with(CLASS_SIGNED, tni_dtypes[dtype].size);
    node *rises = MAP(c, LESS, x, y);
    node *start = MAP(c, WHERE, MAP(c, EQUAL, x, INT(c, 0)), MAP(c, COPYSIGN, x, y), x);
    node *bits = tni_bitcast(c, start, integer);
    node *grows = MAP(c, NOT_EQUAL, rises, MAP(c, SIGNBIT, start));
    node *next = MAP(c, WHERE, grows, MAP(c, ADD, bits, INT(c, 1)), MAP(c, SUB, bits, INT(c, 1)));
    node *moves = MAP(c, LOGICAL_OR, rises, MAP(c, GREATER, x, y));
    node *result =
        MAP(c, WHERE, moves, tni_bitcast(c, next, dtype), MAP(c, WHERE, MAP(c, ISNAN, x), x, y));
    if (!is_followed(result))
        return result;
    x = tni_broadcast(c, x, tni_dims_of(result));
    return tni_differentiated_as(c, result, (op){OP_MAP, PRIM_COPY, .arity = 1}, NULL, &x);
}

tn_tensor tn_nextafter(tn_tensor x, tn_tensor y)
{
    call c = tni_call_begin("nextafter");
    node *from = tni_argument(&c, x);
    return tni_call_end(&c, next_after(&c, from, tni_argument(&c, y)));
}

tn_tensor tn_squared_difference(tn_tensor x, tn_tensor y)
{
    call c = tni_call_begin("squared_difference");
    node *left = tni_argument(&c, x);
    return tni_call_end(&c, MAP(&c, SQUARE, MAP(&c, SUB, left, tni_argument(&c, y))));
}

tn_tensor tn_clamp(tn_tensor x, tn_tensor low, tn_tensor high)
{
    call c = tni_call_begin("clamp");
    node *n = tni_argument(&c, x);
    if (low.id != 0)
        n = MAP(&c, MAXIMUM, n, tni_argument(&c, low));
    if (high.id != 0)
        n = MAP(&c, MINIMUM, n, tni_argument(&c, high));
    return tni_call_end(&c, n);
}

tn_tensor tn_add_n(const tn_tensor *terms, int count)
{
    call c = tni_call_begin("add_n");
    if (!tni_check_list(&c, terms, count, 1))
        return tni_call_end(&c, NULL);
    node *sum = tni_argument(&c, terms[0]);
    for (int i = 1; i < count; i++)
        sum = MAP(&c, ADD, sum, tni_argument(&c, terms[i]));
    return tni_call_end(&c, sum);
}
