/* Plain, slow arrays on the host, written apart from the library to check it against. */
#ifndef TESTS_REFERENCE_H
#define TESTS_REFERENCE_H

#include "base/numbers.h"

#include <tensorcl/tensorcl.h>

/* Holds every value of every dtype exactly. */
typedef long double number;

typedef struct array {
    tn_dtype dtype;
    tn_dims shape;
    int64_t size;
    number *at;
} array;

/* Zeroed, and freed when the test ends. */
void *test_alloc(size_t bytes);
void test_free_all(void);

bool holds_floats(tn_dtype dtype);
number lowest_of(tn_dtype dtype);
number highest_of(tn_dtype dtype);
number unit_in_last_place(tn_dtype dtype, number value);
number wrapped(tn_dtype dtype, int128 value);

/* Floats round to nearest even, integers truncate and saturate, and bool is "not zero". */
number converted(tn_dtype dtype, number value);

void encode(tn_dtype dtype, number value, void *to);
number decode(tn_dtype dtype, const void *from);

void seed_random(uint64_t seed);
int64_t random_below(int64_t limit);

array array_new(tn_dtype dtype, tn_dims shape);

/* Whole numbers from `low` to `high`, so that sums of them are exact in any order. */
array array_random(tn_dtype dtype, tn_dims shape, int low, int high);

/* Values at which operations tend to go wrong. */
array array_of_edges(tn_dtype dtype);

array array_reshape(array a, tn_dims shape);
array array_broadcast(array a, tn_dims shape);
array array_permute(array a, tn_dims axes);
array array_slice(array a, const tn_range *ranges, int count);
array array_slice_assign(array a, const tn_range *ranges, int count, array value);
array array_take(array a, array indices, int axis);

/* Keeps the axes, and the dtype. */
array array_reduce(array a, unsigned axes, number (*combine)(number, number));
number add_numbers(number a, number b);
number larger_number(number a, number b);
number smaller_number(number a, number b);

/* NaN is greatest. */
bool sorts_before(number a, number b);

/* The flat places of the elements, in sorted order. */
const int64_t *stable_order(array a, bool descending);

/* Of equal ranks, 2 or more. */
array array_matmul(array a, array b);

#endif
