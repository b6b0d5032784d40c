/* Reading and writing safetensors. python/tests compares with the format's own package. */
#include "tests/support.h"

static const char *file_of(const char *header, uint64_t claimed, size_t data_bytes)
{
    const char *path = scratch_path("made.safetensors");
    FILE *file = fopen(path, "wb");
    claimed = claimed ? claimed : strlen(header);
    fwrite(&claimed, sizeof claimed, 1, file);
    fputs(header, file);
    fwrite(test_alloc(data_bytes + 1), 1, data_bytes, file);
    fclose(file);
    return path;
}

#define ENTRY(name, dtype, shape, offsets) \
    "\"" name "\":{\"dtype\":\"" dtype "\",\"shape\":[" shape "],\"data_offsets\":[" offsets "]}"

START_TEST(damage_is_named)
{
    static const struct {
        const char *header;
        uint64_t claimed;
        size_t data_bytes;
        const char *message;
    } cases[] = {
        {"{}", 1ULL << 40, 0, "past the limit of 100 MB"},
        {"{}", 99, 0, "ends inside its header"},
        {"https://git-lfs", 0x206e6f6973726576, 0, "Git LFS pointer"},
        {"{\"a\":", 0, 0, "not a JSON object"},
        {"{" ENTRY("a", "U8", "", "0,1") "," ENTRY("a", "U8", "", "0,1") "}", 0, 1, "duplicate"},
        {"{" ENTRY("a", "F32", "-1", "0,4") "}", 0, 4, "\"a\" has no valid"},
        {"{" ENTRY("a", "F32", "3", "0,4") "}", 0, 4, "F32[3], which does not match its 4 bytes"},
        {"{" ENTRY("a", "F32", "4611686018427387905", "0,4") "}", 0, 4, "does not match"},
        {"{" ENTRY("a", "U8", "1,1,1,1,1,1,1,1,1", "0,1") "}", 0, 1, "past the limit of 8"},
        {"{" ENTRY("a", "U8", "1000000000000", "0,1000000000000") "}", 0, 5, "cut short"},
        {"{" ENTRY("a", "U8", "2", "0,2") "," ENTRY("b", "U8", "2", "1,3") "}", 0, 3,
         "\"b\" overlaps"},
        {"{" ENTRY("a", "U8", "2", "0,2") "}", 0, 3, "1 bytes after its last tensor"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        ck_assert_ptr_null(
            tn_safetensors_open(file_of(cases[i].header, cases[i].claimed, cases[i].data_bytes)));
        EXPECT(tn_last_status() == TN_ERROR_FILE && strstr(tn_last_error(), cases[i].message),
               "case %d: %s", i, tn_last_error());
    }
    tn_safetensors *file = tn_safetensors_open(
        file_of("{" ENTRY("a", "F8_E4M3", "2", "0,2") "," ENTRY("b", "U8", "", "2,3") "}  ", 0, 3));
    expect_error(tn_safetensors_load(file, device(), "a"), TN_ERROR_DTYPE, "no dtype for F8_E4M3");
    expect_error(tn_safetensors_load(file, device(), "c"), TN_ERROR_ARGUMENT, "\"c\" from");
    EXPECT_VALUES(tn_safetensors_load(file, device(), "b"), 0);
    tn_safetensors_close(file);
}
END_TEST

START_TEST(every_dtype_round_trips_and_a_failed_save_loses_nothing)
{
    const char *path = scratch_path("all.safetensors");
    array arrays[TN_F64];
    tn_tensor tensors[TN_F64];
    const char *names[TN_F64];
    for (tn_dtype dtype = 0; dtype < TN_F64; dtype++) {
        tensors[dtype] = upload(arrays[dtype] = array_of_edges(dtype));
        names[dtype] = tn_dtype_name(dtype);
    }
    EXPECT_OK(tn_save_safetensors(tensors, names, TN_F64, path));
    ck_assert_int_eq(tn_save_safetensors(tensors, (const char *[]){"a", "a"}, 2, path),
                     TN_ERROR_ARGUMENT);
    ck_assert_int_eq(tn_save_safetensors(tensors, (const char *[]){"\xff"}, 1, path),
                     TN_ERROR_ARGUMENT);
    tensors[1] = tn_take(tensors[1], tn_int(9999), 0);
    ck_assert_int_eq(tn_save_safetensors(tensors, names, TN_F64, path), TN_ERROR_INDEX);
    tn_safetensors *file = tn_safetensors_open(path);
    for (tn_dtype dtype = 0; dtype < TN_F64; dtype++)
        EXPECT_ARRAY(tn_safetensors_load(file, device(), names[dtype]), arrays[dtype]);
    ck_assert(tn_safetensors_name(file, TN_F64 - 1) && !tn_safetensors_name(file, TN_F64));
    tn_safetensors_close(file);
}
END_TEST

void add_safetensors_tests(Suite *suite)
{
    TCase *tests = area(suite, "safetensors");
    tcase_add_test(tests, damage_is_named);
    tcase_add_test(tests, every_dtype_round_trips_and_a_failed_save_loses_nothing);
}
