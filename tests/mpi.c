/* The collectives, on two ranks. Check's own runner forks, which MPI does not allow. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <tensorcl/mpi.h>
#include <tensorcl/tensorcl.h>

static int rank, failures;
static tn_device *device;

#define CHECK(condition) check(condition, #condition, __LINE__)
#define FLOATS(...) (float[]){__VA_ARGS__}, sizeof((float[]){__VA_ARGS__})

static void check(bool holds, const char *what, int line)
{
    if (!holds)
        printf("rank %d, line %d: %s (%s)\n", rank, line, what, tn_last_error());
    failures += !holds;
}

static tn_tensor vector(tn_dtype dtype, const float *values, size_t bytes)
{
    return tn_from_data_as(device, dtype, TN_DIMS(bytes / sizeof(float)), TN_F32, values, bytes);
}

static bool holds(tn_tensor t, tn_dtype dtype, const float *values, size_t bytes)
{
    float got[16];
    bool same = tn_dtype_of(t) == dtype && tn_device_of(t) == device &&
                tn_into_data(tn_cast(t, TN_F32), got, bytes) == TN_OK;
    for (size_t i = 0; same && i < bytes / sizeof(float); i++)
        same = got[i] == values[i] || (isnan(got[i]) && isnan(values[i]));
    return same;
}

static bool fails(tn_tensor t, tn_status status, const char *part)
{
    return tn_check(t) == status && strstr(tn_last_error(), part);
}

static tn_tensor reduced(tn_dtype dtype, float first, float second, tn_reduction reduction)
{
    return tn_mpi_all_reduce(vector(dtype, FLOATS(rank ? second : first, rank ? first : second)),
                             reduction, MPI_COMM_WORLD);
}

static void reductions(void)
{
    CHECK(holds(reduced(TN_F32, 1, 2.5F, TN_REDUCE_SUM), TN_F32, FLOATS(3.5, 3.5)));
    CHECK(holds(reduced(TN_F32, 1, NAN, TN_REDUCE_MAX), TN_F32, FLOATS(NAN, NAN)));
    CHECK(holds(reduced(TN_F16, 60000, 60000, TN_REDUCE_MEAN), TN_F16, FLOATS(60000, 60000)));
    CHECK(holds(reduced(TN_I32, 1, 2, TN_REDUCE_MEAN), TN_F32, FLOATS(1.5, 1.5)));
    CHECK(holds(reduced(TN_U8, 200, 100, TN_REDUCE_SUM), TN_U8, FLOATS(44, 44)));
    CHECK(holds(reduced(TN_I64, -5, -3, TN_REDUCE_MAX), TN_I64, FLOATS(-3, -3)));
    CHECK(holds(reduced(TN_BOOL, 0, 1, TN_REDUCE_SUM), TN_BOOL, FLOATS(1, 1)));
}

static void movements(void)
{
    tn_tensor x = rank == 1 ? vector(TN_BF16, FLOATS(4, 5, 6)) : TN_NONE;
    CHECK(holds(tn_mpi_broadcast(x, 1, device, MPI_COMM_WORLD), TN_BF16, FLOATS(4, 5, 6)));
    tn_tensor columns = tn_add(tn_iota(device, TN_I32, TN_DIMS(2, 1 + rank)), tn_int(10L * rank));
    CHECK(holds(tn_mpi_all_gather(columns, -1, MPI_COMM_WORLD), TN_I32,
                FLOATS(0, 10, 11, 1, 12, 13)));
    tn_tensor maybe_empty = tn_ones(device, TN_F32, TN_DIMS(rank));
    CHECK(holds(tn_mpi_all_gather(maybe_empty, 0, MPI_COMM_WORLD), TN_F32, FLOATS(1)));
}

static void one_rank_fails(void)
{
    tn_tensor x = tn_ones(device, TN_F32, TN_DIMS(2 + rank));
    CHECK(fails(tn_mpi_all_reduce(x, TN_REDUCE_SUM, MPI_COMM_WORLD), TN_ERROR_SHAPE,
                "on rank 1: the shape"));
    CHECK(fails(tn_mpi_all_gather(tn_take(x, vector(TN_I32, FLOATS(2)), 0), 0, MPI_COMM_WORLD),
                TN_ERROR_INDEX, "on rank 0: take"));
    CHECK(fails(tn_mpi_all_gather(tn_cast(x, rank ? TN_I32 : TN_F32), 0, MPI_COMM_WORLD),
                TN_ERROR_DTYPE, "dtype differs"));
    CHECK(fails(tn_mpi_broadcast(x, 2, device, MPI_COMM_WORLD), TN_ERROR_ARGUMENT, "root"));
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    device = tn_mpi_device(MPI_COMM_WORLD);
    bool has_two = device && strstr(tn_device_describe(device)->platform, "Portable");
    CHECK(device && (device == tn_device_default()) == (rank == 0 || !has_two));
    tn_scope_begin();
    reductions();
    movements();
    one_rank_fails();
    tn_scope_end(TN_NONE);
    tn_shutdown();
    MPI_Allreduce(MPI_IN_PLACE, &failures, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0 && failures == 0)
        puts("all passed");
    MPI_Finalize();
    return failures > 0;
}
