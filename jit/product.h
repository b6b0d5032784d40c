/* Matrix products: which engine runs one, and how a generated kernel divides its work. */
#ifndef JIT_PRODUCT_H
#define JIT_PRODUCT_H

#include "jit/plan.h"
#include "jit/schedule.h"

/* Whether a product is better built as a sum over its multiplied operands than as an OP_MATMUL. */
bool tni_product_is_plain_sum(const device_traits *device, tn_dtype dtype, int64_t m, int64_t n);

/* Whether an OP_MATMUL goes to CLBlast. */
bool tni_product_goes_to_blas(const compiler *c, int node);

/* Into how many parts a generated product's inner axis is cut. */
int64_t tni_product_parts(const compiler *c, int node);

/* An item is a block of one matrix of the result, over one part of the inner axis. */
typedef struct blocking {
    const gemm *gemm;
    product_code code;
    int64_t block_rows, block_vectors, depth;
    int64_t row_blocks, column_blocks, parts, part_length;
} blocking;

blocking tni_block_product(const compiler *c, int node);

/* For a kernel that ends such a product with the values of `k`. */
schedule tni_schedule_product(const compiler *c, const lowered *k, const blocking *b,
                              int64_t bytes_moved);

#endif
