/* Matrix products. */
#ifndef TENSORCL_LINALG_H
#define TENSORCL_LINALG_H

#include <tensorcl/types.h>

/* NumPy's x @ y: leading axes broadcast, and an operand of rank 1 is a vector. Transposed, sliced
 * and broadcast operands are read where they lie. f16 and bf16 accumulate in f32. */
TN_API tn_tensor tn_matmul(tn_tensor x, tn_tensor y);

#endif
