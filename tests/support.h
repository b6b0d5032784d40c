/* What the tests share. Each runs in a process of its own, inside a scope, and fails if it leaves
 * device memory in use. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include "tests/reference.h"

#include <check.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WHOLE ((tn_range){TN_OPEN, TN_OPEN, 1})
#define RANGES(...) (tn_range[]){__VA_ARGS__}, COUNT_OF(((tn_range[]){__VA_ARGS__}))
#define EVAL(...) \
    EXPECT_OK(tn_eval((tn_tensor[]){__VA_ARGS__}, COUNT_OF(((tn_tensor[]){__VA_ARGS__}))))

/* Cheaper than Check's own assertions, which report each success to the parent process. */
#define EXPECT(condition, ...) ((condition) ? (void)0 : ck_abort_msg(__VA_ARGS__))
#define EXPECT_OK(status) EXPECT((status) == TN_OK, "%s", tn_last_error())

#define NUMBERS(...) (number[]){__VA_ARGS__}, COUNT_OF(((number[]){__VA_ARGS__}))
#define VECTOR(dtype, ...) vector_of(dtype, NUMBERS(__VA_ARGS__))
#define EXPECT_VALUES(t, ...) expect_values(t, NUMBERS(__VA_ARGS__), #t)
#define EXPECT_ARRAY(t, expected) expect_array(t, expected, 0, #t)

/* A test program's main. CK_RUN_CASE picks one area, and --list names them. */
int run_areas(void (*const *areas)(Suite *), int count, int argc, char **argv);

/* A test case of one area. */
TCase *area(Suite *suite, const char *name);

/* The default device. Having none is a failure. */
tn_device *device(void);
tn_stats stats(void);
bool on_pocl(void);

tn_tensor upload_to(tn_device *target, array a);
tn_tensor upload(array a);
array download(tn_tensor t);
tn_tensor vector_of(tn_dtype dtype, const number *values, int count);
tn_tensor counting(tn_dtype dtype, tn_dims shape);
tn_tensor stored(tn_tensor t);
tn_tensor stored_full(tn_dtype dtype, tn_dims shape, double value);
tn_tensor total(tn_tensor t);

/* Evaluates, and returns the number of launches that it took. */
int launches_of(tn_tensor t);

/* With a tolerance of 0, even the sign of a zero must match. Otherwise it is relative. */
void expect_array(tn_tensor t, array expected, double tolerance, const char *what);
void expect_values(tn_tensor t, const number *values, int count, const char *what);
void expect_everywhere(tn_tensor t, number value);
void expect_error(tn_tensor t, tn_status status, const char *part_of_message);
void expect_explanation(tn_tensor t, const char *part);

/* An empty folder that is removed with the test, and a path inside it. */
const char *scratch_path(const char *name);

/* A positive number from the environment, for the longer runs that CI leaves out. */
int64_t setting(const char *name, int64_t otherwise);

size_t resident_bytes(void);

/* Fails if the process has grown much since it had `earlier` resident bytes. */
void expect_flat_memory(size_t earlier);

void add_accuracy_tests(Suite *suite);
void add_device_tests(Suite *suite);
void add_interop_tests(Suite *suite);
void add_elementwise_tests(Suite *suite);
void add_error_tests(Suite *suite);
void add_fusion_tests(Suite *suite);
void add_gradient_tests(Suite *suite);
void add_safetensors_tests(Suite *suite);
void add_growth_tests(Suite *suite);
void add_handle_tests(Suite *suite);
void add_index_tests(Suite *suite);
void add_injection_tests(Suite *suite);
void add_io_tests(Suite *suite);
void add_matmul_tests(Suite *suite);
void add_line_tests(Suite *suite);
void add_long_row_tests(Suite *suite);
void add_meaning_tests(Suite *suite);
void add_moving_tests(Suite *suite);
void add_program_tests(Suite *suite);
void add_shape_tests(Suite *suite);
void add_process_tests(Suite *suite);
void add_random_tests(Suite *suite);
void add_reduce_tests(Suite *suite);
void add_thread_tests(Suite *suite);
void add_type_tests(Suite *suite);
void add_view_tests(Suite *suite);

#endif
