/* Living inside other people's processes: fork, exit, locales, caches and small devices.
 */
#include "tests/support.h"

#include <glob.h>
#include <locale.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <utime.h>

static void use_cold_cache(void)
{
    setenv("TENSORCL_CACHE_DIR", scratch_path("cache/nested"), 1);
}

static pid_t start_child(int (*work)(void))
{
    pid_t child = fork();
    if (child == 0)
        exit(work());
    return child;
}

static int exit_status(pid_t child)
{
    int status = 0;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

/* Returns how many kernels it compiled, of the two that it needs. */
static int compute(void)
{
    tn_scope_begin();
    tn_tensor x = VECTOR(TN_F32, 2, 4);
    EXPECT_VALUES(tn_mul(x, tn_float(1.25)), 2.5, 5);
    EXPECT_VALUES(tn_softmax(VECTOR(TN_F32, 3, 3), 0), 0.5, 0.5);
    tn_scope_end(TN_NONE);
    int compiles = (int)stats().compiles;
    tn_shutdown();
    return 100 + compiles; /* apart from the status of a failed assertion */
}

static int compiles_in_a_new_process(void)
{
    return exit_status(start_child(compute)) - 100;
}

START_TEST(a_second_process_compiles_nothing)
{
    unsetenv("TENSORCL_CACHE_DIR");
    setenv("XDG_CACHE_HOME", scratch_path(""), 1);
    ck_assert_int_eq(compiles_in_a_new_process(), 2);
    ck_assert_int_eq(compiles_in_a_new_process(), 0);
    ck_assert_int_eq(access(scratch_path("tensorcl"), W_OK), 0);
}
END_TEST

START_TEST(processes_race_on_a_cold_cache)
{
    use_cold_cache();
    pid_t children[8];
    for (int i = 0; i < COUNT_OF(children); i++)
        children[i] = start_child(compute);
    for (int i = 0; i < COUNT_OF(children); i++)
        ck_assert_int_ge(exit_status(children[i]), 100);
    ck_assert_int_eq(compiles_in_a_new_process(), 0);
}
END_TEST

static int compute_with_another_driver(void)
{
    ((char *)tn_device_describe(device())->driver)[0]++;
    return compute();
}

START_TEST(damage_is_a_miss)
{
    use_cold_cache();
    ck_assert_int_eq(compiles_in_a_new_process(), 2);
    glob_t entries;
    ck_assert_int_eq(glob(scratch_path("cache/nested/*"), 0, NULL, &entries), 0);
    ck_assert_uint_eq(entries.gl_pathc, 2);
    ck_assert_int_eq(truncate(entries.gl_pathv[0], 100), 0);
    FILE *file = fopen(entries.gl_pathv[1], "r+");
    ck_assert(file && fseek(file, 200, SEEK_SET) == 0 && fputs("damage", file) >= 0 &&
              fclose(file) == 0);
    globfree(&entries);
    ck_assert_int_eq(compiles_in_a_new_process(), 2);
    ck_assert_int_eq(compiles_in_a_new_process(), 0);
    ck_assert_int_eq(exit_status(start_child(compute_with_another_driver)), 102);
    ck_assert_int_eq(chmod(scratch_path("cache/nested"), 0777), 0);
    ck_assert_int_eq(compiles_in_a_new_process(), 2);
}
END_TEST

static void make_file(const char *name, off_t bytes, time_t age)
{
    FILE *file = fopen(scratch_path(name), "w");
    ck_assert(file && ftruncate(fileno(file), bytes) == 0 && fclose(file) == 0);
    utime(scratch_path(name), &(struct utimbuf){time(NULL) - age, time(NULL) - age});
}

START_TEST(the_cache_is_bounded_and_private)
{
    static const char *const old = "0000000000000000000000000000000a.bin";
    static const char *const recent = "0000000000000000000000000000000b.bin";
    setenv("TENSORCL_CACHE_DIR", scratch_path(""), 1);
    make_file(old, 200 * MIB, 9000);
    make_file(recent, 200 * MIB, 1000);
    make_file("thesis.bin", 400 * MIB, 99000);
    umask(0);
    ck_assert_int_eq(compiles_in_a_new_process(), 2);
    ck_assert(access(scratch_path(old), F_OK) != 0 && unlink(scratch_path(recent)) == 0 &&
              unlink(scratch_path("thesis.bin")) == 0);
    glob_t entries;
    struct stat status;
    ck_assert(glob(scratch_path("*"), 0, NULL, &entries) == 0 && entries.gl_pathc == 2);
    ck_assert(stat(entries.gl_pathv[0], &status) == 0 && (status.st_mode & ACCESSPERMS) == 0600);
    ck_assert(chmod(entries.gl_pathv[0], 0666) == 0 && unlink(entries.gl_pathv[1]) == 0 &&
              mkfifo(entries.gl_pathv[1], 0600) == 0);
    globfree(&entries);
    ck_assert_int_eq(compiles_in_a_new_process(), 2);
    ck_assert_int_eq(compiles_in_a_new_process(), 0);
}
END_TEST

/* One that cannot be made, and one that nobody can write to, not even root. */
START_TEST(an_unusable_cache_folder)
{
    setenv("TENSORCL_CACHE_DIR", _i ? "/proc/self" : "/dev/full/cache", 1);
    ck_assert_int_eq(compiles_in_a_new_process(), 2);
}
END_TEST

/* The locale is built here, since few machines have one installed. */
START_TEST(a_decimal_comma)
{
    FILE *source = fopen(scratch_path("comma.def"), "w");
    fputs("LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\ngrouping 3\nEND LC_NUMERIC\n",
          source);
    fclose(source);
    setenv("LOCPATH", scratch_path(""), 1);
    // NOLINTNEXTLINE(cert-env33-c): it warns of the categories left out, and writes the one given
    ck_assert_int_ne(
        system("localedef -c -i \"$LOCPATH/comma.def\" \"$LOCPATH/comma\" 2>/dev/null"), -1);
    ck_assert_ptr_nonnull(setlocale(LC_NUMERIC, "comma"));
    ck_assert_str_eq(localeconv()->decimal_point, ",");
    unsetenv("LOCPATH");
    use_cold_cache();
    char *text = tn_format(VECTOR(TN_F32, 1.5, 2.25));
    ck_assert_str_eq(text, "[ 1.5, 2.25]");
    tn_free(text);
    ck_assert_int_eq(compute(), 102);
}
END_TEST

static tn_tensor left_behind;

static void release_at_exit(void)
{
    tn_release(left_behind);
}

static int exit_in_the_middle(void)
{
    atexit(release_at_exit);
    tn_tensor x = stored_full(TN_F32, TN_DIMS(200, 200), 0);
    left_behind = x;
    for (int i = 0; i < 20; i++)
        left_behind = stored(tn_tanh(tn_matmul(left_behind, x)));
    return 0;
}

START_TEST(exit_with_work_pending)
{
    setenv("TENSORCL_GEMM", _i ? "clblast" : "generated", 1);
    ck_assert_int_eq(exit_status(start_child(exit_in_the_middle)), 0);
}
END_TEST

static int use_after_fork(void)
{
    float value = 0;
    bool refused = tn_into_data(tn_neg(left_behind), &value, sizeof value) == TN_ERROR_DEVICE &&
                   strstr(tn_last_error(), "fork") && !tn_device_default() &&
                   tn_into_data(left_behind, &value, sizeof value) == TN_ERROR_DEVICE;
    tn_release(left_behind);
    _exit(!refused); /* the driver's own exit handlers are not safe here */
}

START_TEST(fork_after_first_use)
{
    left_behind = VECTOR(TN_F32, 3);
    ck_assert_int_eq(exit_status(start_child(use_after_fork)), 0);
    EXPECT_VALUES(tn_neg(left_behind), -3);
}
END_TEST

START_TEST(restarts_leave_nothing_in_clblast)
{
    setenv("TENSORCL_GEMM", "clblast", 1);
    setenv("POCL_DEVICES", "pthread pthread", 1);
    int64_t restarts = setting("TENSORCL_TEST_RESTARTS", 6);
    size_t early = 0;
    for (int i = 0; i < restarts; i++) {
        tn_tensor x = upload_to(tn_device_get(i % tn_device_count()),
                                array_random(TN_F32, TN_DIMS(3, 3), 2, 2));
        expect_everywhere(tn_matmul(x, x), 12);
        tn_shutdown();
        early = i == 3 ? resident_bytes() : early;
    }
    expect_flat_memory(early);
}
END_TEST

START_TEST(small_work_groups)
{
    setenv("POCL_MAX_WORK_GROUP_SIZE", (const char *[]){"1", "12", "64"}[_i], 1);
    array x = array_random(TN_F32, TN_DIMS(13, 1009), -9, 9);
    tn_tensor input = upload(x);
    EXPECT_ARRAY(tn_sum(input, TN_DIMS(1), true), array_reduce(x, 2, add_numbers));
    const int64_t *order = stable_order(array_reshape(x, TN_DIMS(x.size)), false);
    array sorted = download(tn_sort(tn_reshape(input, TN_DIMS(-1)), 0, false));
    for (int64_t i = 0; i < x.size; i++)
        EXPECT(sorted.at[i] == x.at[order[i]], "element %ld is out of order", (long)i);
    EXPECT_ARRAY(tn_matmul(input, tn_transpose(input)),
                 array_matmul(x, array_permute(x, TN_DIMS(1, 0))));
}
END_TEST

void add_process_tests(Suite *suite)
{
    TCase *cache = area(suite, "disk_cache");
    tcase_add_test(cache, a_second_process_compiles_nothing);
    tcase_add_test(cache, processes_race_on_a_cold_cache);
    tcase_add_test(cache, damage_is_a_miss);
    tcase_add_test(cache, the_cache_is_bounded_and_private);
    tcase_add_loop_test(cache, an_unusable_cache_folder, 0, 2);
    TCase *tests = area(suite, "process");
    tcase_add_test(tests, a_decimal_comma);

    tcase_add_loop_test(tests, exit_with_work_pending, 0, 2);
    tcase_add_test(tests, fork_after_first_use);

    tcase_add_loop_test(tests, small_work_groups, 0, 3);
    tcase_add_test(area(suite, "restarts"), restarts_leave_nothing_in_clblast);
}
