/* A row is walked once for each stage of reductions, and once more if a store needs the last. */
#include "jit/emit.h"

enum {
    GPU_KEPT_BYTES = 512,        /* registers of one work-item */
    CPU_KEPT_BYTES = 192 * 1024, /* stack of one work-item */
    CPU_KEPT_STEPS = 1024,
    WORTH_KEEPING = 8 /* on a CPU, which finds a row that it has just read in its cache */
};

static int loop_of(const kernel_code *code, const instruction *in)
{
    if (in->kind == IN_REDUCE)
        return in->stage - 1;
    return in->kind == IN_STORE && in->per_step ? code->loop_count - 1 : NONE;
}

static bool can_keep(const kernel_code *code, const instruction *in, const int *costs, int id)
{
    return code->kept_steps > 0 && in->kind >= IN_LOAD && in->loops != 0 &&
           (code->gpu_schedule || costs[id] >= WORTH_KEEPING);
}

/* Returns the bytes in one step of the values that it found worth keeping. */
static int mark_loop(kernel_code *code, int loop, const int *costs, bool *needed)
{
    int kept_bytes = 0;
    for (int id = 0; id < code->count; id++)
        needed[id] = loop_of(code, &code->at[id]) == loop;
    needed[code->live_lanes] = true;
    for (int id = code->count - 1; id >= 0; id--) {
        instruction *in = &code->at[id];
        if (!needed[id] || (!in->per_step && loop_of(code, in) != loop) || in->kept)
            continue;
        if (can_keep(code, in, costs, id)) {
            in->kept = true;
            kept_bytes += code->width * tni_dtypes[tni_dtypes[in->dtype].computed_as].size;
            continue;
        }
        in->loops |= (uint16_t)(1U << loop);
        for (int i = 0; i < MAX_INPUTS && in->operands[i] != NONE; i++)
            needed[in->operands[i]] = true;
    }
    return kept_bytes;
}

static int64_t mark_loops(kernel_code *code, const int *costs, arena *scratch)
{
    bool *needed = NEW(scratch, bool, code->count);
    for (int id = 0; id < code->count; id++) {
        code->at[id].loops = 0;
        code->at[id].kept = false;
    }
    int64_t kept_bytes = 0;
    for (int loop = 0; loop < code->loop_count; loop++)
        kept_bytes += mark_loop(code, loop, costs, needed);
    return kept_bytes * code->kept_steps;
}

static int *costs_per_step(const kernel_code *code, arena *scratch)
{
    int *costs = NEW(scratch, int, code->count);
    for (int id = 0; id < code->count; id++) {
        const instruction *in = &code->at[id];
        int cost = in->kind == IN_PRIMITIVE ? tni_primitives[in->primitive].cost : 0;
        cost += in->kind == IN_LOAD &&
                        (in->access == ACCESS_SCATTERED || in->access == ACCESS_LOOKED_UP)
                    ? WORTH_KEEPING
                    : 0;
        for (int i = 0; i < MAX_INPUTS && in->operands[i] != NONE; i++)
            cost += costs[in->operands[i]];
        costs[id] = in->per_step ? (int)min64(cost, WORTH_KEEPING) : 0;
    }
    return costs;
}

/* The array's length is part of the code, so it comes in few sizes. */
static int kept_step_class(const kernel_code *code, int64_t steps)
{
    if (!code->gpu_schedule)
        return steps <= CPU_KEPT_STEPS && !code->sweeps ? CPU_KEPT_STEPS : 0;
    int64_t power = ceil_power_of_two(steps);
    return steps > 16 ? 0 : (int)(steps <= power * 3 / 4 ? power * 3 / 4 : power);
}

void tni_assign_stages(kernel_code *code, int64_t steps_per_member, arena *scratch)
{
    for (int id = 0; id < code->count; id++) {
        const instruction *in = &code->at[id];
        if (in->kind == IN_REDUCE || (in->kind == IN_STORE && in->per_step))
            code->loop_count = (int32_t)max64(code->loop_count, in->stage + (in->kind == IN_STORE));
    }
    const int *costs = costs_per_step(code, scratch);
    code->kept_steps = kept_step_class(code, steps_per_member);
    int64_t kept_bytes = mark_loops(code, costs, scratch);
    if (kept_bytes == 0 || kept_bytes > (code->gpu_schedule ? GPU_KEPT_BYTES : CPU_KEPT_BYTES)) {
        code->kept_steps = 0;
        mark_loops(code, costs, scratch);
    }
}
