/* What stands between square brackets. */
#include "tools/parser.h"

#include <inttypes.h>

enum { MAX_ITEMS = 2 * TN_MAX_RANK + 1 };

typedef enum item_kind {
    ITEM_RANGE,
    ITEM_INTEGER,
    ITEM_TENSOR,
    ITEM_NEW_AXIS,
    ITEM_REST
} item_kind;

typedef struct item {
    item_kind kind;
    const char *at;
    tn_range range; /* an integer is its start */
    tn_tensor indices;
} item;

typedef struct subscript {
    item items[MAX_ITEMS];
    int count, of_kind[ITEM_REST + 1];
} subscript;

static int64_t parse_bound(parser *p, int64_t absent)
{
    if (peek(p, ":") || peek(p, ",") || peek(p, "]"))
        return absent;
    value v = parse_expression(p);
    return v.kind == VALUE_NONE ? absent : as_integer(p, v);
}

static item parse_item(parser *p)
{
    item it = {ITEM_RANGE, next_token(p), {TN_OPEN, TN_OPEN, 1}, TN_NONE};
    if (accept(p, "...")) {
        it.kind = ITEM_REST;
        return it;
    }
    value first = peek(p, ":") ? (value){.kind = VALUE_NONE} : parse_expression(p);
    if (first.kind == VALUE_TENSOR && tn_device_of(first.tensors[0]) && !peek(p, ":"))
        return (item){ITEM_TENSOR, it.at, it.range, first.tensors[0]};
    if (first.kind != VALUE_NONE)
        it.range.start = as_integer(p, first);
    if (!accept(p, ":")) {
        it.kind = first.kind == VALUE_NONE ? ITEM_NEW_AXIS : ITEM_INTEGER;
        return it;
    }
    it.range.stop = parse_bound(p, TN_OPEN);
    it.range.step = accept(p, ":") ? parse_bound(p, 1) : 1;
    return it;
}

static subscript parse_items(parser *p)
{
    subscript s = {.count = 0};
    do {
        if (s.count == MAX_ITEMS)
            fail_at(p, p->at, "there are too many indices");
        s.items[s.count] = parse_item(p);
        s.of_kind[s.items[s.count++].kind]++;
    } while (accept(p, ",") && !peek(p, "]"));
    expect(p, "]");
    return s;
}

value parse_ranges(parser *p)
{
    subscript s = parse_items(p);
    value v = {VALUE_RANGES, s.items[0].at, s.count, .ranges = {{0}}};
    if (s.count > TN_MAX_RANK || s.of_kind[ITEM_RANGE] < s.count)
        fail_at(p, v.at, "s_ takes up to %d slices; write i:i+1 for one index", TN_MAX_RANK);
    for (int i = 0; i < s.count; i++)
        v.ranges[i] = s.items[i].range;
    return v;
}

static int64_t checked_index(parser *p, const item *it, int64_t size)
{
    int64_t index = it->range.start;
    if (index < -size || index >= size)
        fail_at(p, it->at, "index %" PRId64 " is out of range for a size of %" PRId64, index, size);
    return index < 0 ? index + size : index;
}

static tn_tensor narrowed(tn_tensor x, int axis, tn_range range)
{
    tn_range ranges[TN_MAX_RANK];
    for (int i = 0; i <= axis; i++)
        ranges[i] = i < axis ? (tn_range){TN_OPEN, TN_OPEN, 1} : range;
    return tn_slice(x, ranges, axis + 1);
}

/* Adds an axis of size 1 if `change` is 1, and removes one if it is -1. */
static tn_tensor with_rank_changed(tn_tensor x, int axis, int change)
{
    tn_dims before = tn_shape(x);
    tn_dims after = {.count = before.count + change};
    for (int i = 0; i < after.count && i < TN_MAX_RANK; i++)
        after.at[i] = i < axis ? before.at[i] : i == axis && change > 0 ? 1 : before.at[i - change];
    return tn_reshape(x, after);
}

static tn_tensor apply_item(parser *p, tn_tensor x, int axis, const item *it)
{
    if (it->kind == ITEM_INTEGER) {
        int64_t index = checked_index(p, it, tn_shape(x).at[axis]);
        return with_rank_changed(narrowed(x, axis, (tn_range){index, index + 1, 1}), axis, -1);
    }
    return it->kind == ITEM_RANGE      ? narrowed(x, axis, it->range)
           : it->kind == ITEM_TENSOR   ? tn_take(x, it->indices, axis)
           : it->kind == ITEM_NEW_AXIS ? with_rank_changed(x, axis, 1)
                                       : x;
}

value parse_subscript(parser *p, value target)
{
    subscript s = parse_items(p);
    const item *first = &s.items[0];
    if (target.kind == VALUE_LIST && s.count == 1 && first->kind == ITEM_INTEGER)
        return tensor_value(p, target.at, target.tensors[checked_index(p, first, target.count)]);
    tn_tensor x = as_tensor(p, target);
    int rest = tn_shape(x).count - (s.count - s.of_kind[ITEM_NEW_AXIS] - s.of_kind[ITEM_REST]);
    if (rest < 0 || s.of_kind[ITEM_REST] > 1)
        fail_at(p, first->at, "there are too many indices for a rank of %d", tn_shape(x).count);
    /* NumPy pairs these up and moves their axes, which is not what one take after another does. */
    if (s.of_kind[ITEM_TENSOR] > 0 && s.of_kind[ITEM_TENSOR] + s.of_kind[ITEM_INTEGER] > 1)
        fail_at(p, first->at, "a tensor of indices can be combined only with slices");
    for (int i = 0, axis = 0; i < s.count; i++) {
        const item *it = &s.items[i];
        x = as_tensor(p, tensor_value(p, it->at, apply_item(p, x, axis, it)));
        axis += it->kind == ITEM_REST     ? rest
                : it->kind == ITEM_TENSOR ? tn_shape(it->indices).count
                                          : it->kind != ITEM_INTEGER;
    }
    return tensor_value(p, target.at, x);
}
