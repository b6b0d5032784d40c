#include "tests/reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct allocation {
    struct allocation *next;
    _Alignas(max_align_t) char bytes[];
} allocation;

typedef struct float_format {
    int mantissa_bits, exponent_bits;
} float_format;

static const float_format formats[TN_DTYPE_COUNT] = {
    [TN_F16] = {10, 5}, [TN_BF16] = {7, 8}, [TN_F32] = {23, 8}, [TN_F64] = {52, 11}};

static allocation *allocations;
static uint64_t random_state = 1;

void *test_alloc(size_t bytes)
{
    allocation *a = calloc(1, sizeof *a + bytes);
    if (!a)
        abort();
    a->next = allocations;
    allocations = a;
    return a->bytes;
}

void test_free_all(void)
{
    while (allocations) {
        allocation *a = allocations;
        allocations = a->next;
        free(a);
    }
}

bool holds_floats(tn_dtype dtype)
{
    return dtype >= TN_F16;
}

static int bias_of(tn_dtype dtype)
{
    return (1 << formats[dtype].exponent_bits) / 2 - 1;
}

number highest_of(tn_dtype dtype)
{
    if (holds_floats(dtype))
        return ldexpl(2 - ldexpl(1, -formats[dtype].mantissa_bits), bias_of(dtype));
    int bits = dtype == TN_BOOL ? 1 : 8 * (int)tn_dtype_size(dtype) - (dtype <= TN_I64);
    return ldexpl(1, bits) - 1;
}

number lowest_of(tn_dtype dtype)
{
    if (holds_floats(dtype))
        return -highest_of(dtype);
    return dtype >= TN_I8 && dtype <= TN_I64 ? -highest_of(dtype) - 1 : 0;
}

number unit_in_last_place(tn_dtype dtype, number value)
{
    int64_t exponent = clamp64(ilogbl(value), 1 - bias_of(dtype), bias_of(dtype));
    return ldexpl(1, (int)exponent - formats[dtype].mantissa_bits);
}

number wrapped(tn_dtype dtype, int128 value)
{
    if (dtype == TN_BOOL)
        return value != 0;
    uint128 low = (uint128)value & (((uint128)1 << 8 * tn_dtype_size(dtype)) - 1);
    return (number)low > highest_of(dtype) ? (number)low + 2 * lowest_of(dtype) : (number)low;
}

number converted(tn_dtype dtype, number value)
{
    if (dtype == TN_BOOL)
        return value != 0;
    if (!holds_floats(dtype))
        return isnan(value) ? 0
                            : fminl(fmaxl(truncl(value), lowest_of(dtype)), highest_of(dtype)) + 0;
    number unit = unit_in_last_place(dtype, value);
    number nearest = rintl(value / unit) * unit;
    return fabsl(nearest) > highest_of(dtype) ? copysignl(INFINITY, value) : nearest;
}

static uint64_t float_bits(tn_dtype dtype, number value)
{
    float_format f = formats[dtype];
    uint64_t infinity = (((uint64_t)1 << f.exponent_bits) - 1) << f.mantissa_bits;
    uint64_t sign = (uint64_t)(signbit(value) != 0) << (f.mantissa_bits + f.exponent_bits);
    if (!isfinite(value))
        return sign | infinity | (uint64_t)(isnan(value) != 0) << (f.mantissa_bits - 1);
    number unit = unit_in_last_place(dtype, value);
    uint64_t below = (uint64_t)(ilogbl(unit) - ilogbl(unit_in_last_place(dtype, 0)));
    return sign | ((below << f.mantissa_bits) + (uint64_t)(fabsl(value) / unit));
}

void encode(tn_dtype dtype, number value, void *to)
{
    uint64_t bits = holds_floats(dtype) ? float_bits(dtype, value) : (uint64_t)(int128)value;
    memcpy(to, &bits, tn_dtype_size(dtype));
}

number decode(tn_dtype dtype, const void *from)
{
    uint64_t bits = 0;
    memcpy(&bits, from, tn_dtype_size(dtype));
    if (!holds_floats(dtype))
        return dtype == TN_BOOL ? (number)bits : wrapped(dtype, bits);
    float_format f = formats[dtype];
    uint64_t one = (uint64_t)1 << f.mantissa_bits;
    int exponent = (int)(bits >> f.mantissa_bits) & ((1 << f.exponent_bits) - 1);
    number magnitude = ldexpl(bits % one + (exponent ? one : 0),
                              (exponent ? exponent : 1) - bias_of(dtype) - f.mantissa_bits);
    if (exponent == (1 << f.exponent_bits) - 1)
        magnitude = bits % one ? NAN : INFINITY;
    return bits >> (f.mantissa_bits + f.exponent_bits) ? -magnitude : magnitude;
}

void seed_random(uint64_t seed)
{
    random_state = seed * 0x9e3779b97f4a7c15 + 1;
}

int64_t random_below(int64_t limit)
{
    random_state = random_state * 6364136223846793005 + 1442695040888963407;
    return (int64_t)(((uint128)random_state * (uint64_t)limit) >> 64);
}

array array_new(tn_dtype dtype, tn_dims shape)
{
    array a = {dtype, shape, 1, NULL};
    for (int i = 0; i < shape.count; i++)
        a.size *= shape.at[i];
    a.at = test_alloc((size_t)a.size * sizeof *a.at);
    return a;
}

array array_random(tn_dtype dtype, tn_dims shape, int low, int high)
{
    array a = array_new(dtype, shape);
    low = lowest_of(dtype) < 0 ? low : 0;
    high = dtype == TN_BOOL ? 1 : high;
    for (int64_t i = 0; i < a.size; i++)
        a.at[i] = (number)(low + random_below(high - low + 1));
    return a;
}

array array_of_edges(tn_dtype dtype)
{
    number top = highest_of(dtype);
    number tiny = holds_floats(dtype) ? unit_in_last_place(dtype, 0) : 5;
    const number wanted[] = {0,       -0.0L,    1,       -1,       2,        -2,   3,    7,
                             -7,      8,        31,      32,       63,       64,   100,  -100,
                             0.5,     -0.5,     1.5,     2.5,      -2.5,     0.1L, 0.9L, 2049,
                             4e4L,    -3e9,     1e19L,   tiny,     -tiny,    top,  -top, NAN,
                             top - 1, 16777217, top / 2, INFINITY, -INFINITY};
    array a = array_new(dtype, TN_DIMS(COUNT_OF(wanted)));
    for (int i = 0; i < COUNT_OF(wanted); i++)
        a.at[i] = converted(dtype, wanted[i]);
    return a;
}

array array_reshape(array a, tn_dims shape)
{
    a.shape = shape;
    return a;
}

/* Element (i, j, ...) is at start + i * strides[0] + j * strides[1] + ... */
typedef struct strided {
    tn_dims shape;
    int64_t start, strides[TN_MAX_RANK];
} strided;

static strided layout_of(tn_dims shape)
{
    strided s = {.shape = shape};
    for (int64_t i = shape.count - 1, stride = 1; i >= 0; stride *= shape.at[i--])
        s.strides[i] = stride;
    return s;
}

static int64_t locate(const strided *s, int64_t flat)
{
    int64_t at = s->start;
    for (int i = s->shape.count - 1; i >= 0; flat /= s->shape.at[i--])
        at += flat % s->shape.at[i] * s->strides[i];
    return at;
}

static array gathered(array a, strided s)
{
    array out = array_new(a.dtype, s.shape);
    for (int64_t i = 0; i < out.size; i++)
        out.at[i] = a.at[locate(&s, i)];
    return out;
}

static strided broadcast_layout(tn_dims from, tn_dims to)
{
    strided s = {.shape = to};
    for (int i = 0; i < from.count; i++)
        s.strides[to.count - from.count + i] = from.at[i] == 1 ? 0 : layout_of(from).strides[i];
    return s;
}

array array_broadcast(array a, tn_dims shape)
{
    return gathered(a, broadcast_layout(a.shape, shape));
}

array array_permute(array a, tn_dims axes)
{
    strided s = {.shape = a.shape};
    for (int i = 0; i < axes.count; i++) {
        s.shape.at[i] = a.shape.at[axes.at[i]];
        s.strides[i] = layout_of(a.shape).strides[axes.at[i]];
    }
    return gathered(a, s);
}

/* By trying each coordinate in turn. */
static strided slice_layout(tn_dims shape, const tn_range *ranges, int count)
{
    strided s = layout_of(shape);
    for (int i = 0; i < count; i++) {
        tn_range r = ranges[i];
        int64_t size = shape.at[i];
        int64_t start =
            r.start == TN_OPEN ? (r.step > 0 ? 0 : size) : r.start + (r.start < 0) * size;
        int64_t stop = r.stop == TN_OPEN ? (r.step > 0 ? size : -1) : r.stop + (r.stop < 0) * size;
        start = r.step > 0 ? max64(start, 0) : min64(start, size - 1);
        s.shape.at[i] = 0;
        for (int64_t k = start; k >= 0 && k < size && (r.step > 0 ? k < stop : k > stop);
             k += r.step)
            s.shape.at[i]++;
        s.start += start * s.strides[i];
        s.strides[i] *= r.step;
    }
    return s;
}

array array_slice(array a, const tn_range *ranges, int count)
{
    return gathered(a, slice_layout(a.shape, ranges, count));
}

array array_slice_assign(array a, const tn_range *ranges, int count, array value)
{
    strided region = slice_layout(a.shape, ranges, count);
    array out = gathered(a, layout_of(a.shape));
    value = array_broadcast(value, region.shape);
    for (int64_t i = 0; i < value.size; i++)
        out.at[locate(&region, i)] = value.at[i];
    return out;
}

array array_take(array a, array indices, int axis)
{
    tn_dims shape = TN_NO_DIMS;
    for (int i = 0; i < a.shape.count; i++)
        for (int k = 0; k < (i == axis ? indices.shape.count : 1); k++)
            shape.at[shape.count++] = i == axis ? indices.shape.at[k] : a.shape.at[i];
    array out = array_new(a.dtype, shape);
    int64_t inner = layout_of(a.shape).strides[axis];
    int64_t size = a.shape.at[axis];
    for (int64_t i = 0; i < out.size; i++) {
        int64_t index = ((int64_t)indices.at[i / inner % indices.size] + size) % size;
        out.at[i] = a.at[(i / inner / indices.size * size + index) * inner + i % inner];
    }
    return out;
}

array array_reduce(array a, unsigned axes, number (*combine)(number, number))
{
    tn_dims shape = a.shape;
    for (int i = 0; i < shape.count; i++)
        shape.at[i] = axes >> i & 1 ? 1 : shape.at[i];
    array out = array_new(a.dtype, shape);
    bool *started = test_alloc((size_t)out.size);
    strided into = broadcast_layout(shape, a.shape);
    for (int64_t i = 0; i < a.size; i++) {
        int64_t at = locate(&into, i);
        out.at[at] = started[at] ? combine(out.at[at], a.at[i]) : a.at[i];
        started[at] = true;
    }
    return out;
}

number add_numbers(number a, number b)
{
    return a + b;
}

number larger_number(number a, number b)
{
    return isnan(a) || isnan(b) ? NAN : a > b ? a : b;
}

number smaller_number(number a, number b)
{
    return isnan(a) || isnan(b) ? NAN : a < b ? a : b;
}

bool sorts_before(number a, number b)
{
    return !isnan(a) && (isnan(b) || a < b);
}

typedef struct entry {
    number value;
    int64_t place;
    bool descending;
} entry;

static int compare_entries(const void *first, const void *second)
{
    const entry *a = first;
    const entry *b = second;
    int order = sorts_before(b->value, a->value) - sorts_before(a->value, b->value);
    return order == 0      ? (a->place > b->place) - (a->place < b->place)
           : a->descending ? -order
                           : order;
}

const int64_t *stable_order(array a, bool descending)
{
    entry *entries = test_alloc((size_t)a.size * sizeof *entries);
    int64_t *places = test_alloc((size_t)a.size * sizeof *places);
    for (int64_t i = 0; i < a.size; i++)
        entries[i] = (entry){a.at[i], i, descending};
    qsort(entries, (size_t)a.size, sizeof *entries, compare_entries);
    for (int64_t i = 0; i < a.size; i++)
        places[i] = entries[i].place;
    return places;
}

array array_matmul(array a, array b)
{
    int rank = a.shape.count;
    tn_dims left = a.shape;
    tn_dims right = b.shape;
    for (int i = 0; i < rank - 2; i++)
        left.at[i] = right.at[i] = max64(left.at[i], right.at[i]);
    a = array_broadcast(a, left);
    b = array_broadcast(b, right);
    int64_t m = left.at[rank - 2];
    int64_t k = left.at[rank - 1];
    int64_t n = left.at[rank - 1] = right.at[rank - 1];
    array out = array_new(a.dtype, left);
    for (int64_t i = 0; i < out.size; i++)
        for (int64_t j = 0; j < k; j++)
            out.at[i] += a.at[i / n * k + j] * b.at[(i / n / m * k + j) * n + i % n];
    return out;
}
