#define _XOPEN_SOURCE 700 // NOLINT: for nftw

#include "tests/support.h"

#include <ftw.h>
#include <limits.h>
#include <unistd.h>

static char scratch[PATH_MAX];

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

const char *scratch_path(const char *name)
{
    if (!*scratch) {
        const char *base = getenv("TMPDIR");
        snprintf(scratch, sizeof scratch, "%s/tensorcl-test-XXXXXX", base ? base : "/tmp");
        ck_assert_ptr_nonnull(mkdtemp(scratch));
    }
    size_t bytes = strlen(scratch) + strlen(name) + 2;
    char *path = test_alloc(bytes);
    snprintf(path, bytes, "%s/%s", scratch, name);
    return path;
}

static void finish_test(void)
{
    tn_scope_end(TN_NONE);
    for (int i = 0; i < tn_device_count(); i++)
        ck_assert_uint_eq(tn_device_stats(tn_device_get(i)).bytes_in_use, 0);
    tn_shutdown();
    test_free_all();
    if (*scratch)
        nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    *scratch = '\0';
}

TCase *area(Suite *suite, const char *name)
{
    if (getenv("TENSORCL_TEST_LIST"))
        puts(name);
    TCase *tests = tcase_create(name);
    tcase_add_checked_fixture(tests, tn_scope_begin, finish_test);
    tcase_set_timeout(tests, 600); /* CK_TIMEOUT_MULTIPLIER allows for the longer runs */
    suite_add_tcase(suite, tests);
    return tests;
}

tn_device *device(void)
{
    tn_device *found = tn_device_default();
    EXPECT(found, "%s", tn_last_error());
    return found;
}

tn_stats stats(void)
{
    return tn_device_stats(device());
}

bool on_pocl(void)
{
    return strstr(tn_device_describe(device())->platform, "Portable") != NULL;
}

tn_tensor upload_to(tn_device *target, array a)
{
    size_t size = tn_dtype_size(a.dtype);
    char *data = test_alloc((size_t)a.size * size);
    for (int64_t i = 0; i < a.size; i++)
        encode(a.dtype, a.at[i], data + (size_t)i * size);
    return tn_from_data(target, a.dtype, a.shape, data, (size_t)a.size * size);
}

tn_tensor upload(array a)
{
    return upload_to(device(), a);
}

array download(tn_tensor t)
{
    EXPECT_OK(tn_check(t));
    array a = array_new(tn_dtype_of(t), tn_shape(t));
    size_t size = tn_dtype_size(a.dtype);
    char *data = test_alloc((size_t)a.size * size);
    EXPECT_OK(tn_into_data(t, data, (size_t)a.size * size));
    for (int64_t i = 0; i < a.size; i++)
        a.at[i] = decode(a.dtype, data + (size_t)i * size);
    return a;
}

tn_tensor vector_of(tn_dtype dtype, const number *values, int count)
{
    array a = array_new(dtype, TN_DIMS(count));
    for (int i = 0; i < count; i++)
        a.at[i] = converted(dtype, values[i]);
    return upload(a);
}

tn_tensor counting(tn_dtype dtype, tn_dims shape)
{
    int64_t size = 1;
    for (int i = 0; i < shape.count; i++)
        size *= shape.at[i];
    return tn_reshape(tn_arange(device(), dtype, tn_int(0), tn_int(size), tn_int(1)), shape);
}

tn_tensor stored(tn_tensor t)
{
    EVAL(t);
    return t;
}

tn_tensor stored_full(tn_dtype dtype, tn_dims shape, double value)
{
    return stored(tn_full(device(), dtype, shape, tn_float(value)));
}

tn_tensor total(tn_tensor t)
{
    return tn_sum(t, TN_ALL_AXES, false);
}

int launches_of(tn_tensor t)
{
    uint64_t before = stats().launches;
    EVAL(t);
    return (int)(stats().launches - before);
}

static bool matches(number got, number wanted, double tolerance)
{
    if (isnan(got) || isnan(wanted))
        return isnan(got) && isnan(wanted);
    if (tolerance == 0 || isinf(wanted))
        return got == wanted && !signbit(got) == !signbit(wanted);
    return fabsl(got - wanted) <= tolerance * fabsl(wanted);
}

static void expect_numbers(array got, const number *wanted, double tolerance, const char *what)
{
    for (int64_t i = 0; i < got.size; i++)
        EXPECT(matches(got.at[i], wanted[i], tolerance), "%s: %s element %ld is %.21Lg, not %.21Lg",
               what, tn_dtype_name(got.dtype), (long)i, got.at[i], wanted[i]);
}

void expect_array(tn_tensor t, array expected, double tolerance, const char *what)
{
    array got = download(t);
    EXPECT(got.dtype == expected.dtype, "%s is %s, not %s", what, tn_dtype_name(got.dtype),
           tn_dtype_name(expected.dtype));
    EXPECT(got.shape.count == expected.shape.count &&
               memcmp(got.shape.at, expected.shape.at, (size_t)got.shape.count * sizeof(int64_t)) ==
                   0,
           "%s has the wrong shape", what);
    expect_numbers(got, expected.at, tolerance, what);
}

void expect_values(tn_tensor t, const number *values, int count, const char *what)
{
    array got = download(t);
    EXPECT(got.size == count, "%s has %ld elements, not %d", what, (long)got.size, count);
    expect_numbers(got, values, 0, what);
}

void expect_everywhere(tn_tensor t, number value)
{
    array got = download(t);
    EXPECT(got.size > 0, "the tensor is empty");
    for (int64_t i = 0; i < got.size; i++)
        EXPECT(matches(got.at[i], value, 0), "element %ld is %.21Lg, not %.21Lg", (long)i,
               got.at[i], value);
}

void expect_error(tn_tensor t, tn_status status, const char *part_of_message)
{
    tn_status found = tn_check(t);
    if (found == TN_OK) {
        size_t bytes = (size_t)tn_size(t) * tn_dtype_size(tn_dtype_of(t));
        found = tn_eval(&t, 1);
        found = found == TN_OK ? tn_into_data(t, test_alloc(bytes), bytes) : found;
    }
    EXPECT(found == status && strstr(tn_last_error(), part_of_message),
           "wanted status %d with \"%s\", and got %d with \"%s\"", status, part_of_message, found,
           tn_last_error());
}

void expect_explanation(tn_tensor t, const char *part)
{
    char *text = tn_explain(&t, 1, true);
    EXPECT(text && strstr(text, part), "no \"%s\" in: %.2000s", part,
           text ? text : tn_last_error());
    tn_free(text);
}

int64_t setting(const char *name, int64_t otherwise)
{
    const char *text = getenv(name);
    return text ? strtoll(text, NULL, 10) : otherwise;
}

size_t resident_bytes(void)
{
    char line[256] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    ck_assert(file && fgets(line, sizeof line, file));
    fclose(file);
    return strtoul(strchr(line, ' '), NULL, 10) * (size_t)sysconf(_SC_PAGESIZE);
}

void expect_flat_memory(size_t earlier)
{
    ck_assert_uint_lt(resident_bytes(), earlier + 16 * MIB);
}

int run_areas(void (*const *areas)(Suite *), int count, int argc, char **argv)
{
    bool lists = argc > 1 && strcmp(argv[1], "--list") == 0;
    if (lists)
        setenv("TENSORCL_TEST_LIST", "1", 1);
    Suite *suite = suite_create("tensorcl");
    for (int i = 0; i < count; i++)
        areas[i](suite);
    SRunner *runner = srunner_create(suite);
    if (!lists)
        srunner_run_all(runner, CK_ENV);
    bool passed = lists || (srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0);
    srunner_free(runner);
    return !passed;
}
