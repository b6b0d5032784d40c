/* Tokens, values and errors of the expression parser. */
#include "tools/parser.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CONTEXT_COLUMNS = 70 };

void fail_at(parser *p, const char *where, const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    const char *line = where;
    while (line > p->source && line[-1] != '\n')
        line--;
    const char *shown = where - line > CONTEXT_COLUMNS ? where - CONTEXT_COLUMNS : line;
    int after = (int)strcspn(where, "\n");
    int before = (int)(where - shown);
    complain("column %d: %s\n  %.*s\n  %*s^", (int)(where - line) + 1, message,
             before + (after < CONTEXT_COLUMNS ? after : CONTEXT_COLUMNS), shown, before, "");
    longjmp(p->failed, 1);
}

const char *next_token(parser *p)
{
    return p->at += strspn(p->at, " \t\r\n");
}

static size_t symbol_length(const char *at)
{
    static const char *const long_symbols[] = {"...", "**", "//", "<<", ">>",
                                               "<=",  ">=", "==", "!="};
    for (int i = 0; i < COUNT_OF(long_symbols); i++)
        if (*at == *long_symbols[i] && strncmp(at, long_symbols[i], strlen(long_symbols[i])) == 0)
            return strlen(long_symbols[i]);
    return 1;
}

bool peek(parser *p, const char *symbol)
{
    const char *at = next_token(p);
    return *at == *symbol && word_is((word){at, (int)symbol_length(at)}, symbol);
}

bool accept(parser *p, const char *symbol)
{
    bool found = peek(p, symbol);
    p->at += found ? strlen(symbol) : 0;
    return found;
}

void expect(parser *p, const char *symbol)
{
    if (!accept(p, symbol))
        fail_at(p, p->at, "expected '%s'", symbol);
}

word take_name(parser *p)
{
    word name = name_at(next_token(p));
    p->at += name.length;
    return name;
}

bool accept_assignment(parser *p, word *name)
{
    *name = take_name(p);
    if (name->length > 0 && accept(p, "="))
        return true;
    p->at = name->start;
    return false;
}

tn_tensor take_number(parser *p)
{
    const char *start = p->at;
    char *real_end = NULL;
    char *integer_end = NULL;
    double real = strtod(start, &real_end);
    errno = 0;
    bool hexadecimal = start[0] == '0' && tolower((unsigned char)start[1]) == 'x';
    uint64_t integer = strtoull(start, &integer_end, hexadecimal ? 16 : 10);
    p->at = real_end;
    if (name_at(p->at).length > 0)
        fail_at(p, start, "this is not a number");
    if (integer_end != real_end)
        return tn_float(real);
    if (errno != 0)
        fail_at(p, start, "this integer does not fit in 64 bits");
    return tn_uint(integer);
}

value tensor_value(parser *p, const char *where, tn_tensor t)
{
    if (tn_check(t) != TN_OK)
        fail_at(p, where, "%s", tn_error_message(t));
    return (value){VALUE_TENSOR, where, 1, .tensors = {t}};
}

tn_tensor as_tensor(parser *p, value v)
{
    if (v.kind != VALUE_TENSOR)
        fail_at(p, v.at, "expected a tensor or a number");
    return v.tensors[0];
}

int64_t as_integer(parser *p, value v)
{
    tn_tensor t = v.kind == VALUE_TENSOR ? v.tensors[0] : TN_NONE;
    tn_dtype dtype = tn_dtype_of(t);
    int64_t integer = 0;
    if (tn_device_of(t) || (dtype != TN_I64 && dtype != TN_BOOL))
        fail_at(p, v.at, "expected an integer");
    tn_into_data(t, &integer, tn_dtype_size(dtype));
    return integer;
}

double as_real(parser *p, value v)
{
    double real = 0;
    if (v.kind != VALUE_TENSOR || tn_scalar_value(v.tensors[0], &real) != TN_OK)
        fail_at(p, v.at, "expected a number");
    return real;
}

void append_to_list(parser *p, value *list, value item)
{
    if (list->count == MAX_RESULTS)
        fail_at(p, item.at, "a list is limited to %d items", MAX_RESULTS);
    list->tensors[list->count++] = as_tensor(p, item);
}
