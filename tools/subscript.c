/* What stands between square brackets. */
#include "tools/parser.h"

enum { MAX_ITEMS = 2 * TN_MAX_RANK + 1 };

static int64_t parse_bound(parser *p, int64_t absent)
{
    if (peek(p, ":") || peek(p, ",") || peek(p, "]"))
        return absent;
    value v = parse_expression(p);
    return v.kind == VALUE_NONE ? absent : as_integer(p, v);
}

static tn_subscript parse_item(parser *p)
{
    tn_subscript item = {TN_SUBSCRIPT_RANGE, {TN_OPEN, TN_OPEN, 1}, TN_NONE};
    if (accept(p, "..."))
        return (tn_subscript){.kind = TN_SUBSCRIPT_REST};
    value first = peek(p, ":") ? (value){.kind = VALUE_NONE} : parse_expression(p);
    bool is_tensor = first.kind == VALUE_TENSOR &&
                     (tn_device_of(first.tensors[0]) || tn_dtype_of(first.tensors[0]) == TN_BOOL);
    if (is_tensor && !peek(p, ":"))
        return (tn_subscript){TN_SUBSCRIPT_TENSOR, .tensor = first.tensors[0]};
    if (first.kind != VALUE_NONE)
        item.range.start = as_integer(p, first);
    if (!accept(p, ":")) {
        item.kind = first.kind == VALUE_NONE ? TN_SUBSCRIPT_NEW_AXIS : TN_SUBSCRIPT_INTEGER;
        return item;
    }
    item.range.stop = parse_bound(p, TN_OPEN);
    item.range.step = accept(p, ":") ? parse_bound(p, 1) : 1;
    return item;
}

static int parse_items(parser *p, tn_subscript *items)
{
    int count = 0;
    do {
        if (count == MAX_ITEMS)
            fail_at(p, p->at, "there are too many indices");
        items[count++] = parse_item(p);
    } while (accept(p, ",") && !peek(p, "]"));
    expect(p, "]");
    return count;
}

value parse_ranges(parser *p)
{
    tn_subscript items[MAX_ITEMS];
    value v = {VALUE_RANGES, next_token(p), 0, .ranges = {{0}}};
    for (int count = parse_items(p, items); v.count < count; v.count++) {
        if (v.count == TN_MAX_RANK || items[v.count].kind != TN_SUBSCRIPT_RANGE)
            fail_at(p, v.at, "s_ takes up to %d slices; write i:i+1 for one index", TN_MAX_RANK);
        v.ranges[v.count] = items[v.count].range;
    }
    return v;
}

value parse_subscript(parser *p, value target)
{
    tn_subscript items[MAX_ITEMS];
    const char *start = next_token(p);
    int count = parse_items(p, items);
    if (target.kind != VALUE_LIST)
        return tensor_value(p, start, tn_index(as_tensor(p, target), items, count));
    int64_t index = items[0].range.start;
    if (count > 1 || items[0].kind != TN_SUBSCRIPT_INTEGER || index < -target.count ||
        index >= target.count)
        fail_at(p, start, "expected an index into a list of %d", target.count);
    return tensor_value(p, target.at, target.tensors[index < 0 ? index + target.count : index]);
}
