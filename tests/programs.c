/* Random programs against the host's arrays. They use i64, which is exact in any order.
 * TENSORCL_TEST_PROGRAMS sets how many run, and TENSORCL_TEST_SEED the first. */
#include "tests/support.h"

enum { MAX_VALUES = 40, MAX_ELEMENTS = 20000, AREAS = 3 };

typedef struct pair {
    tn_tensor lazy;
    array host;
} pair;

typedef struct program {
    pair values[MAX_VALUES];
    int count;
} program;

static pair fresh(tn_dims shape, int low, int high)
{
    array a = array_random(TN_I64, shape, low, high);
    return (pair){upload(a), a};
}

static tn_dims random_shape(void)
{
    static const int64_t sizes[] = {1, 2, 3, 4, 5, 6, 8, 12, 16, 17, 32, 35};
    tn_dims shape = {.count = 1 + (int)random_below(3)};
    for (int i = 0; i < shape.count; i++)
        shape.at[i] = sizes[random_below(COUNT_OF(sizes))];
    return shape;
}

static bool broadcasts_to(tn_dims from, tn_dims to)
{
    bool fits = from.count <= to.count;
    for (int i = 1; fits && i <= from.count; i++)
        fits = from.at[from.count - i] == 1 || from.at[from.count - i] == to.at[to.count - i];
    return fits;
}

/* An earlier value that broadcasts to `shape`, or else a new one. */
static pair partner(const program *p, tn_dims shape)
{
    for (int attempt = 0; attempt < 6; attempt++) {
        pair other = p->values[p->count - 1 - random_below(min64(p->count, attempt + 3))];
        if (broadcasts_to(other.host.shape, shape))
            return other;
    }
    for (int i = 0; i < shape.count; i++)
        shape.at[i] = random_below(3) ? shape.at[i] : 1;
    return fresh(shape, -9, 9);
}

static pair combine(const program *p, pair x)
{
    pair y = partner(p, x.host.shape);
    int which = (int)random_below(4);
    array right = array_broadcast(y.host, x.host.shape);
    array out = array_new(TN_I64, x.host.shape);
    for (int64_t i = 0; i < out.size; i++) {
        int128 a = (int128)x.host.at[i];
        int128 b = (int128)right.at[i];
        out.at[i] = wrapped(TN_I64, (int128[]){a + b, a - b, a * b, a > b ? a ^ b : 3}[which]);
    }
    if (which == 3)
        return (pair){
            tn_where(tn_greater(x.lazy, y.lazy), tn_bitwise_xor(x.lazy, y.lazy), tn_int(3)), out};
    return (pair){(which == 0 ? tn_add : which == 1 ? tn_sub : tn_mul)(x.lazy, y.lazy), out};
}

static pair permute(const program *p, pair x)
{
    (void)p;
    tn_dims axes = x.host.shape;
    for (int i = 0; i < axes.count; i++) {
        int64_t other = random_below(i + 1);
        axes.at[i] = axes.at[other];
        axes.at[other] = i;
    }
    return (pair){tn_permute(x.lazy, axes), array_permute(x.host, axes)};
}

static pair reshape(const program *p, pair x)
{
    (void)p;
    tn_dims shape = {1 + (int)random_below(4), {1, 1, 1, 1}};
    for (int64_t left = x.host.size, factor = 2; left > 1; factor++)
        for (; left % factor == 0; left /= factor)
            shape.at[random_below(shape.count)] *= factor;
    return (pair){tn_reshape(x.lazy, shape), array_reshape(x.host, shape)};
}

static void random_ranges(tn_dims shape, tn_range *ranges)
{
    for (int i = 0; i < shape.count; i++) {
        int64_t low = random_below(shape.at[i] / 3 + 1);
        int64_t high = shape.at[i] - random_below(shape.at[i] / 3 + 1);
        tn_range choices[] = {
            WHOLE, WHOLE, {low, high, 1}, {low, high, 2}, {high - 1, TN_OPEN, -1}};
        ranges[i] = choices[random_below(COUNT_OF(choices))];
    }
}

static pair slice(const program *p, pair x)
{
    (void)p;
    tn_range ranges[TN_MAX_RANK];
    int rank = x.host.shape.count;
    random_ranges(x.host.shape, ranges);
    return (pair){tn_slice(x.lazy, ranges, rank), array_slice(x.host, ranges, rank)};
}

static pair assign(const program *p, pair x)
{
    tn_range ranges[TN_MAX_RANK];
    int rank = x.host.shape.count;
    random_ranges(x.host.shape, ranges);
    pair value = partner(p, array_slice(x.host, ranges, rank).shape);
    return (pair){tn_slice_assign(x.lazy, ranges, rank, value.lazy),
                  array_slice_assign(x.host, ranges, rank, value.host)};
}

static pair take(const program *p, pair x)
{
    (void)p;
    int axis = (int)random_below(x.host.shape.count);
    int size = (int)x.host.shape.at[axis];
    pair indices = fresh(TN_DIMS(1 + random_below(min64(20, MAX_ELEMENTS / (x.host.size / size)))),
                         -size, size - 1);
    return (pair){tn_take(x.lazy, indices.lazy, axis), array_take(x.host, indices.host, axis)};
}

static number wrapping_sum(number a, number b)
{
    return wrapped(TN_I64, (int128)a + (int128)b);
}

/* Half the time the result is broadcast back, which is what makes a kernel of several stages. */
static pair reduce(const program *p, pair x)
{
    (void)p;
    unsigned mask = 0;
    tn_dims axes = TN_NO_DIMS;
    for (int i = 0; i < x.host.shape.count; i++) {
        if (random_below(2)) {
            mask |= 1U << i;
            axes.at[axes.count++] = i;
        }
    }
    bool sums = random_below(2);
    pair out = {(sums ? tn_sum : tn_max)(x.lazy, axes, true),
                array_reduce(x.host, mask, sums ? wrapping_sum : larger_number)};
    if (random_below(2))
        return out;
    return (pair){tn_broadcast_to(out.lazy, x.host.shape), array_broadcast(out.host, x.host.shape)};
}

static void add_step(program *p)
{
    static pair (*const steps[])(const program *, pair) = {
        combine, combine, combine, combine, combine, reduce, reduce,
        reduce,  permute, reshape, slice,   assign,  take};
    pair x = p->values[p->count - 1 - random_below(min64(p->count, 3))];
    tn_scope_begin();
    pair next = steps[random_below(COUNT_OF(steps))](p, x);
    next.lazy = tn_scope_end(next.lazy);
    p->values[p->count++] = next;
}

static void drop(program *p, int which)
{
    tn_release(p->values[which].lazy);
    memmove(&p->values[which], &p->values[which + 1], (size_t)(--p->count - which) * sizeof(pair));
}

START_TEST(a_random_program)
{
    program p = {.count = 1};
    char name[32];
    snprintf(name, sizeof name, "seed %d", _i);
    seed_random((uint64_t)_i);
    tn_dims shape = random_shape();
    while (array_new(TN_I64, shape).size > MAX_ELEMENTS)
        shape = random_shape();
    p.values[0] = fresh(shape, -9, 9);
    tn_set_fusion(random_below(8) != 0);
    for (int64_t steps = 5 + random_below(25); steps > 0; steps--) {
        add_step(&p);
        if (random_below(15) == 0)
            expect_array(p.values[p.count - 1].lazy, p.values[p.count - 1].host, 0, name);
        if (p.count > 3 && random_below(3))
            drop(&p, (int)random_below(p.count - 2));
    }
    EVAL(p.values[p.count - 1].lazy, p.values[p.count - 2].lazy, p.values[p.count - 3].lazy);
    for (int i = p.count - 1; i >= max64(p.count - 5, 0); i--)
        expect_array(p.values[i].lazy, p.values[i].host, 0, name);
}
END_TEST

void add_program_tests(Suite *suite)
{
    static const char *const names[AREAS] = {"programs_a", "programs_b", "programs_c"};
    int first = (int)setting("TENSORCL_TEST_SEED", 0);
    int each = (int)ceil_div(setting("TENSORCL_TEST_PROGRAMS", 30), AREAS);
    for (int i = 0; i < AREAS; i++)
        tcase_add_loop_test(area(suite, names[i]), a_random_program, first + i * each,
                            first + (i + 1) * each);
}
