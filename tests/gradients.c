/* The C interface to gradients. python/tests/test_gradients.py checks each rule. */
#include "tests/support.h"

static tn_tensor kept_from_inside;

static tn_tensor dot_product(const tn_tensor *parameters, int count, void *fails)
{
    kept_from_inside = tn_mul(parameters[0], parameters[count - 1]);
    return fails ? tn_reshape(kept_from_inside, TN_DIMS(7)) : total(kept_from_inside);
}

START_TEST(gradients_are_lazy_and_fuse)
{
    tn_tensor x = VECTOR(TN_F32, 1, 2);
    tn_tensor y = VECTOR(TN_F32, 3, 4);
    tn_tensor gradients[3];
    tn_tensor value = tn_value_and_grad(dot_product, (tn_tensor[]){x, x, y}, 3, NULL, gradients);
    ck_assert_uint_eq(stats().launches, 0);
    tn_tensor updated = tn_sub(x, tn_mul(gradients[0], tn_float(0.5)));
    ck_assert_int_eq(launches_of(updated), 1);
    EXPECT_VALUES(updated, -0.5, 0);
    EXPECT_VALUES(gradients[1], 0, 0);
    EXPECT_VALUES(gradients[2], 1, 2);
    EXPECT_VALUES(value, 11);
    EXPECT_VALUES(kept_from_inside, 3, 8); /* no scope was closed on it */
}
END_TEST

START_TEST(a_failure_reaches_every_result)
{
    tn_tensor x = VECTOR(TN_F32, 1, 2);
    tn_tensor gradient;
    expect_error(tn_value_and_grad(dot_product, &x, 1, &x, &gradient), TN_ERROR_SHAPE, "reshape");
    expect_error(gradient, TN_ERROR_SHAPE, "reshape");
    expect_error(tn_value_and_grad(NULL, &x, 1, NULL, &gradient), TN_ERROR_ARGUMENT,
                 "objective is NULL");
    expect_error(tn_value_and_grad(dot_product, &x, 1, NULL, NULL), TN_ERROR_ARGUMENT, "NULL");
    expect_error(tn_value_and_grad(dot_product, NULL, 1, NULL, &gradient), TN_ERROR_ARGUMENT,
                 "NULL");
    expect_error(tn_value_and_grad(dot_product, (tn_tensor[]){tn_float(1)}, 1, NULL, &gradient),
                 TN_ERROR_DTYPE, "a weak f32");
}
END_TEST

void add_gradient_tests(Suite *suite)
{
    TCase *tests = area(suite, "gradients");
    tcase_add_test(tests, gradients_are_lazy_and_fuse);
    tcase_add_test(tests, a_failure_reaches_every_result);
}
