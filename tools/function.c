/* Calls. The functions and their parameters come from the library's own table. */
#include "tools/parser.h"

#include <stdio.h>

/* NumPy's spellings, where they differ. */
static const char *const aliases[][2] = {
    {"subtract", "sub"},
    {"multiply", "mul"},
    {"divide", "div"},
    {"true_divide", "div"},
    {"floor_divide", "floor_div"},
    {"mod", "remainder"},
    {"power", "pow"},
    {"negative", "neg"},
    {"absolute", "abs"},
    {"rint", "round"},
    {"arcsin", "asin"},
    {"arccos", "acos"},
    {"arctan", "atan"},
    {"clip", "clamp"},
    {"invert", "bitwise_not"},
    {"left_shift", "shift_left"},
    {"right_shift", "shift_right"},
    {"astype", "cast"},
    {"transpose", "permute"},
    {"matrix_transpose", "transpose"},
    {"amax", "max"},
    {"amin", "min"},
    {"arcsinh", "asinh"},
    {"arccosh", "acosh"},
    {"arctanh", "atanh"},
    {"arctan2", "atan2"},
    {"concatenate", "concat"},
    {"swapaxes", "swap_dims"},
    {"permute_dims", "permute"},
    {"cumulative_sum", "cumsum"},
    {"cumulative_prod", "cumprod"},
};

typedef struct call {
    const tn_operation *operation;
    value values[TN_MAX_PARAMETERS];
    int positional[TN_MAX_PARAMETERS], positional_count; /* the parameter at each position */
    int64_t integers[MAX_RESULTS];
} call;

static const tn_operation *operation_named(parser *p, word name)
{
    char spelled[64];
    snprintf(spelled, sizeof spelled, "%.*s", name.length, name.start);
    const tn_operation *found = tn_operation_find(spelled);
    for (int i = 0; i < COUNT_OF(aliases); i++)
        if (word_is(name, aliases[i][0]))
            found = tn_operation_find(aliases[i][1]);
    if (!found)
        fail_at(p, name.start, "there is no function '%s'; `tensorcl --help` lists them", spelled);
    return found;
}

static int parameter_named(parser *p, const tn_operation *operation, word name)
{
    for (int i = 0; i < operation->parameter_count; i++)
        if (word_is(name, operation->parameters[i].name))
            return i;
    fail_at(p, name.start, "%s has no parameter '%.*s'", operation->name, name.length, name.start);
}

static bool is_implied(tn_argument_kind kind)
{
    return kind == TN_ARGUMENT_DEVICE || kind == TN_ARGUMENT_GENERATOR;
}

/* As in NumPy, a function that makes a tensor takes its dtype last. */
static void order_parameters(call *c)
{
    const tn_parameter *parameters = c->operation->parameters;
    for (int last = 0; last < 2; last++)
        for (int i = 0; i < c->operation->parameter_count; i++)
            if (!is_implied(parameters[i].kind) &&
                (parameters[i].kind == TN_ARGUMENT_DTYPE && parameters[i].optional) == last)
                c->positional[c->positional_count++] = i;
}

/* As in x.reshape(2, 3): sizes that a function ends with need no parentheses. */
static bool extends_dims(const call *c, int last)
{
    return c->operation->parameters[last].kind == TN_ARGUMENT_DIMS &&
           c->values[last].kind == VALUE_TENSOR;
}

static void parse_arguments(parser *p, call *c, int position)
{
    int last = c->positional[c->positional_count - 1];
    for (; !accept(p, ")"); position++) {
        word keyword;
        const char *start = next_token(p);
        int index = accept_assignment(p, &keyword)   ? parameter_named(p, c->operation, keyword)
                    : position < c->positional_count ? c->positional[position]
                                                     : -1;
        if (index < 0 && extends_dims(c, last))
            append_to_list(p, &c->values[last], parse_expression(p));
        else if (index < 0 || c->values[index].at)
            fail_at(p, start, "this is one argument too many for %s", c->operation->name);
        else
            c->values[index] = parse_expression(p);
        if (!peek(p, ")") && !accept(p, ","))
            fail_at(p, p->at, "expected ',' or ')'");
    }
}

static int as_integers(parser *p, const value *v, int64_t *integers, int limit)
{
    if ((v->kind != VALUE_LIST && v->kind != VALUE_TENSOR) || v->count > limit)
        fail_at(p, v->at, "expected an integer, or a tuple of at most %d", limit);
    for (int i = 0; i < v->count; i++)
        integers[i] = as_integer(p, tensor_value(p, v->at, v->tensors[i]));
    return v->count;
}

static const value *of_kind(parser *p, const value *v, value_kind kind, const char *expected)
{
    if (v->kind != kind)
        fail_at(p, v->at, "expected %s", expected);
    return v;
}

static tn_argument as_argument(parser *p, call *c, const value *v, tn_argument_kind kind)
{
    tn_argument a = {kind, v->count, .device = p->names.device, .generator = &p->generator};
    if (is_implied(kind) || v->kind == VALUE_NONE)
        a.kind = is_implied(kind) ? kind : TN_ARGUMENT_ABSENT;
    else if (kind == TN_ARGUMENT_TENSOR)
        a.tensor = as_tensor(p, *v);
    else if (kind == TN_ARGUMENT_TENSORS)
        a.tensors = of_kind(p, v, VALUE_LIST, "a list, such as [a, b]")->tensors;
    else if (kind == TN_ARGUMENT_INTEGER)
        a.integer = as_integer(p, *v);
    else if (kind == TN_ARGUMENT_INTEGERS)
        as_integers(p, v, c->integers, MAX_RESULTS);
    else if (kind == TN_ARGUMENT_REAL)
        a.real = as_real(p, *v);
    else if (kind == TN_ARGUMENT_DIMS)
        a.dims.count = as_integers(p, v, a.dims.at, TN_MAX_RANK);
    else if (kind == TN_ARGUMENT_RANGES)
        a.ranges = of_kind(p, v, VALUE_RANGES, "slices, such as s_[1:3, ::2]")->ranges;
    else if (kind == TN_ARGUMENT_DTYPE)
        a.dtype = of_kind(p, v, VALUE_DTYPE, "a dtype, such as f32")->dtype;
    else
        a.mode = of_kind(p, v, VALUE_MODE, "a mode, such as 'add'")->mode;
    a.integers = c->integers;
    return a;
}

value parse_call(parser *p, word name, const value *self)
{
    call c = {.operation = operation_named(p, name)};
    order_parameters(&c);
    if (self)
        c.values[c.positional[0]] = *self;
    parse_arguments(p, &c, self != NULL);
    tn_argument arguments[TN_MAX_PARAMETERS];
    for (int i = 0; i < c.operation->parameter_count; i++)
        arguments[i] = as_argument(p, &c, &c.values[i], c.operation->parameters[i].kind);
    value results = {c.operation->gives_list ? VALUE_LIST : VALUE_TENSOR, name.start, 0,
                     .tensors = {{0}}};
    int64_t count = tn_apply_list(c.operation, arguments, c.operation->parameter_count,
                                  results.tensors, MAX_RESULTS);
    if (count < 0)
        fail_at(p, name.start, "%s", tn_last_error());
    if (count > MAX_RESULTS)
        fail_at(p, name.start, "a list is limited to %d items", MAX_RESULTS);
    results.count = (int)count;
    return results;
}
