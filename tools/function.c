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
};

typedef struct call {
    const tn_operation *operation;
    value values[TN_MAX_PARAMETERS];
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

/* As in x.reshape(2, 3): sizes that a function ends with need no parentheses. */
static bool extends_dims(const call *c, int position)
{
    int last = c->operation->parameter_count - 1;
    return position > last && c->operation->parameters[last].kind == TN_ARGUMENT_DIMS &&
           c->values[last].kind == VALUE_TENSOR;
}

static void parse_arguments(parser *p, call *c, int position)
{
    for (; !accept(p, ")"); position++) {
        word keyword;
        const char *start = next_token(p);
        int index =
            accept_assignment(p, &keyword) ? parameter_named(p, c->operation, keyword) : position;
        if (extends_dims(c, index))
            append_to_list(p, &c->values[c->operation->parameter_count - 1], parse_expression(p));
        else if (index >= c->operation->parameter_count || c->values[index].at)
            fail_at(p, start, "this is one argument too many for %s", c->operation->name);
        else
            c->values[index] = parse_expression(p);
        if (!peek(p, ")") && !accept(p, ","))
            fail_at(p, p->at, "expected ',' or ')'");
    }
}

static tn_dims as_dims(parser *p, const value *v)
{
    if ((v->kind != VALUE_LIST && v->kind != VALUE_TENSOR) || v->count > TN_MAX_RANK)
        fail_at(p, v->at, "expected an integer, or a tuple of at most %d", TN_MAX_RANK);
    tn_dims dims = {.count = v->count};
    for (int i = 0; i < v->count; i++)
        dims.at[i] = as_integer(p, tensor_value(p, v->at, v->tensors[i]));
    return dims;
}

static tn_argument as_argument(parser *p, const value *v, tn_argument_kind kind)
{
    if (kind == TN_ARGUMENT_DEVICE)
        return (tn_argument){kind, .device = p->names.device};
    if (v->kind == VALUE_NONE)
        return (tn_argument){.kind = TN_ARGUMENT_ABSENT};
    if (kind == TN_ARGUMENT_TENSOR)
        return (tn_argument){kind, .tensor = as_tensor(p, *v)};
    if (kind == TN_ARGUMENT_INTEGER)
        return (tn_argument){kind, .integer = as_integer(p, *v)};
    if (kind == TN_ARGUMENT_DIMS)
        return (tn_argument){kind, .dims = as_dims(p, v)};
    if (kind == TN_ARGUMENT_TENSORS && v->kind == VALUE_LIST)
        return (tn_argument){kind, .tensors = v->tensors, .count = v->count};
    if (kind == TN_ARGUMENT_RANGES && v->kind == VALUE_RANGES)
        return (tn_argument){kind, .ranges = v->ranges, .count = v->count};
    if (kind == TN_ARGUMENT_DTYPE && v->kind == VALUE_DTYPE)
        return (tn_argument){kind, .dtype = v->dtype};
    fail_at(p, v->at, "expected %s",
            kind == TN_ARGUMENT_TENSORS  ? "a list, such as [a, b]"
            : kind == TN_ARGUMENT_RANGES ? "slices, such as s_[1:3, ::2]"
                                         : "a dtype, such as f32");
}

value parse_call(parser *p, word name, const value *self)
{
    call c = {.operation = operation_named(p, name)};
    if (self)
        c.values[0] = *self;
    parse_arguments(p, &c, self != NULL);
    tn_argument arguments[TN_MAX_PARAMETERS];
    for (int i = 0; i < c.operation->parameter_count; i++)
        arguments[i] = as_argument(p, &c.values[i], c.operation->parameters[i].kind);
    return tensor_value(p, name.start,
                        tn_apply(c.operation, arguments, c.operation->parameter_count));
}
