/* Matrix products. */
#ifndef TENSORCL_LINALG_H
#define TENSORCL_LINALG_H

#include <tensorcl/types.h>

/* NumPy's x @ y: leading axes broadcast, and an operand of rank 1 is a vector. Transposed, sliced
 * and broadcast operands are read where they lie. f16 and bf16 accumulate in f32. */
TN_API tn_tensor tn_matmul(tn_tensor x, tn_tensor y);

/* Sums products over pairs of axes, x_axes with y_axes, separately for each place on the pairs of
 * batch axes. The result has the batch axes, then the rest of x's, then the rest of y's. */
TN_API tn_tensor tn_dot(tn_tensor x, tn_tensor y, tn_dims x_axes, tn_dims y_axes, tn_dims x_batch,
                        tn_dims y_batch);

/* The sum of x * y along one axis, which counts from the end in both. The others broadcast. */
TN_API tn_tensor tn_vecdot(tn_tensor x, tn_tensor y, int64_t axis);

#endif
