#include "jit/row_loop.h"

/* A float sum is moved aside this often, so that no addition meets a far larger total. */
enum { SUM_BLOCK_STEPS = 64 };

/* With 8 sums of f64, their arrays still fit the 256 KiB that a CPU's work-item can count on. */
enum { SWEEP_ITEMS = 96 };

static const char lane_digits[] = "0123456789abcdef";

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

/* The operand, with the identity in lanes and steps that lie past the row. */
static const char *masked_term(writer *w, int id)
{
    const kernel_code *code = w->code;
    const instruction *in = &code->at[id];
    const char *term = tni_name_of(w, in->operands[0]);
    bool has_tail = code->has_tail && code->lanes_along_row;
    if (!has_tail && !w->may_overrun)
        return term;
    LINE(w, in->dtype, "const $T term%d = tn_first_lanes_$S(%s, %s%s, %s);", id, term,
         w->may_overrun ? "overruns ? 0 : " : "",
         has_tail ? tni_name_of(w, code->live_lanes) : "$N", identity_of(w, in));
    return tni_phrase(w, in->dtype, "term%d", id);
}

/* Defines `moved` as `name` with its lanes moved up, and the identity in the lowest. */
static void write_moved_up(writer *w, const instruction *in, const char *moved, const char *name,
                           int distance)
{
    char swizzle[sizeof lane_digits] = "";
    for (int lane = 0; lane < w->code->width; lane++)
        swizzle[lane] = lane_digits[lane < distance ? 0 : lane - distance];
    LINE(w, in->dtype, "%s = tn_first_lanes_$S(%s, %d, %s.s%s);", moved, identity_of(w, in),
         distance, name, swizzle);
}

/* Leaves the total of the members before this one in `before`, and adds all to `carry`. */
static void write_team_scan(writer *w, const instruction *in, const char *carry)
{
    LINE(w, in->dtype, "local $S *shares = (local $S *)scratch + (thread - member);");
    LINE(w, in->dtype, "shares[member] = share.s0;");
    LINE(w, in->dtype, "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);");
    LINE(w, in->dtype, "share = %s;", identity_of(w, in));
    LINE(w, in->dtype, "#pragma unroll");
    LINE(w, in->dtype, "for (uint other = 0; other < %d; other++) {", w->code->team_size);
    LINE(w, in->dtype, "if (other == member) before = %s;", tni_combine(w, in, carry, "share"));
    LINE(w, in->dtype, "moved = ($T)(shares[other]);");
    LINE(w, in->dtype, "share = %s;", tni_combine(w, in, "share", "moved"));
    LINE(w, in->dtype, "}");
    LINE(w, in->dtype, "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);");
}

/* `carry` has the steps so far, `share` this one, and `within` this one up to each lane. */
static void write_scan(writer *w, int id)
{
    const kernel_code *code = w->code;
    const instruction *in = &code->at[id];
    const char *carry = tni_phrase(w, in->dtype, "carry%d", id);
    const char *term = masked_term(w, id);
    LINE(w, in->dtype, "$T v%d;", id);
    LINE(w, in->dtype, "{");
    LINE(w, in->dtype, "$T before = %s, within = %s, moved = %s;", carry, term, identity_of(w, in));
    for (int distance = 1; code->lanes_along_row && distance < code->width; distance *= 2) {
        write_moved_up(w, in, "moved", "within", distance);
        LINE(w, in->dtype, "within = %s;", tni_combine(w, in, "moved", "within"));
    }
    if (code->lanes_along_row)
        LINE(w, in->dtype, "$T share = ($T)(within.s%x);", code->width - 1);
    if (code->team_size > 1)
        write_team_scan(w, in, carry);
    LINE(w, in->dtype, "%s = %s;", carry,
         tni_combine(w, in, carry, code->lanes_along_row ? "share" : "within"));
    if (in->kind == IN_SCAN_BEFORE && code->lanes_along_row)
        write_moved_up(w, in, "moved", "within", 1);
    LINE(w, in->dtype, "v%d = %s;", id,
         tni_combine(w, in, "before", in->kind == IN_SCAN ? "within" : "moved"));
    LINE(w, in->dtype, "}");
}

static void write_accumulation(writer *w, int id)
{
    const instruction *in = &w->code->at[id];
    const char *term = masked_term(w, id);
    /* In this order, a max's test for NaN does not have to wait for the step before. */
    LINE(w, in->dtype, "v%d = %s;", id, tni_combine(w, in, term, tni_name_of(w, id)));
}

static void write_end_of_block(writer *w, int loop)
{
    int depth = w->depth;
    for (int id = 0; id < w->code->count; id++) {
        const instruction *in = &w->code->at[id];
        if (in->kind != IN_REDUCE || !in_loop(in, loop) || !sums_in_blocks(w->code, in))
            continue;
        if (w->depth == depth)
            LINE(w, TN_U32, "if (turn %% %d == %d) {", SUM_BLOCK_STEPS, SUM_BLOCK_STEPS - 1);
        LINE(w, in->dtype, "total%d%s += v%d, v%d = ($T)(0);", id, w->code->sweeps ? "[slot]" : "",
             id, id);
    }
    if (w->depth > depth)
        tni_line(w, "}");
}

static bool loop_has(const kernel_code *code, int loop, instruction_kind kind)
{
    for (int id = 0; id < code->count; id++)
        if (code->at[id].kind == kind && in_loop(&code->at[id], loop))
            return true;
    return false;
}

/* Two kinds of loop repeat their last step rather than branch: an unrolled one that only reads, so
 * that all its loads can be in flight together, and one whose barriers the whole group must reach.
 */
static void open_loop(writer *w, int loop)
{
    const kernel_code *code = w->code;
    const char *end = tni_name_of(w, code->end_step);
    const char *first = tni_phrase(w, TN_U32, "%s%s", tni_name_of(w, code->first_step),
                                   code->team_size > 1 ? " + member" : "");
    const char *active = code->team_size > 1 ? "active && " : "";
    bool has_barriers = code->team_size > 1 &&
                        (loop_has(code, loop, IN_SCAN) || loop_has(code, loop, IN_SCAN_BEFORE));
    if (code->gpu_schedule && !has_barriers)
        LINE(w, TN_U32, "#pragma unroll%s", is_unrolled(code) ? "" : " 4");
    if (has_barriers) {
        LINE(w, TN_U32, "for ($I turn = 0; turn * %d < %s; turn++) {", code->team_size,
             tni_name_of(w, code->steps_per_part));
    } else if (is_unrolled(code)) {
        LINE(w, TN_U32, "for (uint turn = 0; turn < %d; turn++) {", code->kept_steps);
    } else {
        LINE(w, TN_U32, "for ($I step = %s, turn = 0; %sstep < %s; step += %d, turn++) {", first,
             active, end, code->team_size);
        return;
    }
    LINE(w, TN_U32, "const $I next = %s + turn * %d, step = min(next, %s - 1);", first,
         code->team_size, end);
    LINE(w, TN_U32, "const bool overruns = !(%snext < %s);", active, end);
    w->may_overrun = has_barriers || !loop_has(code, loop, IN_STORE);
    if (!w->may_overrun)
        LINE(w, TN_U32, "if (overruns) continue;");
}

static void write_loop_body(writer *w, int loop)
{
    w->loop = loop;
    for (int id = 0; id < w->code->count; id++) {
        const instruction *in = &w->code->at[id];
        if (!in_loop(in, loop)) {
            if (in->kept && in->loops < 1U << loop)
                LINE(w, in->dtype, "const $T v%d = kept%d[turn];", id, id);
        } else if (in->kind == IN_REDUCE) {
            write_accumulation(w, id);
        } else if (is_scan(in->kind)) {
            write_scan(w, id);
        } else {
            tni_write_statement(w, id);
            if (in->kept)
                LINE(w, in->dtype, "kept%d[turn] = v%d;", id, id);
        }
    }
}

static void write_lane_reduction(writer *w, int id)
{
    const instruction *in = &w->code->at[id];
    const char *name = tni_name_of(w, id);
    for (int distance = w->code->width / 2; distance > 0; distance /= 2) {
        char swizzle[sizeof lane_digits] = "";
        for (int lane = 0; lane < w->code->width; lane++)
            swizzle[lane] = lane_digits[lane ^ distance];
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
    /* PoCL 7.1 would repeat a plain read after the barrier, when the place has been reused. */
    LINE(w, in->dtype, "v%d = ($T)(*(volatile local %s *)(shared%d - member * %d));", id,
         shared_type, id, member_stride(code));
    LINE(w, in->dtype, "barrier(CLK_LOCAL_MEM_FENCE);");
}

void tni_write_row_loop(writer *w, int loop)
{
    const kernel_code *code = w->code;
    for (int id = 0; id < code->count; id++) {
        const instruction *in = &code->at[id];
        if (in->kept && in_loop(in, loop))
            LINE(w, in->dtype, "$T kept%d[%d];", id, code->kept_steps);
        if (is_scan(in->kind) && in_loop(in, loop))
            LINE(w, in->dtype, "$T carry%d = %s;", id, identity_of(w, in));
        if (in->kind == IN_REDUCE && in_loop(in, loop))
            LINE(w, in->dtype, "$T v%d = %s;", id, identity_of(w, in));
        if (in->kind == IN_REDUCE && in_loop(in, loop) && sums_in_blocks(code, in))
            LINE(w, in->dtype, "$T total%d = ($T)(0);", id);
    }
    open_loop(w, loop);
    write_loop_body(w, loop);
    write_end_of_block(w, loop);
    tni_line(w, "}");
    w->may_overrun = false;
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

/* Opens the loop over a block's items, with all that is known of each before loop `loop`. */
static void open_block(writer *w, int loop)
{
    const kernel_code *code = w->code;
    LINE(w, TN_U32, "for ($I item = block, slot = 0; item < block_end; item++, slot++) {");
    for (int id = 0; id < code->count; id++) {
        const instruction *in = &code->at[id];
        if (in->per_step || in->stage > loop || (in->kind == IN_STORE && loop < code->loop_count))
            continue;
        if (in->kind == IN_REDUCE)
            LINE(w, in->dtype, "const $T v%d = held%d[slot]%s;", id, id,
                 sums_in_blocks(code, in) ? tni_phrase(w, TN_U32, " + total%d[slot]", id) : "");
        tni_write_statement(w, id);
    }
}

static void write_sweep(writer *w, int loop)
{
    const kernel_code *code = w->code;
    LINE(w, TN_U32, "for ($I turn = 0; turn < %s; turn++) {", tni_name_of(w, code->steps_per_part));
    open_block(w, loop);
    LINE(w, TN_U32, "const $I step = %s + turn;", tni_name_of(w, code->first_step));
    LINE(w, TN_U32, "if (step >= %s) continue;", tni_name_of(w, code->end_step));
    for (int id = 0; id < code->count; id++)
        if (accumulates(code->at[id].kind) && in_loop(&code->at[id], loop))
            LINE(w, code->at[id].dtype, "$T %s%d = held%d[slot];",
                 is_scan(code->at[id].kind) ? "carry" : "v", id, id);
    write_loop_body(w, loop);
    write_end_of_block(w, loop);
    for (int id = 0; id < code->count; id++)
        if (accumulates(code->at[id].kind) && in_loop(&code->at[id], loop))
            LINE(w, TN_U32, "held%d[slot] = %s%d;", id, is_scan(code->at[id].kind) ? "carry" : "v",
                 id);
    tni_line(w, "}");
    tni_line(w, "}");
}

void tni_write_sweeps(writer *w)
{
    const kernel_code *code = w->code;
    LINE(w, TN_U32, "for ($I block = first; block < end; block += %d) {", SWEEP_ITEMS);
    LINE(w, TN_U32, "const $I block_end = min(block + %d, end);", SWEEP_ITEMS);
    for (int id = 0; id < code->count; id++) {
        const instruction *in = &code->at[id];
        if (!accumulates(in->kind))
            continue;
        bool totals = in->kind == IN_REDUCE && sums_in_blocks(code, in);
        LINE(w, in->dtype, "$T held%d[%d], total%d[%d];", id, SWEEP_ITEMS, id,
             totals ? SWEEP_ITEMS : 1);
        LINE(w, in->dtype,
             "for (uint slot = 0; slot < %d; slot++) held%d[slot] = total%d[%s] = %s;", SWEEP_ITEMS,
             id, id, totals ? "slot" : "0", identity_of(w, in));
    }
    for (int loop = 0; loop < code->loop_count; loop++)
        write_sweep(w, loop);
    open_block(w, code->loop_count);
}
