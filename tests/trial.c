#include "tests/trial.h"

/* Either side of the vectors' 4 and 16 lanes, and of a work-group's 256 vectors. */
static const struct {
    int64_t shape[3];
    int axis;
} shapes[] = {{{2, 3, 17}, 2}, {{255, 2, 17}, 0}, {{1, 2, 1025}, 2}, {{20, 15, 3}, 2},
              {{3, 16, 5}, 1}, {{1, 1, 256}, 2},  {{2, 257, 3}, 1},  {{5, 1, 4}, 1},
              {{3, 5, 15}, 2}, {{17, 4, 16}, 0},  {{1, 3, 1023}, 2}, {{257, 1, 5}, 2},
              {{4, 2, 16}, 2}, {{1024, 1, 1}, 0}};

int trial_count(void)
{
    return (int)setting("TENSORCL_TEST_TRIALS", 2);
}

bool is_among(const char *classes, tn_dtype dtype)
{
    return strchr(classes, dtype == TN_BF16 ? 'f' : tn_dtype_name(dtype)[0]);
}

static array values_of(tn_dtype dtype, tn_dims shape, domain values)
{
    array a = array_random(dtype, shape, -20, 20);
    array edges = array_of_edges(dtype);
    for (int64_t i = 0; i < a.size; i++) {
        if (values == UNITS)
            a.at[i] = converted(dtype, random_below(a.size) < 5 ? 2 : a.at[i] < 0 ? -1 : 1);
        else if (values == AWKWARD && random_below(min64(a.size, 30)) < 3)
            a.at[i] = edges.at[random_below(edges.size)];
    }
    return a;
}

trial trial_of(const char *name, tn_dtype dtype, tn_dims shape, int axis, layout how, domain values)
{
    trial t = {.layout = how, .axis = axis};
    if (how == STRIDED) {
        const tn_range ranges[] = {{1, TN_OPEN, 2}, WHOLE, {TN_OPEN, TN_OPEN, -1}};
        array base = values_of(dtype, TN_DIMS(2 * shape.at[2], shape.at[0], shape.at[1]), values);
        t.x = array_permute(array_slice(base, ranges, 3), TN_DIMS(1, 2, 0));
        t.tensor = tn_permute(tn_slice(upload(base), ranges, 3), TN_DIMS(1, 2, 0));
    } else {
        tn_dims own = shape;
        if (how == BROADCAST)
            own.at[shape.at[0] > 1 ? 0 : 2] = 1;
        array base = values_of(dtype, own, values);
        t.x = array_broadcast(base, shape);
        t.tensor = tn_broadcast_to(upload(base), shape);
    }
    snprintf(t.label, sizeof t.label, "%s of %s[%ld, %ld, %ld] along %d in layout %d", name,
             tn_dtype_name(dtype), (long)shape.at[0], (long)shape.at[1], (long)shape.at[2], axis,
             how);
    return t;
}

static trial make_trial(const char *name, int subject, int number, domain values)
{
    int which = (5 * subject + number) % COUNT_OF(shapes);
    const int64_t *shape = shapes[which].shape;
    tn_dtype dtype = (tn_dtype)((subject + 6 * number) % TN_DTYPE_COUNT);
    seed_random((uint64_t)subject << 32 | (uint64_t)number);
    return trial_of(name, dtype, TN_DIMS(shape[0], shape[1], shape[2]), shapes[which].axis,
                    (layout)((subject + number) % LAYOUTS), values);
}

void run_trials(const char *name, int subject, const char *classes, domain values,
                void (*check)(const trial *t, const void *context), const void *context)
{
    for (int number = 0, done = 0; done < trial_count() && number < 546; number++) {
        tn_scope_begin();
        trial t = make_trial(name, subject, number, values);
        if (is_among(classes, t.x.dtype)) {
            check(&t, context);
            done++;
        }
        tn_scope_end(TN_NONE);
        test_free_all();
    }
    for (int axis = 0; axis < 2; axis++) {
        trial t = trial_of(name, is_among(classes, TN_F32) ? TN_F32 : TN_I32, TN_DIMS(0, 4, 2),
                           axis, CONTIGUOUS, values);
        check(&t, context);
    }
}
