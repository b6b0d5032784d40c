#include "base/dtype.h"

#include <math.h>

const dtype_info tni_dtypes[TN_DTYPE_COUNT] = {
    [TN_BOOL] = {"bool", CLASS_BOOL, 1, TN_U8, TN_I32, NULL, 0, 0},
    [TN_I8] = {"i8", CLASS_SIGNED, 1, TN_I8, TN_I8, "char", 0, 0},
    [TN_I16] = {"i16", CLASS_SIGNED, 2, TN_I16, TN_I16, "short", 0, 0},
    [TN_I32] = {"i32", CLASS_SIGNED, 4, TN_I32, TN_I32, "int", 0, 0},
    [TN_I64] = {"i64", CLASS_SIGNED, 8, TN_I64, TN_I64, "long", 0, 0},
    [TN_U8] = {"u8", CLASS_UNSIGNED, 1, TN_U8, TN_U8, "uchar", 0, 0},
    [TN_U16] = {"u16", CLASS_UNSIGNED, 2, TN_U16, TN_U16, "ushort", 0, 0},
    [TN_U32] = {"u32", CLASS_UNSIGNED, 4, TN_U32, TN_U32, "uint", 0, 0},
    [TN_U64] = {"u64", CLASS_UNSIGNED, 8, TN_U64, TN_U64, "ulong", 0, 0},
    [TN_F16] = {"f16", CLASS_FLOAT, 2, TN_U16, TN_F32, NULL, 11, 16},
    [TN_BF16] = {"bf16", CLASS_FLOAT, 2, TN_U16, TN_F32, NULL, 8, 128},
    [TN_F32] = {"f32", CLASS_FLOAT, 4, TN_F32, TN_F32, "float", 24, 128},
    [TN_F64] = {"f64", CLASS_FLOAT, 8, TN_F64, TN_F64, "double", 53, 1024},
};

tn_dtype tni_dtype_with(dtype_class class, int size)
{
    tn_dtype dtype = 0;
    while (is_dtype(dtype) && (tni_dtypes[dtype].class != class || tni_dtypes[dtype].size != size))
        dtype++;
    return dtype;
}

const char *tn_dtype_name(tn_dtype dtype)
{
    return is_dtype(dtype) ? tni_dtypes[dtype].name : NULL;
}

size_t tn_dtype_size(tn_dtype dtype)
{
    return is_dtype(dtype) ? (size_t)tni_dtypes[dtype].size : 0;
}

tn_limits tn_dtype_limits(tn_dtype dtype)
{
    if (!is_dtype(dtype))
        return (tn_limits){0};
    const dtype_info *type = &tni_dtypes[dtype];
    if (is_float(dtype)) {
        double epsilon = ldexp(2, -type->precision);
        return (tn_limits){0, 0, ldexp(2 - epsilon, type->max_exponent - 1),
                           ldexp(4, -type->max_exponent), epsilon};
    }
    bool has_sign = type->class == CLASS_SIGNED;
    uint64_t highest = dtype == TN_BOOL ? 1 : UINT64_MAX >> (64 - 8 * type->size + has_sign);
    return (tn_limits){.lowest = has_sign ? -(int64_t)highest - 1 : 0, .highest = highest};
}
