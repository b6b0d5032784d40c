/* Fails the n-th OpenCL call, and the n-th allocation, of each workload, for every n. */
#include "tests/queues.h"
#include "tests/shim/shim.h"

#include <dlpack/dlpack.h>
#include <unistd.h>

enum { MAX_HELD = 8, SIDE = 16, SIZE = SIDE * SIDE };

/* Tensors that a workload has built, each of which has to be one number everywhere. */
static struct held {
    tn_tensor tensor;
    float value;
} held[MAX_HELD];
static int held_count;

static _Alignas(4096) float ones[SIZE];
static int loans;

static tn_tensor hold(tn_tensor t, float value)
{
    held[held_count++] = (struct held){t, value};
    return t;
}

static tn_status verify(tn_status status, const float *values, int64_t count, float wanted)
{
    for (int64_t i = 0; status == TN_OK && i < count; i++)
        EXPECT(values[i] == wanted, "read %g for %g, with call %ld or allocation %ld failed",
               values[i], wanted, shim_opencl.fails_at, shim_memory.fails_at);
    return status;
}

static tn_status read_back(struct held h)
{
    float values[SIZE];
    int64_t size = max64(tn_size(h.tensor), 0);
    return verify(tn_into_data(h.tensor, values, (size_t)size * sizeof *values), values, size,
                  h.value);
}

static tn_status read_last(void)
{
    return read_back(held[held_count - 1]);
}

static tn_tensor upload_ones(tn_device *on)
{
    return tn_from_data(on, TN_F32, TN_DIMS(SIDE, SIDE), ones, sizeof ones);
}

static tn_status compute(void)
{
    tn_tensor x = hold(upload_ones(tn_device_default()), 1);
    tn_tensor product = hold(tn_matmul(tn_add(x, x), x), 2 * SIDE);
    tn_tensor updated =
        hold(tn_slice_assign(product, RANGES({0, 1, 1}), tn_int(2L * SIDE)), 2 * SIDE);
    hold(tn_take(updated, tn_int(3), 0), 2 * SIDE);
    return read_last();
}

/* Its buffer is large enough for pages of its own, and its sum needs temporaries. */
static tn_status reduce_and_sort(void)
{
    tn_tensor large = tn_ones(tn_device_default(), TN_F32, TN_DIMS(MIB));
    tn_status status = tn_eval(&large, 1);
    hold(tn_sum(large, TN_ALL_AXES, true), MIB);
    hold(tn_topk(tn_add(held[0].tensor, tn_narrow(large, 0, 0, 4)), 2, 0), MIB + 1);
    return status == TN_OK ? read_last() : status;
}

/* The disk cache never gets its entry. */
static tn_status build_from_source(void)
{
    shim_pose.disk_is_full = true;
    hold(tn_neg(upload_ones(tn_device_default())), -1);
    return read_last();
}

static tn_status through_clblast(void)
{
    tn_tensor x = hold(upload_ones(tn_device_default()), 1);
    hold(tn_matmul(x, x), SIDE);
    return read_last();
}

static cl_command_queue own_queues[2];

static void ignore_arrival(tn_status status, void *context)
{
    (void)status, (void)context;
}

static tn_status across_devices(void)
{
    tn_device *devices[] = {tn_device_from_queue(own_queues[0]),
                            tn_device_from_queue(own_queues[1]), tn_device_default()};
    tn_tensor parts[3];
    tn_replicate(hold(upload_ones(devices[0]), 1), devices, 3, parts);
    tn_all_reduce(parts, 3, TN_REDUCE_SUM, parts);
    float values[2][SIZE];
    tn_read reads[] = {{hold(parts[1], 3), values[0], sizeof ones},
                       {hold(parts[2], 3), values[1], sizeof ones}};
    tn_reading *reading = NULL;
    if (tn_into_data_async(reads, 2, &reading) != TN_OK ||
        tn_reading_notify(reading, ignore_arrival, NULL) != TN_OK)
        return tn_last_status();
    tn_reading_done(reading);
    return verify(tn_reading_wait(reading), (float *)values, 2L * SIZE, 3);
}

static void note_return(void *context)
{
    (void)context;
    loans--;
}

static tn_status borrow_and_export(void)
{
    static _Alignas(4096) float result[SIZE];
    loans++;
    tn_tensor x = tn_from_data_lent(tn_device_default(), TN_F32, TN_DIMS(SIZE), ones, sizeof ones,
                                    note_return, NULL);
    for (int on_host = 0; on_host < 2; on_host++) {
        DLManagedTensor *exported = tn_to_dlpack(hold(x, 1), on_host);
        if (!exported)
            return tn_last_status();
        x = tn_from_dlpack(tn_device_of(x), exported);
    }
    memset(result, 0, sizeof result);
    return verify(tn_into_data_lent(hold(tn_neg(x), -1), result, sizeof result), result, SIZE, -1);
}

static tn_tensor sum_of_squares(const tn_tensor *parameters, int count, void *context)
{
    (void)context;
    return total(tn_square(tn_concat((tn_tensor[]){parameters[0], parameters[count - 1]}, 2, 0)));
}

static tn_status differentiate(void)
{
    tn_tensor x = upload_ones(tn_device_default());
    tn_tensor gradient;
    hold(tn_value_and_grad(sum_of_squares, &x, 1, NULL, &gradient), 2 * SIZE);
    hold(gradient, 4);
    return read_last();
}

static tn_status given(char *text)
{
    tn_free(text);
    return text ? TN_OK : tn_last_status();
}

static tn_status files_and_text(void)
{
    const char *path = getenv("TENSORCL_TEST_FILE");
    tn_tensor x = hold(tn_neg(upload_ones(tn_device_default())), -1);
    if (given(tn_explain(&x, 1, true)) != TN_OK || given(tn_graphviz(&x, 1)) != TN_OK ||
        given(tn_format(x)) != TN_OK || tn_save_npy(x, path) != TN_OK)
        return tn_last_status();
    x = hold(tn_load_npy(tn_device_of(x), path), -1);
    tn_safetensors *file = tn_save_safetensors(&x, (const char *[]){"x"}, 1, path) == TN_OK
                               ? tn_safetensors_open(path)
                               : NULL;
    if (!file)
        return tn_last_status();
    hold(tn_safetensors_load(file, tn_device_of(x), "x"), -1);
    tn_safetensors_close(file);
    return read_last();
}

static const struct workload {
    tn_status (*run)(void);
    bool restarts; /* not where that would make CLBlast compile again */
} workloads[] = {{compute, true},          {reduce_and_sort, true}, {build_from_source, true},
                 {through_clblast, false}, {across_devices, true},  {borrow_and_export, true},
                 {files_and_text, true},   {differentiate, true}};

/* Returns how many calls the injector saw. */
static long attempt(const struct workload *w, injector *i, long n)
{
    held_count = 0;
    i->calls = 0;
    i->fails_at = n;
    tn_scope_begin();
    tn_status status = w->run();
    long calls = i->calls;
    if (calls < n && w->restarts) { /* the failure is still to come, in the shutdown */
        tn_shutdown();
        calls = i->calls;
        held_count = 0;
    }
    i->fails_at = 0;
    EXPECT(status == TN_OK ||
               ((status == TN_ERROR_MEMORY || status == TN_ERROR_DEVICE) && *tn_last_error()),
           "failure %ld gave status %d: %s", n, status, tn_last_error());
    for (int k = 0; k < held_count; k++)
        EXPECT(tn_check(held[k].tensor) != TN_OK || read_back(held[k]) == TN_OK,
               "after failure %ld: %s", n, tn_last_error());
    held_count = 0;
    EXPECT(status == TN_OK || w->run() == TN_OK, "again after failure %ld: %s", n, tn_last_error());
    tn_scope_end(TN_NONE);
    if (w->restarts)
        tn_shutdown();
    return calls;
}

START_TEST(every_failure_is_clean)
{
    const struct workload *w = &workloads[_i / 2];
    injector *injected = _i % 2 ? &shim_memory : &shim_opencl;
    for (int i = 0; i < SIZE; i++)
        ones[i] = 1;
    setenv("TENSORCL_CACHE_DIR", scratch_path("cache"), 1);
    setenv("TENSORCL_TEST_FILE", scratch_path("file"), 1);
    setenv("TENSORCL_GEMM", w->run == through_clblast ? "clblast" : "generated", 1);
    own_queues[0] = new_queue(NULL, 0);
    own_queues[1] = new_queue(context_of(own_queues[0]), 0);
    tn_shutdown();
    long alive[] = {shim_opencl.alive, shim_memory.alive};
    attempt(w, injected, 0);
    long n = 1;
    for (; attempt(w, injected, n) >= n; n++) {
        shim_error = n % 2 ? CL_OUT_OF_HOST_MEMORY : CL_INVALID_OPERATION;
        EXPECT(!w->restarts || shim_opencl.alive == alive[0], "failure %ld leaks an OpenCL object",
               n);
    }
    tn_shutdown();
    for (int ms = 0; ms < 5000 && shim_memory.alive != alive[1];
         ms++) /* drivers free buffers when they like */
        usleep(1000);
    ck_assert_int_gt(n, 1); /* something was failed */
    ck_assert_int_eq(loans, 0);
    ck_assert_int_eq(shim_opencl.alive, alive[0]);
    ck_assert_int_eq(shim_memory.alive, alive[1]);
    release_queue(own_queues[0]);
    release_queue(own_queues[1]);
}
END_TEST

void add_injection_tests(Suite *suite)
{
    tcase_add_loop_test(area(suite, "injection"), every_failure_is_clean, 0,
                        2 * COUNT_OF(workloads));
}
