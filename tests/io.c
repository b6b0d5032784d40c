/* .npy files and printing. */
#include "tests/support.h"

#include <sys/stat.h>
#include <unistd.h>

#define DICT(descr, order, shape) \
    "{'descr': " descr ", 'fortran_order': " order ", 'shape': " shape ", }"

static const char *write_file(const void *bytes, size_t count)
{
    const char *path = scratch_path("array.npy");
    FILE *file = fopen(path, "wb");
    ck_assert(file && fwrite(bytes, 1, count, file) == count && fclose(file) == 0);
    return path;
}

static tn_tensor load(int version, const char *dict, const char *data, size_t bytes)
{
    char file[512] = "\x93NUMPY";
    size_t start = version == 1 ? 10 : 12;
    file[6] = (char)version;
    file[8] = (char)sprintf(file + start, "%s\n", dict);
    start += strlen(dict) + 1;
    memcpy(file + start, data, bytes);
    return tn_load_npy(device(), write_file(file, start + bytes));
}

START_TEST(loads_what_numpy_writes)
{
    for (int version = 1; version <= 3; version++)
        EXPECT_VALUES(load(version, DICT("'<i2'", "False", "(2,)"), "\1\0\0\1", 4), 1, 256);
    EXPECT_VALUES(load(1, DICT("'>i2'", "False", "(2,)"), "\1\0\0\1", 4), 256, 1);
    EXPECT_VALUES(load(1, DICT("'>f8'", "False", "()"), "\x3f\xf8\0\0\0\0\0\0", 8), 1.5);
    EXPECT_VALUES(load(1, DICT("'|b1'", "False", "(2L, 1L)"), "\0\1", 2), 0, 1);
    EXPECT_VALUES(load(1, "{\"shape\":(1,),\"fortran_order\":False,\"descr\":\"u1\"}", "\7more", 5),
                  7);
    EXPECT_ARRAY(load(1, DICT("'|u1'", "True", "(2, 3)"), "\1\4\2\5\3\6", 6),
                 ((array){TN_U8, TN_DIMS(2, 3), 6, (number[]){1, 2, 3, 4, 5, 6}}));
    EXPECT_ARRAY(load(1, DICT("'<f4'", "False", "(0, 3)"), "", 0),
                 array_new(TN_F32, TN_DIMS(0, 3)));
}
END_TEST

START_TEST(names_what_is_wrong_with_a_file)
{
    static const char *const cases[][2] = {
        {DICT("'<c8'", "False", "(1,)"), "complex numbers ('<c8')"},
        {DICT("'|O'", "False", "(1,)"), "Python objects"},
        {DICT("'<U3'", "False", "(1,)"), "strings"},
        {DICT("'<M8[ns]'", "False", "(1,)"), "dates or times"},
        {DICT("'<f16'", "False", "(1,)"), "extended-precision"},
        {DICT("[('a', '<i4')]", "False", "(1,)"), "structured array"},
        {DICT("'<f4'", "False", "(3,)"), "needs 12 bytes of data, and it has 8"},
        {DICT("'<f4'", "False", "(1000000000000,)"), "cut short"},
        {DICT("'<f4'", "False", "(4294967296, 4294967296)"), "impossibly large"},
        {DICT("'<f4'", "False", "(-1,)"), "negative"},
        {DICT("'<f4'", "False", "(1,1,1,1,1,1,1,1,1)"), "limit of 8"},
        {DICT("'<f4'", "False", "(1 1)"), "header is not"},
        {DICT("'<f4'", "0", "(1,)"), "header is not"},
        {"{'descr': '<f4', 'shape': (1,)}", "header is not"},
        {"{'descr': '<f4", "header is not"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        expect_error(load(1, cases[i][0], "12345678", 8), TN_ERROR_FILE, cases[i][1]);
    expect_error(load(4, "", "", 0), TN_ERROR_FILE, "format version 4.0");
    static const char *const starts[][2] = {
        {"", "it is empty"}, {"PK\3\4", ".npz"}, {"1,2,3\n4,5,6\n", "not a .npy file"}};
    for (int i = 0; i < COUNT_OF(starts); i++)
        expect_error(tn_load_npy(device(), write_file(starts[i][0], strlen(starts[i][0]))),
                     TN_ERROR_FILE, starts[i][1]);
    expect_error(tn_load_npy(device(), write_file("\x93NUMPY\1\0\x76\0{", 11)), TN_ERROR_FILE,
                 "ends inside its header");
    expect_error(tn_load_npy(device(), write_file("\x93NUMPY\2\0\0\0\0\x7f", 12)), TN_ERROR_FILE,
                 "limit of 1 MiB");
    expect_error(tn_load_npy(device(), scratch_path("absent.npy")), TN_ERROR_FILE,
                 "absent.npy: No such file");
    expect_error(tn_load_npy(device(), scratch_path("")), TN_ERROR_FILE, "Is a directory");
}
END_TEST

START_TEST(saves_and_loads_every_dtype)
{
    const char *path = scratch_path("saved.npy");
    const tn_dims shapes[] = {TN_NO_DIMS, TN_DIMS(5), TN_DIMS(2, 0), TN_DIMS(2, 3, 4)};
    for (int i = 0; i < TN_DTYPE_COUNT * COUNT_OF(shapes); i++) {
        array x =
            array_random((tn_dtype)(i / COUNT_OF(shapes)), shapes[i % COUNT_OF(shapes)], -99, 99);
        ck_assert_int_eq(tn_save_npy(upload(x), path), x.dtype == TN_BF16 ? TN_ERROR_DTYPE : TN_OK);
        if (x.dtype != TN_BF16)
            EXPECT_ARRAY(tn_load_npy(device(), path), x);
    }
}
END_TEST

START_TEST(a_save_loses_nothing)
{
    const char *path = scratch_path("saved.npy");
    tn_tensor x = VECTOR(TN_F32, 1, 2);
    EXPECT_OK(tn_save_npy(x, path));
    ck_assert_int_eq(tn_save_npy(tn_take(x, tn_int(5), 0), path), TN_ERROR_INDEX);
    EXPECT_VALUES(tn_load_npy(device(), path), 1, 2);
    ck_assert_int_eq(tn_save_npy(x, "/dev/full"), TN_ERROR_FILE);
    ck_assert_int_eq(tn_save_npy(x, scratch_path("absent/saved.npy")), TN_ERROR_FILE);

    struct stat status;
    ck_assert(chmod(path, 0600) == 0 && symlink(path, scratch_path("link.npy")) == 0);
    EXPECT_OK(tn_save_npy(VECTOR(TN_F32, 3), scratch_path("link.npy")));
    EXPECT_VALUES(tn_load_npy(device(), path), 3);
    ck_assert(stat(path, &status) == 0 && (status.st_mode & 0777) == 0600);
}
END_TEST

static void expect_text(tn_tensor t, const char *expected)
{
    char *text = tn_format(t);
    ck_assert_pstr_eq(text, expected);
    tn_free(text);
}

START_TEST(formats_values)
{
    expect_text(VECTOR(TN_F32, 0.1L, -1e20L, 100, NAN), "[   0.1, -1e+20,    100,    nan]");
    expect_text(VECTOR(TN_F16, 0.1L, INFINITY), "[0.1, inf]");
    expect_text(VECTOR(TN_BOOL, 1, 0), "[ True, False]");
    expect_text(tn_reshape(VECTOR(TN_I8, -1, 2, 3, 4), TN_DIMS(2, 2)), "[[-1,  2],\n [ 3,  4]]");
    expect_text(tn_uint(UINT64_MAX), "18446744073709551615");
    expect_text(counting(TN_I32, TN_DIMS(0, 2)), "[]");
    uint64_t before = stats().downloaded_bytes;
    expect_text(counting(TN_I32, TN_DIMS(10000)), "[   0,    1,    2, ..., 9997, 9998, 9999]");
    ck_assert_uint_lt(stats().downloaded_bytes - before, 100);
}
END_TEST

void add_io_tests(Suite *suite)
{
    TCase *tests = area(suite, "io");
    tcase_add_test(tests, loads_what_numpy_writes);
    tcase_add_test(tests, names_what_is_wrong_with_a_file);
    tcase_add_test(tests, saves_and_loads_every_dtype);
    tcase_add_test(tests, a_save_loses_nothing);
    tcase_add_test(tests, formats_values);
}
