/* Statements, operators and atoms, with Python's precedence. */
#include "tools/parser.h"

#include <ctype.h>
#include <math.h>

enum { MAX_DEPTH = 100, COMPARISON = 1 };

static const struct binary_operator {
    const char *symbol;
    int precedence;
    tn_tensor (*apply)(tn_tensor x, tn_tensor y);
} binary_operators[] = {
    {"==", COMPARISON, tn_equal},
    {"!=", COMPARISON, tn_not_equal},
    {"<", COMPARISON, tn_less},
    {"<=", COMPARISON, tn_less_equal},
    {">", COMPARISON, tn_greater},
    {">=", COMPARISON, tn_greater_equal},
    {"|", 2, tn_bitwise_or},
    {"^", 3, tn_bitwise_xor},
    {"&", 4, tn_bitwise_and},
    {"<<", 5, tn_shift_left},
    {">>", 5, tn_shift_right},
    {"+", 6, tn_add},
    {"-", 6, tn_sub},
    {"*", 7, tn_mul},
    {"@", 7, tn_matmul},
    {"/", 7, tn_div},
    {"//", 7, tn_floor_div},
    {"%", 7, tn_remainder},
};

/* Up to `closer`. One item with no comma is itself, unless it stands in square brackets. */
static value parse_list(parser *p, const char *start, const char *closer)
{
    value list = {VALUE_LIST, start, 0, .tensors = {{0}}};
    while (!accept(p, closer)) {
        value item = parse_expression(p);
        if (list.count == 0 && *closer == ')' && accept(p, closer))
            return item;
        append_to_list(p, &list, item);
        if (!peek(p, closer) && !accept(p, ","))
            fail_at(p, p->at, "expected ',' or '%s'", closer);
    }
    return list;
}

static value constant_named(parser *p, word name)
{
    static const struct {
        const char *name;
        double value;
    } reals[] = {{"pi", M_PI}, {"e", M_E}, {"inf", INFINITY}, {"nan", NAN}};
    for (int i = 0; i < COUNT_OF(reals); i++)
        if (word_is(name, reals[i].name))
            return tensor_value(p, name.start, tn_float(reals[i].value));
    if (word_is(name, "True") || word_is(name, "False"))
        return tensor_value(p, name.start, tn_bool(word_is(name, "True")));
    if (word_is(name, "None") || word_is(name, "newaxis"))
        return (value){VALUE_NONE, name.start, 0, .tensors = {{0}}};
    if (dtype_named(name) == TN_DTYPE_COUNT)
        fail_at(p, name.start, "'%.*s' is not defined; give it as %.*s=FILE.npy", name.length,
                name.start, name.length, name.start);
    return (value){VALUE_DTYPE, name.start, 0, .dtype = dtype_named(name)};
}

static value parse_name(parser *p)
{
    word name = take_name(p);
    const variable *known = workspace_find(&p->names, name);
    if (!known && (word_is(name, "np") || word_is(name, "numpy")) && accept(p, "."))
        name = take_name(p);
    if (accept(p, "("))
        return parse_call(p, name, NULL);
    if (word_is(name, "s_") && accept(p, "["))
        return parse_ranges(p);
    if (!known)
        return constant_named(p, name);
    p->used[known - p->names.variables] = true;
    return tensor_value(p, name.start, known->value);
}

/* The only strings are the modes of a scatter. */
static value parse_mode(parser *p)
{
    const char *quote = p->at++;
    word name = take_name(p);
    for (tn_mode mode = 0; mode < TN_MODE_COUNT; mode++)
        if (word_is(name, tn_mode_name(mode)) && accept(p, *quote == '"' ? "\"" : "'"))
            return (value){VALUE_MODE, quote, 0, .mode = mode};
    fail_at(p, quote, "expected 'assign', 'add', 'mul', 'min' or 'max'");
}

static value parse_atom(parser *p)
{
    const char *start = next_token(p);
    if (*start == '"' || *start == '\'')
        return parse_mode(p);
    if (isdigit((unsigned char)start[*start == '.']))
        return tensor_value(p, start, take_number(p));
    if (accept(p, "(") || accept(p, "["))
        return parse_list(p, start, *start == '(' ? ")" : "]");
    if (name_at(start).length == 0)
        fail_at(p, start, "expected a name, a number or '('");
    return parse_name(p);
}

static value parse_attribute(parser *p, value target)
{
    word name = take_name(p);
    tn_tensor x = as_tensor(p, target);
    if (name.length > 0 && accept(p, "("))
        return parse_call(p, name, &target);
    if (word_is(name, "T"))
        return tensor_value(p, name.start, tn_permute(x, TN_ALL_AXES));
    if (word_is(name, "mT"))
        return tensor_value(p, name.start, tn_transpose(x));
    if (!word_is(name, "shape"))
        fail_at(p, name.start, "expected T, mT, shape or a method call");
    value sizes = {VALUE_LIST, name.start, tn_shape(x).count, .tensors = {{0}}};
    for (int i = 0; i < sizes.count; i++)
        sizes.tensors[i] = tn_int(tn_shape(x).at[i]);
    return sizes;
}

static value parse_unary(parser *p);

static value parse_power(parser *p)
{
    value v = parse_atom(p);
    while (peek(p, ".") || peek(p, "["))
        v = *p->at++ == '.' ? parse_attribute(p, v) : parse_subscript(p, v);
    const char *where = p->at;
    if (!accept(p, "**"))
        return v;
    tn_tensor base = as_tensor(p, v);
    return tensor_value(p, where, tn_pow(base, as_tensor(p, parse_unary(p))));
}

/* Every cycle in the grammar passes through here. */
static value parse_unary(parser *p)
{
    const char *start = next_token(p);
    if (++p->depth > MAX_DEPTH)
        fail_at(p, start, "an expression is limited to %d levels of nesting", MAX_DEPTH);
    bool prefixed = accept(p, "-") || accept(p, "+") || accept(p, "~");
    value v = prefixed ? parse_unary(p) : parse_power(p);
    if (prefixed && *start != '+')
        v = tensor_value(p, start, (*start == '-' ? tn_neg : tn_bitwise_not)(as_tensor(p, v)));
    p->depth--;
    return v;
}

static const struct binary_operator *next_operator(parser *p)
{
    for (int i = 0; i < COUNT_OF(binary_operators); i++)
        if (peek(p, binary_operators[i].symbol))
            return &binary_operators[i];
    return NULL;
}

static value parse_binary(parser *p, int lowest)
{
    value left = parse_unary(p);
    bool compared = false;
    for (const struct binary_operator *op; (op = next_operator(p)) && op->precedence >= lowest;) {
        const char *where = p->at;
        if (compared)
            fail_at(p, where, "comparisons do not chain; write (a < b) & (b < c)");
        compared = op->precedence == COMPARISON;
        expect(p, op->symbol);
        tn_tensor x = as_tensor(p, left);
        left =
            tensor_value(p, where, op->apply(x, as_tensor(p, parse_binary(p, op->precedence + 1))));
    }
    return left;
}

value parse_expression(parser *p)
{
    const char *start = next_token(p);
    value v = parse_binary(p, COMPARISON);
    v.at = start;
    return v;
}

/* Takes `a =` or `a, b =`, if that is next, and returns the number of names. */
static int accept_targets(parser *p, word *names)
{
    const char *start = next_token(p);
    int count = 0;
    do
        names[count] = take_name(p);
    while (names[count++].length > 0 && count < MAX_RESULTS && accept(p, ","));
    if (names[count - 1].length > 0 && accept(p, "="))
        return count;
    p->at = start;
    return 0;
}

static void parse_steps(parser *p)
{
    word names[MAX_RESULTS];
    for (int count = 0; (count = accept_targets(p, names)) > 0; expect(p, ";")) {
        value step = parse_expression(p);
        if (count == 1)
            as_tensor(p, step);
        else if (step.kind != VALUE_LIST || step.count != count)
            fail_at(p, step.at, "expected %d results, one for each name", count);
        if (p->names.count + count > MAX_VARIABLES)
            fail_at(p, step.at, "inputs and steps are limited to %d in all", MAX_VARIABLES);
        for (int i = 0; i < count; i++)
            p->names.variables[p->names.count++] = (variable){names[i], step.tensors[i]};
    }
}

static bool parse_program(parser *p, results *out)
{
    if (setjmp(p->failed))
        return false;
    parse_steps(p);
    value list = parse_expression(p);
    if (list.kind != VALUE_LIST || list.count == 0) {
        as_tensor(p, list);
        while (accept(p, ",") && *next_token(p))
            append_to_list(p, &list, parse_expression(p));
    }
    accept(p, ";");
    if (*next_token(p))
        fail_at(p, p->at, "expected an operator or the end");
    for (out->count = 0; out->count < list.count; out->count++)
        out->at[out->count] = tn_keep(list.tensors[out->count]);
    return true;
}

bool expression_build(const workspace *inputs, const char *source, results *out)
{
    parser p = {.source = source, .at = source, .names = *inputs};
    *out = (results){0};
    tn_scope_begin();
    bool built = parse_program(&p, out);
    tn_scope_end(TN_NONE);
    for (int i = 0; i < inputs->count; i++)
        out->input_bytes += p.used[i] ? tensor_bytes(inputs->variables[i].value) : 0;
    return built;
}

void results_release(results *r)
{
    while (r->count > 0)
        tn_release(r->at[--r->count]);
}
