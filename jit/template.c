#include "jit/template.h"

#include "base/numbers.h"
#include "kernels/kernels.h"

#include <stdio.h>
#include <string.h>

enum { NAME_BYTES = 64 };

static const char name_characters[] = "abcdefghijklmnopqrstuvwxyz0123456789_";

typedef struct span {
    const char *start, *end;
} span;

static void write_vector_type(text *out, tn_dtype dtype, const bindings *with)
{
    tni_text_printf(out, "%s%d", tni_dtypes[dtype].opencl, with->code->width);
}

static void write_combination(text *out, const bindings *with)
{
    primitive p = with->code->at[with->code->count - 1].primitive;
    bindings operands = {with->code, with->dtype, {"a", "b"}, NULL};
    tni_expand(out, p == PRIM_COPY ? "$1" : tni_primitives[p].opencl[tni_dtypes[with->dtype].class],
               &operands);
}

/* The placeholders that stand for a fixed word, or NULL. */
static const char *word_for(char letter, const bindings *with)
{
    const dtype_info *type = &tni_dtypes[with->dtype];
    bool gpu = with->code->gpu_schedule;
    bool wide_key = type->size == 8;
    const char *entry = wide_key ? "ulong2" : "ulong";
    const char *const words['Z'] = {
        ['S'] = type->opencl,
        ['V'] = tni_dtypes[tni_dtype_with(CLASS_UNSIGNED, type->size)].opencl,
        ['I'] = with->code->wide_indices ? "ulong" : "uint",
        ['R'] = gpu ? "inline" : "__attribute__((noinline))",
        ['F'] = with->function,
        ['K'] = entry,
        ['W'] = gpu        ? entry
                : wide_key ? "ulong16"
                           : "ulong8",
        ['Y'] = "inline __attribute__((always_inline))",
        ['A'] = gpu ? "local" : "private",
    };
    return letter >= 'A' ? words[(int)letter] : with->operands[letter - '0'];
}

static void expand_placeholder(text *out, char letter, const bindings *with, int lane)
{
    int size = tni_dtypes[with->dtype].size;
    if (letter == 'T')
        write_vector_type(out, with->dtype, with);
    else if (letter == 'U' || letter == 'M')
        write_vector_type(out, tni_dtype_with(letter == 'U' ? CLASS_UNSIGNED : CLASS_SIGNED, size),
                          with);
    else if (letter == 'N' || letter == 'B')
        tni_text_printf(out, "%d", letter == 'N' ? with->code->width : 8 * size);
    else if (letter == 'C')
        write_combination(out, with);
    else if (letter == 'L')
        tni_text_printf(out, "%x", lane);
    else
        tni_text_printf(out, "%s", word_for(letter, with));
}

static const char *closing_parenthesis(const char *inside)
{
    for (int depth = 1;; inside++) {
        depth += (*inside == '(') - (*inside == ')');
        if (depth == 0)
            return inside;
    }
}

static void expand_span(text *out, span template, const bindings *with, int lane)
{
    for (const char *at = template.start; at < template.end;) {
        if (*at != '$') {
            tni_text_append(out, at++, 1);
        } else if (at[1] != 'E') {
            expand_placeholder(out, at[1], with, lane);
            at += 2;
        } else {
            at += strlen("$EACH(");
            span each = {at, closing_parenthesis(at)};
            for (int i = 0; i < with->code->width; i++) {
                tni_text_printf(out, "%s", i ? ", " : "");
                expand_span(out, each, with, i);
            }
            at = each.end + 1;
        }
    }
}

void tni_expand(text *out, const char *template, const bindings *with)
{
    expand_span(out, (span){template, template + strlen(template)}, with, 0);
}

/* A definition's name is the first that follows "static " on a line. */
static span find_in_file(const char *file, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = file; (at = strstr(at, "\nstatic ")); at++) {
        const char *defined = strstr(at, "tn_");
        if (strncmp(defined, name, length) == 0 && defined[length] == '(')
            return (span){at + 1, strstr(at, "\n}\n") + 3};
    }
    return (span){NULL, NULL};
}

static span find_helper(const kernel_code *code, const char *name)
{
    const char *const files[] = {code->gpu_schedule ? tni_gpu_cl : tni_cpu_cl,
                                 code->gpu_schedule ? tni_sort_gpu_cl : tni_sort_cpu_cl,
                                 code->gpu_schedule ? tni_product_gpu_cl : tni_product_cpu_cl,
                                 code->gpu_schedule ? "" : tni_memory_cpu_cl,
                                 code->gpu_schedule ? "" : tni_cpu_double_cl,
                                 tni_memory_cl,
                                 tni_integer_cl,
                                 tni_float_cl,
                                 tni_random_cl,
                                 tni_sort_cl};
    span found = {NULL, NULL};
    for (int i = 0; i < COUNT_OF(files) && !found.start; i++)
        found = find_in_file(files[i], name);
    return found;
}

static tn_dtype dtype_named(const char *opencl)
{
    for (tn_dtype dtype = 0; is_dtype(dtype); dtype++)
        if (tni_dtypes[dtype].opencl && strcmp(tni_dtypes[dtype].opencl, opencl) == 0)
            return dtype;
    return TN_F32;
}

static const char *instantiate(arena *memory, const char *name, const kernel_code *code)
{
    const char *suffix = strrchr(name, '_') + 1;
    char function[NAME_BYTES];
    char generic[NAME_BYTES + 8];
    snprintf(function, sizeof function, "%.*s", (int)max64(suffix - name - 4, 0), name + 3);
    snprintf(generic, sizeof generic, "tn_%s_$S", function);
    const char *const candidates[] = {name, generic, "tn_$F_$S"};
    span helper = {NULL, NULL};
    for (int i = 0; i < COUNT_OF(candidates) && !helper.start; i++)
        helper = find_helper(code, candidates[i]);
    text definition = {.memory = memory};
    expand_span(&definition, helper, &(bindings){code, dtype_named(suffix), {NULL}, function}, 0);
    return definition.chars;
}

/* `seen` lists the helpers written so far, each between spaces. */
static void write_callees(text *out, const char *source, const kernel_code *code, text *seen)
{
    for (const char *at = source; (at = strstr(at, "tn_")); at++) {
        char word[NAME_BYTES];
        int length = snprintf(word, sizeof word, " %.*s ", (int)strspn(at, name_characters), at);
        if (seen->chars && strstr(seen->chars, word))
            continue;
        tni_text_printf(seen, "%s", word);
        word[length - 1] = '\0';
        const char *definition = instantiate(out->memory, word + 1, code);
        write_callees(out, definition, code, seen);
        tni_text_printf(out, "%s\n", definition);
    }
}

void tni_write_helpers(text *out, const char *source, const kernel_code *code)
{
    write_callees(out, source, code, &(text){.memory = out->memory});
}

char *tni_skeleton(arena *memory, const char *name, const kernel_code *code, tn_dtype dtype)
{
    span helper = find_helper(code, name);
    span inside = {strstr(helper.start, "\n{\n") + 3, helper.end - 2};
    text body = {.memory = memory};
    expand_span(&body, inside, &(bindings){.code = code, .dtype = dtype}, 0);
    return body.chars;
}
