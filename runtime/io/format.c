/* A tensor's values as text. */
#include "base/arena.h"
#include "base/dtype.h"
#include "base/error.h"
#include "base/numbers.h"

#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tensorcl/tensorcl.h>

enum { SHOWN_IN_FULL = 1000, EDGE = 3, LINE_COLUMNS = 80 };

typedef struct sample {
    tn_dtype dtype; /* f16 and bf16 are read as f32 */
    tn_dims shape;
    bool shortened[TN_MAX_RANK];
    int64_t count;
    char *data;
} sample;

typedef struct element {
    char chars[32];
} element;

/* The fewest digits that tell it from its neighbours, but all of a whole number of modest size. */
static element float_text(double value, tn_dtype dtype)
{
    element e = {"nan"};
    int exponent = 0;
    bool power_of_two = fabs(frexp(value, &exponent)) == 0.5; /* its lower neighbour is nearer */
    double slack =
        is_half(dtype) ? ldexp(1, exponent - tni_dtypes[dtype].precision - 1 - power_of_two) : 0;
    for (int digits = 1; digits <= 17 && !isnan(value); digits++) {
        snprintf(e.chars, sizeof e.chars, "%.*g", digits, value);
        double back = dtype == TN_F32 ? strtof(e.chars, NULL) : strtod(e.chars, NULL);
        bool needless_exponent = strstr(e.chars, "e+") && fabs(value) < 1e9;
        if ((back == value || fabs(back - value) < slack) && !needless_exponent)
            break;
    }
    return e;
}

static element element_text(const sample *s, int64_t index)
{
    const dtype_info *type = &tni_dtypes[is_half(s->dtype) ? TN_F32 : s->dtype];
    union {
        uint64_t bits;
        float f32;
        double f64;
    } value = {0};
    memcpy(&value, s->data + index * type->size, (size_t)type->size);
    if (type->class == CLASS_FLOAT)
        return float_text(s->dtype == TN_F64 ? value.f64 : value.f32, s->dtype);
    element e = {""};
    int unused_bits = 64 - 8 * type->size;
    if (type->class == CLASS_BOOL)
        snprintf(e.chars, sizeof e.chars, "%s", value.bits ? "True" : "False");
    else if (type->class == CLASS_SIGNED)
        snprintf(e.chars, sizeof e.chars, "%" PRId64,
                 (int64_t)(value.bits << unused_bits) >> unused_bits);
    else
        snprintf(e.chars, sizeof e.chars, "%" PRIu64, value.bits);
    return e;
}

static void write_separator(text *out, const sample *s, int axis, bool wraps)
{
    int inner_axes = s->shape.count - 1 - axis;
    if (inner_axes == 0 && !wraps)
        tni_text_printf(out, ", ");
    else
        tni_text_printf(out, ",\n%s%*s", inner_axes > 1 ? "\n" : "", axis + 1, "");
}

static void write_axis(text *out, const sample *s, int axis, int64_t first, int width)
{
    if (axis == s->shape.count) {
        tni_text_printf(out, "%*s", width, element_text(s, first).chars);
        return;
    }
    int64_t per_line =
        s->shortened[axis] ? INT64_MAX : max64((LINE_COLUMNS - axis) / (width + 2), 1);
    tni_text_printf(out, "[");
    for (int64_t i = 0; i < s->shape.at[axis]; i++) {
        if (i > 0)
            write_separator(out, s, axis, i % per_line == 0);
        if (i == EDGE && s->shortened[axis]) {
            tni_text_printf(out, "...");
            write_separator(out, s, axis, false);
        }
        write_axis(out, s, axis + 1, first * s->shape.at[axis] + i, width);
    }
    tni_text_printf(out, "]");
}

static void write_sample(text *out, const void *subject)
{
    const sample *s = subject;
    int64_t width = 0;
    for (int64_t i = 0; i < s->count; i++)
        width = max64(width, (int64_t)strlen(element_text(s, i).chars));
    if (s->count == 0)
        tni_text_printf(out, "[]");
    else
        write_axis(out, s, 0, 0, (int)width);
}

static tn_tensor edges_of(tn_tensor t, sample *s)
{
    static const int32_t edges[2 * EDGE] = {0, 1, 2, -3, -2, -1};
    tn_dims shape = tn_shape(t);
    if (tn_size(t) <= SHOWN_IN_FULL)
        return t;
    tn_tensor indices =
        tn_from_data(tn_device_of(t), TN_I32, TN_DIMS(COUNT_OF(edges)), edges, sizeof edges);
    for (int axis = 0; axis < shape.count; axis++) {
        s->shortened[axis] = shape.at[axis] > COUNT_OF(edges);
        t = s->shortened[axis] ? tn_take(t, indices, axis) : t;
    }
    return t;
}

static tn_status read_sample(tn_tensor t, sample *s)
{
    s->dtype = tn_dtype_of(t);
    t = edges_of(t, s);
    t = is_half(s->dtype) ? tn_cast(t, TN_F32) : t;
    tn_status status = tn_check(t);
    if (status != TN_OK)
        return status;
    s->shape = tn_shape(t);
    s->count = tn_size(t);
    size_t bytes = (size_t)s->count * tn_dtype_size(tn_dtype_of(t));
    s->data = malloc(bytes + 1);
    return s->data ? tn_into_data(t, s->data, bytes) : tni_fail_out_of_memory();
}

/* In the C locale, since a decimal comma would run into the commas between elements. */
static char *sample_text(const sample *s)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    char *result = NULL;
    if (plain) {
        locale_t before = uselocale(plain);
        result = tni_text_collect(write_sample, s);
        uselocale(before);
        freelocale(plain);
    }
    if (!result)
        tni_fail_out_of_memory();
    return result;
}

char *tn_format(tn_tensor t)
{
    sample s = {0};
    tn_scope_begin();
    char *result = read_sample(t, &s) == TN_OK ? sample_text(&s) : NULL;
    tn_scope_end(TN_NONE);
    free(s.data);
    return result;
}
