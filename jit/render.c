/* A kernel's source: its signature, the division of work, and the loops over a row. */
#include "jit/compiler.h"
#include "jit/statement.h"

#include <stdio.h>
#include <string.h>

/* A float sum is moved aside this often, so that no addition meets a far larger total. */
enum { SUM_BLOCK_STEPS = 64 };

kernel_name tni_kernel_name(const kernel_code *code)
{
    kernel_name name = {""};
    size_t length = (size_t)sprintf(name.chars, "%s", code->loop_count > 0 ? "reduce" : "map");
    bool named[2][PRIM_COUNT] = {{false}};
    for (int id = 0; id < code->count && length < 40; id++) {
        const instruction *in = &code->at[id];
        bool reduces = in->kind == IN_REDUCE;
        if ((!reduces && in->kind != IN_PRIMITIVE) || named[reduces][in->primitive])
            continue;
        named[reduces][in->primitive] = true;
        length += (size_t)sprintf(name.chars + length, "_%s",
                                  reduces ? tni_reductions[in->primitive].name
                                          : tni_primitives[in->primitive].name);
    }
    return name;
}

static void write_signature(writer *w)
{
    static const char *const types[] = {"global const $S *", "global $S *", "$S ", "$S "};
    tni_text_printf(&w->out, "kernel __attribute__((reqd_work_group_size(%d, 1, 1)))\nvoid %s(",
                    w->code->group_size, tni_kernel_name(w->code).chars);
    for (int id = 0, count = 0; id < w->code->count; id++) {
        const instruction *in = &w->code->at[id];
        if (in->kind > IN_SCALAR)
            continue;
        tn_dtype dtype = in->kind <= IN_OUTPUT ? tni_dtypes[in->dtype].stored_as : in->dtype;
        tni_text_printf(&w->out, "%s%s%s", count ? "," : "", count % 4 ? " " : "\n    ",
                        tni_phrase(w, dtype, "%s%s", types[in->kind], tni_name_of(w, id)));
        count++;
    }
    tni_text_printf(&w->out, ")\n");
}

static int items_per_group(const kernel_code *code)
{
    return code->group_size / code->team_size;
}

/* Work-items with neighbouring numbers read neighbouring memory: along a row they are members of
 * one team, and across columns they belong to different ones. */
static int member_stride(const kernel_code *code)
{
    return code->lanes_along_row ? 1 : items_per_group(code);
}

static void write_team_item(writer *w, const char *items)
{
    const kernel_code *code = w->code;
    tn_dtype any = TN_U32;
    LINE(w, any, "local ulong4 scratch[%d];",
         code->lanes_along_row ? (code->group_size + 3) / 4 : code->group_size);
    LINE(w, any, "const uint thread = get_local_id(0);");
    LINE(w, any, "const uint member = thread / %d %% %d;", member_stride(code), code->team_size);
    LINE(w, any, "const $I wanted = get_group_id(0) * %d + thread / %d %% %d;",
         items_per_group(code), code->lanes_along_row ? code->team_size : 1, items_per_group(code));
    LINE(w, any, "const bool active = wanted < %s, leads = active && member == 0;", items);
    LINE(w, any, "const $I item = min(wanted, %s - 1);", items);
}

static void write_item(writer *w)
{
    const char *items = tni_name_of(w, w->code->items);
    if (!w->code->gpu_schedule) {
        const char *span = tni_name_of(w, w->code->span);
        LINE(w, TN_U32, "const $I first = get_global_id(0) * %s, end = min(first + %s, %s);", span,
             span, items);
        LINE(w, TN_U32, "for ($I item = first; item < end; item++) {");
    } else if (w->code->team_size > 1) {
        write_team_item(w, items);
    } else {
        LINE(w, TN_U32, "const $I item = get_global_id(0);");
        LINE(w, TN_U32, "if (item >= %s) return;", items);
    }
}

static bool in_loop(const instruction *in, int loop)
{
    return in->loops >> loop & 1;
}

/* With kept values in registers, a GPU's loops have a constant length and unroll fully. */
static bool is_unrolled(const kernel_code *code)
{
    return code->gpu_schedule && code->kept_steps > 0;
}

static bool sums_in_blocks(const kernel_code *code, const instruction *in)
{
    return in->primitive == PRIM_ADD && is_float(in->dtype) && !is_unrolled(code);
}

static const char *identity_of(const writer *w, const instruction *in)
{
    return tni_phrase(w, in->dtype, "%s",
                      tni_reductions[in->primitive].identity[tni_dtypes[in->dtype].class]);
}

static void write_accumulation(writer *w, int id, bool may_overrun)
{
    const kernel_code *code = w->code;
    const instruction *in = &code->at[id];
    const char *term = tni_name_of(w, in->operands[0]);
    bool has_tail = code->has_tail && code->lanes_along_row;
    if (has_tail || may_overrun) {
        const char *live = has_tail ? tni_name_of(w, code->live_lanes) : "$N";
        LINE(w, in->dtype, "const $T term%d = tn_first_lanes_$S(%s, %s%s, %s);", id, term,
             may_overrun ? "overruns ? 0 : " : "", live, identity_of(w, in));
        term = tni_phrase(w, in->dtype, "term%d", id);
    }
    LINE(w, in->dtype, "v%d = %s;", id, tni_combine(w, in, tni_name_of(w, id), term));
    if (sums_in_blocks(code, in))
        LINE(w, in->dtype, "if (turn %% %d == %d) total%d += v%d, v%d = ($T)(0);", SUM_BLOCK_STEPS,
             SUM_BLOCK_STEPS - 1, id, id, id);
}

static bool loop_stores(const kernel_code *code, int loop)
{
    for (int id = 0; id < code->count; id++)
        if (code->at[id].kind == IN_STORE && in_loop(&code->at[id], loop))
            return true;
    return false;
}

/* An unrolled loop that only reads repeats its last step rather than branch, so that all its loads
 * can be in flight together. Returns whether this is one. */
static bool open_loop(writer *w, int loop)
{
    const kernel_code *code = w->code;
    const char *end = tni_name_of(w, code->end_step);
    const char *first = tni_phrase(w, TN_U32, "%s%s", tni_name_of(w, code->first_step),
                                   code->team_size > 1 ? " + member" : "");
    const char *active = code->team_size > 1 ? "active && " : "";
    if (code->gpu_schedule)
        LINE(w, TN_U32, "#pragma unroll%s", is_unrolled(code) ? "" : " 4");
    if (!is_unrolled(code)) {
        LINE(w, TN_U32, "for ($I step = %s, turn = 0; %sstep < %s; step += %d, turn++) {", first,
             active, end, code->team_size);
        return false;
    }
    LINE(w, TN_U32, "for (uint turn = 0; turn < %d; turn++) {", code->kept_steps);
    LINE(w, TN_U32, "const $I next = %s + turn * %d, step = min(next, %s - 1);", first,
         code->team_size, end);
    LINE(w, TN_U32, "const bool overruns = !(%snext < %s);", active, end);
    if (loop_stores(code, loop))
        LINE(w, TN_U32, "if (overruns) continue;");
    return !loop_stores(code, loop);
}

static void write_loop_body(writer *w, int loop, bool may_overrun)
{
    for (int id = 0; id < w->code->count; id++) {
        const instruction *in = &w->code->at[id];
        if (!in_loop(in, loop)) {
            if (in->kept && in->loops < 1U << loop)
                LINE(w, in->dtype, "const $T v%d = kept%d[turn];", id, id);
        } else if (in->kind == IN_REDUCE) {
            write_accumulation(w, id, may_overrun);
        } else {
            tni_write_statement(w, id);
            if (in->kept)
                LINE(w, in->dtype, "kept%d[turn] = v%d;", id, id);
        }
    }
}

static void write_lane_reduction(writer *w, int id)
{
    static const char digits[] = "0123456789abcdef";
    const instruction *in = &w->code->at[id];
    const char *name = tni_name_of(w, id);
    for (int distance = w->code->width / 2; distance > 0; distance /= 2) {
        char swizzle[sizeof digits] = "";
        for (int lane = 0; lane < w->code->width; lane++)
            swizzle[lane] = digits[lane ^ distance];
        const char *other = tni_phrase(w, in->dtype, "%s.s%s", name, swizzle);
        LINE(w, in->dtype, "%s = %s;", name, tni_combine(w, in, name, other));
    }
    LINE(w, in->dtype, "%s = ($T)(%s.s0);", name, name);
}

static void write_team_reduction(writer *w, int id)
{
    const kernel_code *code = w->code;
    const instruction *in = &code->at[id];
    const char *shared_type = code->lanes_along_row ? "$S" : "$T";
    const char *lane = code->lanes_along_row ? ".s0" : "";
    LINE(w, in->dtype, "local %s *shared%d = (local %s *)scratch + thread;", shared_type, id,
         shared_type);
    LINE(w, in->dtype, "*shared%d = v%d%s;", id, id, lane);
    LINE(w, in->dtype, "barrier(CLK_LOCAL_MEM_FENCE);");
    for (int half = code->team_size / 2; half > 0; half /= 2) {
        LINE(w, in->dtype, "if (member < %d) {", half);
        LINE(w, in->dtype, "const $T other = ($T)(shared%d[%d]);", id, half * member_stride(code));
        LINE(w, in->dtype, "v%d = %s;", id, tni_combine(w, in, tni_name_of(w, id), "other"));
        LINE(w, in->dtype, "*shared%d = v%d%s;", id, id, lane);
        LINE(w, in->dtype, "}");
        LINE(w, in->dtype, "barrier(CLK_LOCAL_MEM_FENCE);");
    }
    LINE(w, in->dtype, "v%d = ($T)(*(shared%d - member * %d));", id, id, member_stride(code));
    LINE(w, in->dtype, "barrier(CLK_LOCAL_MEM_FENCE);");
}

static void write_loop(writer *w, int loop)
{
    const kernel_code *code = w->code;
    for (int id = 0; id < code->count; id++) {
        const instruction *in = &code->at[id];
        if (in->kept && in_loop(in, loop))
            LINE(w, in->dtype, "$T kept%d[%d];", id, code->kept_steps);
        if (in->kind == IN_REDUCE && in_loop(in, loop))
            LINE(w, in->dtype, "$T v%d = %s;", id, identity_of(w, in));
        if (in->kind == IN_REDUCE && in_loop(in, loop) && sums_in_blocks(code, in))
            LINE(w, in->dtype, "$T total%d = ($T)(0);", id);
    }
    write_loop_body(w, loop, open_loop(w, loop));
    tni_line(w, "}");
    for (int id = 0; id < code->count; id++) {
        const instruction *in = &code->at[id];
        if (in->kind != IN_REDUCE || !in_loop(in, loop))
            continue;
        if (sums_in_blocks(code, in))
            LINE(w, in->dtype, "v%d += total%d;", id, id);
        if (code->lanes_along_row)
            write_lane_reduction(w, id);
        if (code->team_size > 1)
            write_team_reduction(w, id);
    }
}

static void write_kernel(writer *w)
{
    const kernel_code *code = w->code;
    write_signature(w);
    tni_line(w, "{");
    write_item(w);
    for (int stage = 0; stage <= code->loop_count; stage++) {
        for (int id = 0; id < code->count; id++)
            if (!code->at[id].per_step && code->at[id].stage == stage)
                tni_write_statement(w, id);
        if (stage < code->loop_count)
            write_loop(w, stage);
    }
    while (w->depth > 0)
        tni_line(w, "}");
}

void tni_kernel_write(text *out, const kernel_code *code)
{
    writer w = {.out = {.memory = out->memory}, .code = code};
    write_kernel(&w);
    /* Contraction would make a fused result differ from the unfused one. */
    tni_text_printf(out, "#pragma OPENCL FP_CONTRACT OFF\n");
    if (strstr(w.out.chars, "double"))
        tni_text_printf(out, "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n");
    tni_text_printf(out, "\n");
    tni_write_helpers(out, w.out.chars, code);
    tni_text_append(out, w.out.chars, w.out.length);
}

static void write_source(text *out, const void *code)
{
    tni_kernel_write(out, code);
}

char *tni_kernel_source(const kernel_code *code)
{
    return tni_text_collect(write_source, code);
}
