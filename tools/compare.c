/* The check that comes before any timing. It is made on the host. */
#include "tools/measure.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void *read_back(tn_tensor t)
{
    void *data = malloc(tensor_bytes(t) + 1);
    if (data ? succeeded(tn_into_data(t, data, tensor_bytes(t))) : complain("out of host memory"))
        return data;
    free(data);
    return NULL;
}

static double element(const void *data, tn_dtype dtype, int64_t i)
{
    return dtype == TN_F64 ? ((const double *)data)[i] : ((const float *)data)[i];
}

/* The largest difference over the largest magnitude. NaN and infinity must match. */
static double relative_difference(const void *a, const void *b, tn_dtype dtype, int64_t count)
{
    double difference = 0;
    double scale = 0;
    for (int64_t i = 0; i < count; i++) {
        double x = element(a, dtype, i);
        double y = element(b, dtype, i);
        if (isfinite(x) && isfinite(y)) {
            difference = fmax(difference, fabs(x - y));
            scale = fmax(scale, fabs(x));
        } else if (x != y && !(isnan(x) && isnan(y))) {
            return INFINITY;
        }
    }
    return difference == 0 ? 0 : difference / scale;
}

static bool tensors_agree(tn_tensor x, tn_tensor y, int number, bool *identical)
{
    /* Room for sums that the two modes add in different orders. */
    static const double tolerance[TN_DTYPE_COUNT] = {
        [TN_F16] = 4e-3, [TN_BF16] = 3e-2, [TN_F32] = 1e-4, [TN_F64] = 1e-12};
    tn_dtype dtype = tn_dtype_of(x);
    bool narrow = dtype == TN_F16 || dtype == TN_BF16;
    x = narrow ? tn_cast(x, TN_F32) : x;
    y = narrow ? tn_cast(y, TN_F32) : y;
    void *a = read_back(x);
    void *b = a ? read_back(y) : NULL;
    bool agree = b && memcmp(a, b, tensor_bytes(x)) == 0;
    *identical &= agree;
    if (b && !agree)
        agree =
            (tolerance[dtype] > 0 &&
             relative_difference(a, b, dtype, tn_size(x)) <= tolerance[dtype]) ||
            complain("result %d differs between fused and unfused by more than rounding", number);
    free(a);
    free(b);
    return agree;
}

bool results_agree(const results *a, const results *b, bool *identical)
{
    bool agree = *identical = true;
    tn_scope_begin();
    for (int i = 0; i < a->count && agree; i++)
        agree = tensors_agree(a->at[i], b->at[i], i + 1, identical);
    tn_scope_end(TN_NONE);
    return agree;
}
