/* Elementwise operations. They broadcast and promote; docs/meaning.md has the rules. */
#ifndef TENSORCL_ELEMENTWISE_H
#define TENSORCL_ELEMENTWISE_H

#include <tensorcl/types.h>

/* Float to integer truncates and saturates, with 0 for NaN. Integers wrap. To bool is "not 0". */
TN_API tn_tensor tn_cast(tn_tensor x, tn_dtype dtype);

/* The same bits as another dtype of their size. bool has none to give or take. */
TN_API tn_tensor tn_bitcast(tn_tensor x, tn_dtype dtype);

/* The same value, which gets a buffer of its own when it is evaluated. */
TN_API tn_tensor tn_copy(tn_tensor x);

/* `x` where `condition`, of any dtype, is not 0, and `y` elsewhere. */
TN_API tn_tensor tn_where(tn_tensor condition, tn_tensor x, tn_tensor y);

/* Arithmetic. Integers wrap on overflow. */
TN_API tn_tensor tn_add(tn_tensor x, tn_tensor y);
TN_API tn_tensor tn_sub(tn_tensor x, tn_tensor y);
TN_API tn_tensor tn_mul(tn_tensor x, tn_tensor y);
TN_API tn_tensor tn_squared_difference(tn_tensor x, tn_tensor y);

/* The sum of one or more tensors, from left to right. */
TN_API tn_tensor tn_add_n(const tn_tensor *terms, int count);

/* Division, shown for -7 and 2. An integer quotient or remainder by 0 is 0. */
TN_API tn_tensor tn_div(tn_tensor x, tn_tensor y);       /* -3.5; integers give f32 */
TN_API tn_tensor tn_trunc_div(tn_tensor x, tn_tensor y); /* -3 */
TN_API tn_tensor tn_fmod(tn_tensor x, tn_tensor y);      /* -1 */
TN_API tn_tensor tn_floor_div(tn_tensor x, tn_tensor y); /* -4 */
TN_API tn_tensor tn_remainder(tn_tensor x, tn_tensor y); /* 1 */

/* x to the power y. For integers, a negative power is 0 unless x is 1 or -1. */
TN_API tn_tensor tn_pow(tn_tensor x, tn_tensor y);

/* These spread NaN. Either bound of tn_clamp may be TN_NONE. */
TN_API tn_tensor tn_maximum(tn_tensor x, tn_tensor y);
TN_API tn_tensor tn_minimum(tn_tensor x, tn_tensor y);
TN_API tn_tensor tn_clamp(tn_tensor x, tn_tensor low, tn_tensor high);

/* Comparisons give bool. An integer scalar outside the tensor's range compares exactly. */
TN_API tn_tensor tn_equal(tn_tensor x, tn_tensor y);
TN_API tn_tensor tn_not_equal(tn_tensor x, tn_tensor y);
TN_API tn_tensor tn_greater(tn_tensor x, tn_tensor y);
TN_API tn_tensor tn_greater_equal(tn_tensor x, tn_tensor y);
TN_API tn_tensor tn_less(tn_tensor x, tn_tensor y);
TN_API tn_tensor tn_less_equal(tn_tensor x, tn_tensor y);

/* These take any dtype, and give bool. */
TN_API tn_tensor tn_isnan(tn_tensor x);
TN_API tn_tensor tn_isinf(tn_tensor x);
TN_API tn_tensor tn_isfinite(tn_tensor x);
TN_API tn_tensor tn_signbit(tn_tensor x);

/* Logic takes any dtype, as "not 0", and gives bool. */
TN_API tn_tensor tn_logical_and(tn_tensor x, tn_tensor y);
TN_API tn_tensor tn_logical_or(tn_tensor x, tn_tensor y);
TN_API tn_tensor tn_logical_xor(tn_tensor x, tn_tensor y);
TN_API tn_tensor tn_logical_not(tn_tensor x);

/* Bits, of integers and bool. */
TN_API tn_tensor tn_bitwise_and(tn_tensor x, tn_tensor y);
TN_API tn_tensor tn_bitwise_or(tn_tensor x, tn_tensor y);
TN_API tn_tensor tn_bitwise_xor(tn_tensor x, tn_tensor y);
TN_API tn_tensor tn_bitwise_not(tn_tensor x);

/* A negative count, or one of the width or more, shifts everything out. */
TN_API tn_tensor tn_shift_left(tn_tensor x, tn_tensor y);
TN_API tn_tensor tn_shift_right(tn_tensor x, tn_tensor y);

/* These keep the dtype. */
TN_API tn_tensor tn_neg(tn_tensor x);
TN_API tn_tensor tn_abs(tn_tensor x);
TN_API tn_tensor tn_relu(tn_tensor x); /* max(x, 0), whose gradient at 0 is 0 */
TN_API tn_tensor tn_sign(tn_tensor x); /* NaN for NaN */
TN_API tn_tensor tn_square(tn_tensor x);
TN_API tn_tensor tn_floor(tn_tensor x);
TN_API tn_tensor tn_ceil(tn_tensor x);
TN_API tn_tensor tn_trunc(tn_tensor x);
TN_API tn_tensor tn_round(tn_tensor x);      /* ties go to even */
TN_API tn_tensor tn_round_away(tn_tensor x); /* ties go away from 0 */

/* These give f32 for integers and bool. */
TN_API tn_tensor tn_sqrt(tn_tensor x);
TN_API tn_tensor tn_rsqrt(tn_tensor x);
TN_API tn_tensor tn_reciprocal(tn_tensor x);
TN_API tn_tensor tn_exp(tn_tensor x);
TN_API tn_tensor tn_expm1(tn_tensor x);
TN_API tn_tensor tn_log(tn_tensor x);
TN_API tn_tensor tn_log1p(tn_tensor x);
TN_API tn_tensor tn_log2(tn_tensor x);
TN_API tn_tensor tn_log10(tn_tensor x);
TN_API tn_tensor tn_sin(tn_tensor x);
TN_API tn_tensor tn_cos(tn_tensor x);
TN_API tn_tensor tn_tan(tn_tensor x);
TN_API tn_tensor tn_asin(tn_tensor x);
TN_API tn_tensor tn_acos(tn_tensor x);
TN_API tn_tensor tn_atan(tn_tensor x);
TN_API tn_tensor tn_sinh(tn_tensor x);
TN_API tn_tensor tn_cosh(tn_tensor x);
TN_API tn_tensor tn_tanh(tn_tensor x);
TN_API tn_tensor tn_asinh(tn_tensor x);
TN_API tn_tensor tn_acosh(tn_tensor x);
TN_API tn_tensor tn_atanh(tn_tensor x);
TN_API tn_tensor tn_erf(tn_tensor x);
TN_API tn_tensor tn_sigmoid(tn_tensor x);
TN_API tn_tensor tn_atan2(tn_tensor x, tn_tensor y); /* the angle whose tangent is x / y */
TN_API tn_tensor tn_hypot(tn_tensor x, tn_tensor y);
TN_API tn_tensor tn_logaddexp(tn_tensor x, tn_tensor y);
TN_API tn_tensor tn_copysign(tn_tensor x, tn_tensor y);
TN_API tn_tensor tn_nextafter(tn_tensor x, tn_tensor y);

#endif
