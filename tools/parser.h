/* What the parts of the expression parser share. It builds tensors as it reads. */
#ifndef TOOLS_PARSER_H
#define TOOLS_PARSER_H

#include "tools/expression.h"

#include <setjmp.h>

typedef enum value_kind {
    VALUE_NONE,
    VALUE_TENSOR,
    VALUE_LIST,
    VALUE_DTYPE,
    VALUE_MODE,
    VALUE_RANGES
} value_kind;

/* Numbers are weak scalars, so the library folds their arithmetic. */
typedef struct value {
    value_kind kind;
    const char *at; /* where it starts in the source */
    int count;
    union {
        tn_tensor tensors[MAX_RESULTS];
        tn_range ranges[TN_MAX_RANK];
        tn_dtype dtype;
        tn_mode mode;
    };
} value;

typedef struct parser {
    const char *source, *at;
    int depth;
    tn_generator generator;
    workspace names; /* the inputs, then the named steps */
    bool used[MAX_VARIABLES];
    jmp_buf failed;
} parser;

/* scanner.c */

_Noreturn void fail_at(parser *p, const char *where, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Skips white space, and returns where the next token starts. */
const char *next_token(parser *p);
bool peek(parser *p, const char *symbol);
bool accept(parser *p, const char *symbol);
void expect(parser *p, const char *symbol);

/* Takes `name =`, if that is next. */
bool accept_assignment(parser *p, word *name);
word take_name(parser *p);
tn_tensor take_number(parser *p);

/* Fails at `where` if the tensor is an error. */
value tensor_value(parser *p, const char *where, tn_tensor t);
tn_tensor as_tensor(parser *p, value v);
int64_t as_integer(parser *p, value v);
double as_real(parser *p, value v);
void append_to_list(parser *p, value *list, value item);

/* expression.c */

value parse_expression(parser *p);

/* function.c */

/* From after the opening parenthesis. `self` is the x of x.name(...), or NULL. */
value parse_call(parser *p, word name, const value *self);

/* subscript.c: both from after the opening bracket. */

value parse_subscript(parser *p, value target);
value parse_ranges(parser *p);

#endif
