/* Every operation that works along an axis, against what it should do to each line on that axis. */
#include "tests/trial.h"

typedef struct line {
    const number *v;
    int64_t n;
    int64_t number; /* among the lines */
    tn_dtype dtype;
    const int64_t *up, *down; /* the stable orders */
} line;

static number times(number a, number b)
{
    return a * b;
}

static number last_of(number a, number b)
{
    return (void)a, b;
}

static number fold(number (*combine)(number, number), number start, const number *v, int64_t from,
                   int64_t to)
{
    for (int64_t i = from; i < to; i++)
        start = combine(start, v[i]);
    return start;
}

static number bottom(tn_dtype dtype)
{
    return holds_floats(dtype) ? -INFINITY : lowest_of(dtype);
}

static number top(tn_dtype dtype)
{
    return holds_floats(dtype) ? INFINITY : highest_of(dtype);
}

static number nonzeros(line l)
{
    number count = 0;
    for (int64_t i = 0; i < l.n; i++)
        count += l.v[i] != 0;
    return count;
}

static number variance(line l, number correction)
{
    number mean = fold(add_numbers, 0, l.v, 0, l.n) / (number)l.n;
    number squares = 0;
    for (int64_t i = 0; i < l.n; i++)
        squares += (l.v[i] - mean) * (l.v[i] - mean);
    return (number)l.n > correction ? squares / ((number)l.n - correction) : NAN;
}

static number log_sum_exp(line l)
{
    number sum = 0;
    for (int64_t i = 0; i < l.n; i++)
        sum += expl(l.v[i]);
    return logl(sum);
}

static number largest_magnitude(line l)
{
    number largest = 0;
    for (int64_t i = 0; i < l.n; i++)
        largest = fmaxl(largest, fabsl(l.v[i]));
    return largest;
}

static number exact_mean(line l)
{
    int128 sum = 0;
    for (int64_t i = 0; i < l.n; i++)
        sum += (int128)l.v[i];
    int128 mean = l.n ? sum / l.n : 0;
    return (number)mean;
}

static int64_t first_least(line l)
{
    return isnan(l.v[l.down[0]]) ? l.down[0] : l.up[0];
}

/* Index j of a line: some repeat, and every other one counts from the end. */
static int64_t index_in(int64_t n, int64_t line_number, int64_t j)
{
    return (j * j + 3 * line_number) % n - j % 2 * n;
}

static number value_in(int64_t n, int64_t line_number, int64_t j)
{
    return (void)n, (line_number + j) % 3 == 0 || j > 12 ? 1 : (number)(j % 3);
}

static number indexed(line l, int64_t line_number, int64_t j)
{
    return l.v[(index_in(l.n, line_number, j) + l.n) % l.n];
}

static int64_t index_count(int64_t n)
{
    return n == 0 ? 0 : n / 2 + 3;
}

static number scattered(line l, int64_t index_line, number (*combine)(number, number), int64_t i)
{
    number result = l.v[i];
    for (int64_t j = 0; j < index_count(l.n); j++)
        if ((index_in(l.n, index_line, j) + l.n) % l.n == i)
            result = combine(result, converted(l.dtype, value_in(l.n, l.number, j)));
    return result;
}

static number padded(line l, int64_t low, int64_t stride, int64_t i)
{
    i -= low;
    return i >= 0 && i % stride == 0 && i / stride < l.n ? l.v[i / stride] : 1;
}

static number repeated_by_place(line l, int64_t i)
{
    return l.v[i / 3 * 3 + (i % 3 == 0 ? 1 : 2)];
}

static int64_t inner_size(tn_dims shape, int axis)
{
    return axis == 0 ? shape.at[1] * shape.at[2] : axis == 1 ? shape.at[2] : 1;
}

/* Indices or values for each line of a trial. */
static tn_tensor per_line(const trial *t, bool indices)
{
    tn_dims shape = t->x.shape;
    int64_t n = shape.at[t->axis];
    int64_t m = shape.at[t->axis] = index_count(n);
    int64_t inner = inner_size(shape, t->axis);
    array a = array_new(indices ? TN_I16 : t->x.dtype, shape);
    for (int64_t i = 0; n > 0 && m > 0 && i < a.size; i++) {
        int64_t number = i / inner / m * inner + i % inner;
        a.at[i] = converted(a.dtype, indices ? index_in(n, number, i / inner % m)
                                             : value_in(n, number, i / inner % m));
    }
    return upload(a);
}

static tn_tensor index_vector(int64_t n)
{
    array a = array_new(TN_I64, TN_DIMS(index_count(n)));
    for (int64_t j = 0; j < a.size; j++)
        a.at[j] = (number)index_in(n, 0, j);
    return upload(a);
}

static tn_dims only_on(int axis, int64_t amount)
{
    tn_dims amounts = TN_DIMS(0, 0, 0);
    amounts.at[axis] = amount;
    return amounts;
}

static tn_tensor tiled_twice(tn_tensor x, int axis)
{
    return tn_tile(x, TN_DIMS(1 + (axis == 0), 1 + (axis == 1), 1 + (axis == 2)));
}

static tn_tensor last_chunk(tn_tensor x, int axis)
{
    tn_tensor pieces[4];
    int64_t count = tn_chunk(x, 4, axis, pieces, 4);
    return pieces[max64(count - 1, 0)];
}

static int64_t last_chunk_length(int64_t n)
{
    return n == 0 ? 0 : (n - 1) % ceil_div(n, 4) + 1;
}

static tn_tensor second_piece(tn_tensor x, int axis, int64_t n)
{
    tn_tensor pieces[3];
    tn_split(x, (int64_t[]){n / 4, n / 2, n - n / 4 - n / 2}, 3, axis, pieces, 3);
    return pieces[1];
}

static tn_tensor joined(tn_tensor x, int axis, int64_t n, int count)
{
    tn_tensor half = tn_narrow(x, axis, 0, n / 2);
    return tn_concat((tn_tensor[]){x, half, x, x, x}, count, axis);
}

#define SAME t
#define REAL (holds_floats(t) ? t : TN_F32)
#define WIDE (holds_floats(t) ? t : t >= TN_U8 ? TN_U64 : TN_I64)
#define KEPT TN_DIMS(axis), true
#define SUM(from, to) fold(add_numbers, 0, v, from, to)
#define PROD(from, to) fold(times, 1, v, from, to)
#define MOST(from, to) fold(larger_number, bottom(l.dtype), v, from, to)
#define LEAST(from, to) fold(smaller_number, top(l.dtype), v, from, to)
#define K min64(n, 3)
#define SCATTER(X, name, mode, combine) \
    X(scatter_##name, "fiub", SMALL, SAME, ZEROS, \
      tn_scatter(x, per_line(trial, true), per_line(trial, false), axis, mode), n, \
      scattered(l, l.number, combine, i)) \
    X(select_##name, "fiub", SMALL, SAME, ZEROS, \
      tn_select_assign(x, index_vector(n), per_line(trial, false), axis, mode), n, \
      scattered(l, 0, combine, i))

enum { EXACT, ZEROS /* whose sign is free */, ROUNDED };
enum { REFUSED = -1 };

/* X(name, classes, values, the result's dtype from t, how close, the call, a line's length, its
 * element i) */
// clang-format off
#define CASES(X) \
    X(sum, "fiub", SMALL, WIDE, ZEROS, tn_sum(x, KEPT), 1, SUM(0, n)) \
    X(prod, "fiub", UNITS, WIDE, ZEROS, tn_prod(x, KEPT), 1, PROD(0, n)) \
    X(sum_as, "fiub", SMALL, SAME, ZEROS, tn_sum_as(x, t, KEPT), 1, SUM(0, n)) \
    X(prod_as, "fiub", UNITS, SAME, ZEROS, tn_prod_as(x, t, KEPT), 1, PROD(0, n)) \
    X(max, "fiub", AWKWARD, SAME, ZEROS, tn_max(x, KEPT), n ? 1 : REFUSED, MOST(0, n)) \
    X(min, "fiub", AWKWARD, SAME, ZEROS, tn_min(x, KEPT), n ? 1 : REFUSED, LEAST(0, n)) \
    X(max_abs, "fiub", SMALL, SAME, EXACT, tn_max_abs(x, KEPT), n ? 1 : REFUSED, largest_magnitude(l)) \
    X(argmax, "fiub", AWKWARD, TN_I64, EXACT, tn_argmax(x, KEPT), n ? 1 : REFUSED, l.down[0]) \
    X(argmin, "fiub", AWKWARD, TN_I64, EXACT, tn_argmin(x, KEPT), n ? 1 : REFUSED, first_least(l)) \
    X(max_values, "fiub", SMALL, SAME, EXACT, tn_max_with_indices(x, KEPT).values, n ? 1 : REFUSED, MOST(0, n)) \
    X(min_indices, "fiub", SMALL, TN_I64, EXACT, tn_min_with_indices(x, KEPT).indices, n ? 1 : REFUSED, l.up[0]) \
    X(any, "fiub", AWKWARD, TN_BOOL, EXACT, tn_any(x, KEPT), 1, nonzeros(l) > 0) \
    X(all, "fiub", AWKWARD, TN_BOOL, EXACT, tn_all(x, KEPT), 1, nonzeros(l) == n) \
    X(count_nonzero, "fiub", AWKWARD, TN_I64, EXACT, tn_count_nonzero(x, KEPT), 1, nonzeros(l)) \
    X(mean, "fiub", SMALL, REAL, ROUNDED, tn_mean(x, KEPT), 1, SUM(0, n) / n) \
    X(mean_as, "iu", AWKWARD, SAME, EXACT, tn_mean_as(x, t, KEPT), 1, exact_mean(l)) \
    X(var, "fiub", SMALL, REAL, ROUNDED, tn_var(x, KEPT, 0), 1, variance(l, 0)) \
    X(std, "fiub", SMALL, REAL, ROUNDED, tn_std(x, KEPT, 1), 1, sqrtl(variance(l, 1))) \
    X(logsumexp, "fiub", SMALL, REAL, ROUNDED, tn_logsumexp(x, KEPT), 1, log_sum_exp(l)) \
    X(vecdot, "fiub", UNITS, SAME, ZEROS, tn_expand_dims(tn_vecdot(x, tn_ones_like(x), axis), TN_DIMS(axis)), 1, SUM(0, n)) \
    X(softmax, "fiub", SMALL, REAL, ROUNDED, tn_softmax(x, axis), n, expl(v[i] - log_sum_exp(l))) \
    X(log_softmax, "fiub", SMALL, REAL, ROUNDED, tn_log_softmax(x, axis), n, v[i] - log_sum_exp(l)) \
    X(cumsum, "fiub", SMALL, WIDE, ZEROS, tn_cumsum(x, axis, false, false), n, SUM(0, i + 1)) \
    X(cumsum_before, "fiub", SMALL, WIDE, ZEROS, tn_cumsum(x, axis, true, false), n, SUM(0, i)) \
    X(cumsum_back, "fiub", SMALL, SAME, ZEROS, tn_cumsum_as(x, t, axis, false, true), n, SUM(i, n)) \
    X(cumprod, "fiub", UNITS, WIDE, ZEROS, tn_cumprod(x, axis, false, false), n, PROD(0, i + 1)) \
    X(cumprod_after, "fiub", UNITS, SAME, ZEROS, tn_cumprod_as(x, t, axis, true, true), n, PROD(i + 1, n)) \
    X(cummax, "fiub", AWKWARD, SAME, ZEROS, tn_cummax(x, axis, false, false), n, MOST(0, i + 1)) \
    X(cummax_after, "fiub", AWKWARD, SAME, ZEROS, tn_cummax(x, axis, true, true), n, MOST(i + 1, n)) \
    X(cummin_back, "fiub", AWKWARD, SAME, ZEROS, tn_cummin(x, axis, false, true), n, LEAST(i, n)) \
    X(cummin_before, "fiub", AWKWARD, SAME, ZEROS, tn_cummin(x, axis, true, false), n, LEAST(0, i)) \
    X(sort, "fiub", AWKWARD, SAME, EXACT, tn_sort(x, axis, false), n, v[l.up[i]]) \
    X(argsort, "fiub", AWKWARD, TN_I64, EXACT, tn_argsort(x, axis, false), n, l.up[i]) \
    X(sort_down, "fiub", AWKWARD, SAME, EXACT, tn_sort_with_indices(x, axis, true).values, n, v[l.down[i]]) \
    X(argsort_down, "fiub", AWKWARD, TN_I64, EXACT, tn_sort_with_indices(x, axis, true).indices, n, l.down[i]) \
    X(topk, "fiub", AWKWARD, SAME, EXACT, tn_topk(x, K, axis), K, v[l.down[i]]) \
    X(argtopk, "fiub", AWKWARD, TN_I64, EXACT, tn_argtopk(x, K, axis), K, l.down[i]) \
    X(top_third, "fiub", AWKWARD, TN_I64, EXACT, tn_topk_with_indices(x, n / 3, axis).indices, n / 3, l.down[i]) \
    X(flip, "fiub", AWKWARD, SAME, EXACT, tn_flip(x, TN_DIMS(axis)), n, v[n - 1 - i]) \
    X(narrow, "fiub", AWKWARD, SAME, EXACT, tn_narrow(x, axis, -(n / 2), n / 3), n / 3, v[n - n / 2 + i]) \
    X(chunk, "fiub", AWKWARD, SAME, EXACT, last_chunk(x, axis), last_chunk_length(n), v[n - last_chunk_length(n) + i]) \
    X(split, "fiub", AWKWARD, SAME, EXACT, second_piece(x, axis, n), n / 2, v[n / 4 + i]) \
    X(concat, "fiub", AWKWARD, SAME, EXACT, joined(x, axis, n, 3), 2 * n + n / 2, v[(i < n + n / 2 ? i : i - n / 2) % n]) \
    X(concat_many, "fiub", AWKWARD, SAME, EXACT, joined(x, axis, n, 5), 4 * n + n / 2, v[(i < n + n / 2 ? i : i - n / 2) % n]) \
    X(tile, "fiub", AWKWARD, SAME, EXACT, tiled_twice(x, axis), 2 * n, v[i % n]) \
    X(tile_along, "fiub", AWKWARD, SAME, EXACT, tn_tile_along(x, 3, axis), 3 * n, v[i % n]) \
    X(repeat, "fiub", AWKWARD, SAME, EXACT, tn_repeat(x, tn_int(3), axis), 3 * n, v[i / 3]) \
    X(repeat_each, "fiub", AWKWARD, SAME, EXACT, tn_repeat(x, tn_remainder(counting(TN_U16, TN_DIMS(n)), tn_int(3)), axis), \
      n / 3 * 3 + (n % 3 == 2), repeated_by_place(l, i)) \
    X(roll, "fiub", AWKWARD, SAME, EXACT, tn_roll(x, TN_DIMS(-7), TN_DIMS(axis)), n, v[(i + 7) % n]) \
    X(pad, "fiub", AWKWARD, SAME, EXACT, tn_pad(x, only_on(axis, 2), only_on(axis, 5), TN_NO_DIMS, tn_bool(true)), n + 7, padded(l, 2, 1, i)) \
    X(pad_inside, "fiub", AWKWARD, SAME, EXACT, tn_pad(x, only_on(axis, -1), only_on(axis, 3), only_on(axis, 2), tn_bool(true)), \
      max64(3 * n, 2), padded(l, -1, 3, i)) \
    X(diff, "fiub", SMALL, SAME, ZEROS, tn_diff(x, 2, axis), max64(n - 2, 0), \
      l.dtype == TN_BOOL ? v[i] != v[i + 2] : v[i + 2] - 2 * v[i + 1] + v[i]) \
    X(take, "fiub", AWKWARD, SAME, EXACT, tn_take(x, index_vector(n), axis), index_count(n), indexed(l, 0, i)) \
    X(take_along_axis, "fiub", AWKWARD, SAME, EXACT, tn_take_along_axis(x, per_line(trial, true), axis), index_count(n), indexed(l, l.number, i)) \
    SCATTER(X, assign, TN_ASSIGN, last_of) \
    SCATTER(X, add, TN_ADD, add_numbers) \
    SCATTER(X, mul, TN_MUL, times) \
    SCATTER(X, min, TN_MIN, smaller_number) \
    SCATTER(X, max, TN_MAX, larger_number)
// clang-format on

#define UNUSED __attribute__((unused))
#define X(name, classes, values, dtype_rule, closeness, call, length, element) \
    static tn_tensor call_##name(const trial *trial, tn_dtype *result, int64_t *result_length) \
    { \
        UNUSED const tn_tensor x = trial->tensor; \
        UNUSED const tn_dtype t = trial->x.dtype; \
        const int axis = trial->axis; \
        UNUSED const int64_t n = trial->x.shape.at[axis]; \
        *result = dtype_rule; \
        *result_length = length; \
        return call; \
    } \
    static number element_##name(line l, UNUSED int64_t i) \
    { \
        UNUSED const number *v = l.v; \
        UNUSED const int64_t n = l.n; \
        return (number)(element); \
    }
CASES(X)
#undef X

static const struct operation {
    const char *name, *classes;
    domain values;
    int closeness;
    tn_tensor (*call)(const trial *trial, tn_dtype *result, int64_t *result_length);
    number (*element)(line l, int64_t i);
} operations[] = {
#define X(name, classes, values, dtype_rule, closeness, ...) \
    {#name, classes, values, closeness, call_##name, element_##name},
    CASES(X)
#undef X
};

static line line_of(const trial *t, int64_t number)
{
    int64_t n = t->x.shape.at[t->axis];
    int64_t inner = inner_size(t->x.shape, t->axis);
    array values = array_new(t->x.dtype, TN_DIMS(n));
    for (int64_t i = 0; i < n; i++)
        values.at[i] = t->x.at[(number / inner * n + i) * inner + number % inner];
    return (line){
        values.at, n, number, t->x.dtype, stable_order(values, false), stable_order(values, true)};
}

static bool is_right(tn_dtype dtype, number got, number exact, int closeness)
{
    if (!holds_floats(dtype))
        return got == wrapped(dtype, (int128)exact);
    number rounded = converted(dtype, exact);
    if (isnan(got) || isnan(exact))
        return isnan(got) && isnan(exact);
    if (got == rounded)
        return closeness != EXACT || !signbit(got) == !signbit(rounded);
    /* Half a unit for the result's own rounding, and 8 for all before it, of at least 1 for
     * logarithms. */
    number working =
        unit_in_last_place(dtype == TN_F64 ? TN_F64 : TN_F32, exact < 0 ? fminl(exact, -1) : exact);
    return closeness == ROUNDED &&
           fabsl(got - exact) <= unit_in_last_place(dtype, exact) / 2 + 8 * working;
}

static void check_lines(const trial *t, const void *context)
{
    const struct operation *o = context;
    tn_dtype dtype;
    tn_dims shape = t->x.shape;
    int64_t *length = &shape.at[t->axis];
    tn_tensor result = o->call(t, &dtype, length);
    if (*length == REFUSED) {
        expect_error(result, TN_ERROR_SHAPE, "is empty");
        return;
    }
    EXPECT(tn_check(result) == TN_OK, "%s: %s", t->label, tn_last_error());
    array got = download(result);
    EXPECT(got.dtype == dtype && got.shape.count == 3 &&
               memcmp(got.shape.at, shape.at, 3 * sizeof *length) == 0,
           "%s has the wrong dtype or shape", t->label);
    int64_t inner = inner_size(shape, t->axis);
    for (int64_t k = 0; k * *length < got.size; k++) {
        line l = line_of(t, k);
        for (int64_t i = 0; i < *length; i++) {
            number found = got.at[(k / inner * *length + i) * inner + k % inner];
            EXPECT(is_right(dtype, found, o->element(l, i), o->closeness),
                   "%s: element %ld of line %ld is %.21Lg, not %.21Lg", t->label, (long)i, (long)k,
                   found, o->element(l, i));
        }
    }
}

static const char *const areas[] = {"lines_a", "lines_b", "lines_c", "lines_d",
                                    "lines_e", "lines_f", "lines_g", "lines_h"};

/* Several in one process, since a driver takes a while to start. */
START_TEST(matches_the_reference)
{
    for (int i = 0; i < COUNT_OF(operations); i++) {
        const struct operation *o = &operations[i];
        if (i * COUNT_OF(areas) / COUNT_OF(operations) == _i)
            run_trials(o->name, i, o->classes, o->values, check_lines, o);
    }
}
END_TEST

void add_line_tests(Suite *suite)
{
    for (int i = 0; i < COUNT_OF(areas); i++)
        tcase_add_loop_test(area(suite, areas[i]), matches_the_reference, i, i + 1);
}
