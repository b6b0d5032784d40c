#include "jit/statement.h"

#include "jit/compiler.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { PHRASE_BYTES = 1024, PREFETCH_BYTES = 2048 };

static const char *expanded(const writer *w, const char *template, bindings with)
{
    text out = {.memory = w->out.memory};
    with.code = w->code;
    with.dtype = tni_dtypes[with.dtype].computed_as;
    tni_expand(&out, template, &with);
    return out.chars;
}

const char *tni_phrase(const writer *w, tn_dtype dtype, const char *format, ...)
{
    char template[PHRASE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(template, sizeof template, format, arguments);
    va_end(arguments);
    return expanded(w, template, (bindings){.dtype = dtype});
}

void tni_line(writer *w, const char *line)
{
    w->depth -= line[0] == '}';
    tni_text_printf(&w->out, "%*s%s\n", 4 * w->depth, "", line);
    w->depth += line[strlen(line) - 1] == '{';
}

const char *tni_name_of(const writer *w, int id)
{
    static const char *const parameters[] = {"in", "out", "n", "s"};
    const instruction *in = &w->code->at[id];
    if (in->kind == IN_LITERAL)
        return tni_phrase(w, TN_U32, "%" PRIu64 "%s", in->literal,
                          w->code->wide_indices ? "ul" : "u");
    if (in->kind >= IN_ITEM && in->kind <= IN_STEP)
        return (const char *[]){"item", "row", "step"}[in->kind - IN_ITEM];
    const char *prefix = in->kind < IN_SPLAT ? "i" : "v";
    return tni_phrase(w, TN_U32, "%s%d", in->kind <= IN_SCALAR ? parameters[in->kind] : prefix, id);
}

static const char *over_operands(const writer *w, const instruction *in, tn_dtype dtype,
                                 const char *template)
{
    bindings with = {.dtype = dtype};
    for (int i = 0; i < MAX_INPUTS && in->operands[i] != NONE; i++)
        with.operands[i] = tni_name_of(w, in->operands[i]);
    return expanded(w, template, with);
}

const char *tni_combine(const writer *w, const instruction *reduction, const char *a, const char *b)
{
    const char *template =
        tni_primitives[reduction->primitive].opencl[tni_dtypes[reduction->dtype].class];
    return expanded(w, template, (bindings){.dtype = reduction->dtype, .operands = {a, b}});
}

/* Converts between memory and registers for the dtypes that differ there: `way` is pack or unpack.
 */
static const char *repacked(const writer *w, const char *way, tn_dtype dtype, const char *value)
{
    const dtype_info *type = &tni_dtypes[dtype];
    return type->opencl ? value : tni_phrase(w, dtype, "tn_%s_%s(%s)", way, type->name, value);
}

static const char *rounded(const writer *w, tn_dtype dtype, const char *value)
{
    return is_half(dtype) ? repacked(w, "unpack", dtype, repacked(w, "pack", dtype, value)) : value;
}

/* f16 and bf16 that are only moved keep their bits, so even a NaN's payload survives. */
static bool has_own_bits(const instruction *in)
{
    return is_half(in->dtype) && (in->kind == IN_LOAD || in->kind == IN_BITCAST) && !in->kept;
}

static const char *stored_form(const writer *w, int id)
{
    const instruction *in = &w->code->at[id];
    return has_own_bits(in) ? tni_phrase(w, TN_U32, "bits%d", id)
                            : repacked(w, "pack", in->dtype, tni_name_of(w, id));
}

/* A load gives the stored form. */
static const char *access_expression(const writer *w, const instruction *in)
{
    static const char *const loads[] = {
        [ACCESS_SINGLE] = "($T)($0[$1])",
        [ACCESS_SCATTERED] = "tn_gather_$S($0, $1)",
        [ACCESS_VECTOR] = "tn_load_$S($0 + $1, $2)",
        [ACCESS_ALIGNED] = "tn_load_aligned_$S($0 + $1, $2)",
    };
    static const char *const stores[] = {
        [ACCESS_SINGLE] = "tn_store_one_$S($0 + $1, ",
        [ACCESS_SCATTERED] = "tn_scatter_$S($0, $1, $2, ",
        [ACCESS_VECTOR] = "tn_store_$S($0 + $1, $2, ",
        [ACCESS_ALIGNED] = "tn_store_aligned_$S($0 + $1, $2, ",
        [ACCESS_STREAMING] = "tn_stream_$S($0 + $1, $2, ",
    };
    instruction with_lanes = *in;
    with_lanes.operands[2] = w->code->live_lanes;
    const char *access = over_operands(w, &with_lanes, tni_dtypes[in->dtype].stored_as,
                                       (in->kind == IN_LOAD ? loads : stores)[in->access]);
    return in->kind == IN_LOAD
               ? access
               : tni_phrase(w, in->dtype, "%s%s)", access, stored_form(w, in->operands[2]));
}

static const char *cast_expression(const writer *w, const instruction *in)
{
    tn_dtype from = w->code->at[in->operands[0]].dtype;
    tn_dtype to = in->dtype;
    if (to == TN_BOOL)
        return over_operands(w, in, from, "convert_int$N($0 != ($T)(0))");
    if (from == TN_BOOL)
        return over_operands(w, in, to, "convert_$T(-$0)");
    if (is_float(from) &&
        is_integer(to)) /* NVIDIA's saturating conversion takes NaN to the minimum */
        return tni_phrase(w, to, "convert_$T_sat(%s)",
                          over_operands(w, in, from, "$0 == $0 ? $0 : ($T)(0)"));
    if (is_integer(to))
        return over_operands(w, in, to, "as_$T(convert_$U($0))");
    bool exact_in_f32 = tni_dtypes[from].size < 4 || from == TN_F32;
    if (is_half(to) && !exact_in_f32)
        return rounded(w, to, over_operands(w, in, from, "tn_to_odd_float_$S($0)"));
    return rounded(w, to, over_operands(w, in, to, "convert_$T($0)"));
}

static const char *load_expression(const writer *w, int id)
{
    const instruction *in = &w->code->at[id];
    tn_dtype stored = tni_dtypes[in->dtype].stored_as;
    if (in->access == ACCESS_LOOKED_UP)
        return over_operands(w, in, stored, "tn_look_up_$S($0, $1, $2)");
    if (in->access != ACCESS_STRIDED && in->access != ACCESS_TILED)
        return access_expression(w, in);
    const char *opening = in->access == ACCESS_STRIDED
                              ? "strided_$S("
                              : tni_phrase(w, stored, "tiled_$S(tile%d, &tile_start%d, %s, ", id,
                                           id, tni_name_of(w, (int)in->literal + 1));
    return tni_phrase(w, stored, "tn_load_%s%s, %s, %s)", opening,
                      over_operands(w, in, stored, "$0, $1, $2"), tni_name_of(w, (int)in->literal),
                      tni_name_of(w, w->code->live_lanes));
}

/* A row that several loops read comes from the cache in all but the first. So the last of them has
 * time to fetch the next row. */
static void write_prefetch(writer *w, const instruction *in)
{
    const char *place = over_operands(w, in, TN_U32, "$0 + $1");
    bool rereads = w->code->lanes_along_row && (in->loops & (in->loops - 1)) != 0;
    if (w->code->sweeps)
        LINE(w, TN_U32, "tn_prefetch(%s + %s);", place, tni_name_of(w, in->operands[2]));
    else if (rereads && in->loops >> w->loop == 1)
        LINE(w, TN_U32, "tn_prefetch(%s + min(%s, ($I)4096) * $N);", place,
             tni_name_of(w, w->code->steps_per_part));
    else if (!rereads)
        LINE(w, TN_U32, "tn_prefetch(%s + %d);", place,
             w->code->banded ? 2 * w->code->width : PREFETCH_BYTES / tni_dtypes[in->dtype].size);
}

static void write_from_stored_form(writer *w, int id)
{
    const instruction *in = &w->code->at[id];
    tn_dtype stored = tni_dtypes[in->dtype].stored_as;
    const char *bits = in->kind == IN_LOAD
                           ? load_expression(w, id)
                           : tni_phrase(w, stored, "as_$T(%s)", stored_form(w, in->operands[0]));
    if (has_own_bits(in)) {
        LINE(w, stored, "const $T bits%d = %s;", id, bits);
        bits = stored_form(w, id);
    }
    LINE(w, in->dtype, "const $T v%d = %s;", id, repacked(w, "unpack", in->dtype, bits));
}

static const char *primitive_expression(const writer *w, const instruction *in)
{
    const primitive_info *p = &tni_primitives[in->primitive];
    tn_dtype operands = w->code->at[in->operands[p->arity - 1]].dtype;
    const char *result = over_operands(w, in, operands, p->opencl[tni_dtypes[operands].class]);
    return p->rule == RULE_SELECT ? result : rounded(w, in->dtype, result);
}

static const char *value_expression(const writer *w, const instruction *in)
{
    switch (in->kind) {
    case IN_SPLAT:
        return over_operands(w, in, in->dtype, "($T)($0)");
    case IN_FROM_INDEX:
        return over_operands(w, in, in->dtype, "convert_$T(($I$N)($0))");
    case IN_PRODUCT:
        return "sum";
    case IN_CAST:
        return cast_expression(w, in);
    case IN_QUOTIENT:
        return over_operands(w, in, in->dtype, "tn_quotient_$S($0, $1)");
    case IN_QUOTIENT_BY:
        return over_operands(w, in, in->dtype, "tn_quotient_by_$S($0, $1, $2)");
    default:
        return primitive_expression(w, in);
    }
}

static void write_index(writer *w, int id)
{
    /* For a scalar result, then for a vector where that differs. */
    static const char *const templates[IN_KIND_COUNT][2] = {
        [IN_LANE_INDICES] = {"$0 + min(($T)($EACH(0x$L)), ($T)($1 - 1))"},
        [IN_ADD] = {"$0 + $1"},
        [IN_SUB] = {"$0 - $1"},
        [IN_MUL] = {"$0 * $1"},
        [IN_MIN] = {"min($0, $1)"},
        [IN_DIVIDE] = {"(tn_high_half_$S($0, $1) + $0) >> $2",
                       "(tn_mul_hi_$S($0, ($T)($1)) + $0) >> $2"},
        [IN_TO_INDEX] = {"($S)$0.s0", "convert_$T($0)"},
    };
    const instruction *in = &w->code->at[id];
    const char *const *template = templates[in->kind];
    tn_dtype dtype = w->code->wide_indices ? TN_U64 : TN_U32;
    const char *index = over_operands(w, in, dtype, template[in->per_lane && template[1]]);
    LINE(w, dtype, "const %s i%d = %s;", in->per_lane ? "$T" : "$S", id, index);
}

static const char *store_guard(const writer *w, const instruction *in)
{
    if (w->code->team_size > 1 && !in->per_step)
        return "if (leads) ";
    return w->may_overrun ? "if (!overruns) " : "";
}

static void write_call(writer *w, int id)
{
    const instruction *in = &w->code->at[id];
    text arguments = {.memory = w->out.memory};
    for (int parameter = in->operands[0]; parameter < id; parameter++)
        tni_text_printf(&arguments, ", %s", tni_name_of(w, parameter));
    LINE(w, in->dtype, "tn_%s_$S(%s%s);", tni_kernel_name(w->code).chars,
         shares_cells(w->code) ? "cells" : "item", arguments.chars);
}

void tni_write_statement(writer *w, int id)
{
    const instruction *in = &w->code->at[id];
    if (in->kind <= IN_STEP || in->kind == IN_REDUCE)
        return;
    if (in->prefetches)
        write_prefetch(w, in);
    if (in->kind == IN_SKIP_FROM)
        LINE(w, TN_U32, "if (%s) %s;", over_operands(w, in, TN_U32, "$0 >= $1"),
             w->code->gpu_schedule ? "return" : "continue");
    else if (in->kind < IN_SPLAT)
        write_index(w, id);
    else if (in->kind == IN_CALL)
        write_call(w, id);
    else if (in->kind == IN_LOAD || in->kind == IN_BITCAST)
        write_from_stored_form(w, id);
    else if (in->kind == IN_STORE)
        LINE(w, in->dtype, "%s%s;", store_guard(w, in), access_expression(w, in));
    else
        LINE(w, in->dtype, "const $T v%d = %s;", id, value_expression(w, in));
}
