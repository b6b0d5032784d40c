/* Any operation, on any handle that has ever been returned, with scopes and releases between. */
#include "base/numbers.h"
#include "tests/fuzz/targets.h"

#include <stdlib.h>

enum { HANDLES = 16, MAX_SCOPES = 8 };

typedef struct player {
    const uint8_t *data;
    size_t size;
    tn_tensor handles[HANDLES];
    tn_tensor kept; /* the one handle that no scope owns */
    int scopes;
} player;

static int next(player *p, int limit)
{
    return p->size > 0 ? (p->size--, *p->data++ % limit) : 0;
}

static int64_t next_integer(player *p)
{
    static const int64_t rare[] = {16,        17,        64,        300,      70000,
                                   1LL << 31, 1LL << 56, INT64_MAX, INT64_MIN};
    int choice = next(p, 12 + COUNT_OF(rare));
    return choice < 12 ? choice - 2 : rare[choice - 12];
}

static tn_tensor *next_slot(player *p)
{
    return &p->handles[next(p, HANDLES)];
}

static void fill_in(player *p, tn_argument *a, int64_t *integers, tn_range *ranges)
{
    bool is_list = a->kind == TN_ARGUMENT_INTEGERS || a->kind == TN_ARGUMENT_RANGES ||
                   a->kind == TN_ARGUMENT_DIMS;
    if (a->kind == TN_ARGUMENT_TENSOR || a->kind == TN_ARGUMENT_TENSORS) {
        a->tensors = next_slot(p);
        a->tensor = *a->tensors;
    }
    if (is_list || a->kind == TN_ARGUMENT_TENSORS)
        a->dims.count = a->count = (int)min64(
            next(p, 10) - 1, a->tensors ? p->handles + HANDLES - a->tensors : TN_MAX_RANK);
    for (int i = 0; is_list && i < a->count; i++) {
        integers[i] = a->dims.at[i] = next_integer(p);
        if (a->kind == TN_ARGUMENT_RANGES)
            ranges[i] = (tn_range){integers[i], next_integer(p), next_integer(p)};
    }
    a->integer = is_list || a->tensors ? 0 : next_integer(p);
    a->real = (double)a->integer;
    a->dtype = (tn_dtype)((uint64_t)a->integer + 2);
    a->mode = (tn_mode)a->integer;
    a->integers = integers;
    a->ranges = ranges;
}

static void apply(player *p)
{
    const tn_operation *o = tn_operation_get(next(p, 256));
    tn_argument arguments[TN_MAX_PARAMETERS];
    int64_t integers[TN_MAX_RANK];
    tn_range ranges[TN_MAX_RANK];
    tn_generator generator = {0};
    for (int i = 0; o && i < o->parameter_count; i++) {
        arguments[i] = (tn_argument){o->parameters[i].kind, .device = tn_device_default(),
                                     .generator = &generator};
        fill_in(p, &arguments[i], integers, ranges);
    }
    tn_tensor out[2];
    tn_apply_list(o, arguments, o ? o->parameter_count : 0, out, 2);
    *next_slot(p) = out[0];
}

static void play(player *p);

static tn_tensor play_a_while(const tn_tensor *parameters, int count, void *context)
{
    player *p = context;
    *next_slot(p) = parameters[count - 1];
    for (int i = next(p, 8); i > 0; i--)
        play(p);
    return tn_sum(*next_slot(p), TN_ALL_AXES, false);
}

static void play(player *p)
{
    char data[64];
    int action = next(p, 16);
    tn_tensor *slot = action < 10 ? next_slot(p) : NULL;
    if (action == 0)
        tn_release(*slot);
    else if (action == 1)
        slot->id ^= (uint64_t)1 << next(p, 64);
    else if (action == 2 && p->scopes < MAX_SCOPES)
        p->scopes++, tn_scope_begin();
    else if (action == 3 && p->scopes > 0)
        p->scopes--, *slot = tn_scope_end(*slot);
    else if (action == 4)
        tn_assign(&p->kept, *slot), *next_slot(p) = p->kept;
    else if (action == 5)
        tn_eval(slot, (int)min64(next(p, 4), p->handles + HANDLES - slot));
    else if (action == 6)
        tn_into_data_prefix(*slot, data, (size_t)next(p, sizeof data));
    else if (action == 7)
        *slot = tn_int(next_integer(p));
    else if (action == 8)
        tn_set_fusion(next(p, 2));
    else if (action == 9)
        tn_value_and_grad(play_a_while, slot, 1, p, next_slot(p));
    else
        apply(p);
}

void fuzz_calls(const uint8_t *data, size_t size)
{
    player p = {data, size, .kept = TN_NONE};
    tn_set_fusion(true);
    tn_scope_begin();
    for (int i = 0; i < HANDLES; i++) {
        tn_dims shape = {i % 4, {i < 8 ? 3 : 20, 20, 20}};
        p.handles[i] =
            tn_iota(tn_device_default(), (tn_dtype[]){TN_F32, TN_I32, TN_F16}[i % 3], shape);
    }
    while (p.size > 0)
        play(&p);
    for (; p.scopes >= 0; p.scopes--)
        tn_scope_end(TN_NONE);
    tn_release(p.kept);
    if (tn_device_stats(tn_device_default()).bytes_in_use != 0)
        abort();
}
