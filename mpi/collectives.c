/* Collectives over MPI, through host memory and the public API. */
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tensorcl/mpi.h>
#include <tensorcl/tensorcl.h>

/* What each rank tells the others first, so that all of them go on or none does. */
typedef struct offer {
    tn_status status;
    tn_dtype dtype;
    tn_dims shape;
    char cause[256];
} offer;

typedef struct collective {
    const char *name;
    MPI_Comm communicator;
    int rank, size;
    offer *offers;
    void *sent, *received;
    tn_tensor error; /* TN_NONE until something fails */
} collective;

static bool fail(collective *c, tn_status status, int rank, const char *cause)
{
    char message[512];
    snprintf(message, sizeof message, "%s: on rank %d: %s", c->name, rank, cause);
    if (c->error.id == 0)
        c->error = tn_error(status, message);
    return false;
}

static bool sent(collective *c, int code)
{
    char cause[MPI_MAX_ERROR_STRING] = "";
    if (code != MPI_SUCCESS)
        MPI_Error_string(code, cause, &(int){0});
    return code == MPI_SUCCESS || fail(c, TN_ERROR_DEVICE, c->rank, cause);
}

static collective begin(const char *name, MPI_Comm communicator)
{
    collective c = {name, communicator, .size = 1};
    tn_scope_begin();
    if (sent(&c, MPI_Comm_rank(communicator, &c.rank)))
        sent(&c, MPI_Comm_size(communicator, &c.size));
    return c;
}

static tn_tensor end(collective *c, tn_tensor result)
{
    free(c->offers);
    free(c->sent);
    free(c->received);
    return tn_scope_end(c->error.id ? c->error : result);
}

static int64_t size_of(tn_dims shape)
{
    int64_t size = 1;
    for (int i = 0; i < shape.count; i++)
        size *= shape.at[i];
    return size;
}

static size_t bytes_of(const offer *o)
{
    return (size_t)size_of(o->shape) * tn_dtype_size(o->dtype);
}

/* Whether `ready` holds on every rank. It is false where memory ran out. */
static bool all_have_memory(collective *c, bool ready)
{
    int lacking = ready ? -1 : c->rank;
    return sent(c, MPI_Allreduce(MPI_IN_PLACE, &lacking, 1, MPI_INT, MPI_MAX, c->communicator)) &&
           ((ready && lacking < 0) || fail(c, TN_ERROR_MEMORY, lacking, "out of host memory"));
}

/* Reads this rank's tensor into `sent`, and learns of all the others. */
static bool exchange_offers(collective *c, tn_tensor x)
{
    offer own = {tn_check(x), tn_dtype_of(x), tn_shape(x), ""};
    if (own.status == TN_OK && tn_size(x) > INT_MAX)
        own.status = tn_check(tn_error(TN_ERROR_SHAPE, "the tensor has 2^31 elements or more"));
    c->offers = calloc((size_t)c->size, sizeof own);
    c->sent = malloc(own.status == TN_OK ? bytes_of(&own) + 1 : 1);
    if (c->error.id || !all_have_memory(c, c->offers && c->sent))
        return false;
    if (own.status == TN_OK)
        own.status = tn_into_data(x, c->sent, bytes_of(&own));
    snprintf(own.cause, sizeof own.cause, "%s", own.status == TN_OK ? "" : tn_last_error());
    if (!sent(c, MPI_Allgather(&own, sizeof own, MPI_BYTE, c->offers, sizeof own, MPI_BYTE,
                               c->communicator)))
        return false;
    for (int rank = 0; rank < c->size; rank++)
        if (c->offers[rank].status != TN_OK)
            return fail(c, c->offers[rank].status, rank, c->offers[rank].cause);
    return true;
}

static bool offers_agree_from_axis(collective *c, int first)
{
    const offer *o = c->offers;
    for (int rank = 1; rank < c->size; rank++) {
        bool same = o[rank].shape.count == o->shape.count;
        for (int i = first; same && i < o->shape.count; i++)
            same = o[rank].shape.at[i] == o->shape.at[i];
        if (o[rank].dtype != o->dtype)
            return fail(c, TN_ERROR_DTYPE, rank, "the dtype differs from that on rank 0");
        if (!same)
            return fail(c, TN_ERROR_SHAPE, rank, "the shape does not fit that on rank 0");
    }
    return true;
}

/* f16 and bf16 are only ever moved. */
static MPI_Datatype datatype_of(tn_dtype dtype)
{
    const MPI_Datatype types[] = {
        [TN_BOOL] = MPI_C_BOOL,  [TN_I8] = MPI_INT8_T,     [TN_I16] = MPI_INT16_T,
        [TN_I32] = MPI_INT32_T,  [TN_I64] = MPI_INT64_T,   [TN_U8] = MPI_UINT8_T,
        [TN_U16] = MPI_UINT16_T, [TN_U32] = MPI_UINT32_T,  [TN_U64] = MPI_UINT64_T,
        [TN_F16] = MPI_UINT16_T, [TN_BF16] = MPI_UINT16_T, [TN_F32] = MPI_FLOAT,
        [TN_F64] = MPI_DOUBLE};
    return types[dtype];
}

static tn_tensor upload(tn_device *device, const offer *o, const void *data)
{
    return tn_from_data(device ? device : tn_device_default(), o->dtype, o->shape, data,
                        bytes_of(o));
}

/* MPI_MAX may drop NaN. */
// NOLINTNEXTLINE(readability-non-const-parameter): MPI sets the signature
static void float_maximum(void *other, void *own, int *count, MPI_Datatype *type)
{
    for (int i = 0; i < *count; i++) {
        if (*type == MPI_FLOAT &&
            (((float *)other)[i] > ((float *)own)[i] || isnan(((float *)other)[i])))
            ((float *)own)[i] = ((float *)other)[i];
        if (*type == MPI_DOUBLE &&
            (((double *)other)[i] > ((double *)own)[i] || isnan(((double *)other)[i])))
            ((double *)own)[i] = ((double *)other)[i];
    }
}

static bool reduce_in_place(collective *c, tn_reduction reduction)
{
    tn_dtype dtype = c->offers->dtype;
    MPI_Op op = dtype == TN_BOOL ? MPI_LOR : reduction == TN_REDUCE_MAX ? MPI_MAX : MPI_SUM;
    bool own_op = op == MPI_MAX && (dtype == TN_F32 || dtype == TN_F64);
    if (own_op && !sent(c, MPI_Op_create(float_maximum, true, &op)))
        return false;
    int code = MPI_Allreduce(MPI_IN_PLACE, c->sent, (int)size_of(c->offers->shape),
                             datatype_of(dtype), op, c->communicator);
    if (own_op)
        MPI_Op_free(&op);
    return sent(c, code);
}

tn_tensor tn_mpi_all_reduce(tn_tensor x, tn_reduction reduction, MPI_Comm communicator)
{
    collective c = begin("mpi_all_reduce", communicator);
    tn_tensor alone; /* checks the arguments, and has the result's dtype */
    tn_all_reduce(&x, 1, reduction, &alone);
    tn_dtype dtype = tn_dtype_of(alone);
    /* Some MPI libraries let sums of 8 and 16 bits saturate. */
    tn_dtype wide = dtype == TN_BOOL || tn_dtype_size(dtype) >= 4 ? dtype
                    : tn_dtype_limits(dtype).epsilon > 0          ? TN_F32
                                                                  : TN_I32;
    if (!exchange_offers(&c, tn_cast(alone, wide)) || !offers_agree_from_axis(&c, 0) ||
        !reduce_in_place(&c, reduction))
        return end(&c, TN_NONE);
    tn_tensor result = upload(tn_device_of(x), c.offers, c.sent);
    return end(
        &c, tn_cast(reduction == TN_REDUCE_MEAN ? tn_div(result, tn_int(c.size)) : result, dtype));
}

tn_tensor tn_mpi_broadcast(tn_tensor x, int root, tn_device *device, MPI_Comm communicator)
{
    collective c = begin("mpi_broadcast", communicator);
    tn_tensor own = c.rank == root ? x : tn_bool(false);
    if (root < 0 || root >= c.size)
        own = tn_error(TN_ERROR_ARGUMENT, "the root is not one of the ranks");
    else if (!tn_device_describe(device))
        own = tn_error(tn_last_status(), tn_last_error());
    if (!exchange_offers(&c, own))
        return end(&c, TN_NONE);
    const offer *o = &c.offers[root];
    void *data = c.rank == root ? c.sent : (c.received = malloc(bytes_of(o) + 1));
    bool done =
        all_have_memory(&c, data) && sent(&c, MPI_Bcast(data, (int)size_of(o->shape),
                                                        datatype_of(o->dtype), root, communicator));
    return end(&c, done ? upload(device, o, data) : TN_NONE);
}

/* Along the first axis. Leaves the whole's shape in the first offer. */
static bool gather(collective *c)
{
    int64_t total = 0;
    int64_t length = 0;
    for (int rank = 0; rank < c->size; rank++) {
        total += size_of(c->offers[rank].shape);
        length += c->offers[rank].shape.at[0];
    }
    if (total > INT_MAX)
        return fail(c, TN_ERROR_SHAPE, c->rank, "the result would have 2^31 elements or more");
    int *counts = calloc(2 * (size_t)c->size + 1, sizeof *counts);
    c->received = malloc((size_t)total * tn_dtype_size(c->offers->dtype) + 1);
    bool done = all_have_memory(c, counts && c->received);
    if (done) {
        int *starts = counts + c->size;
        for (int rank = 0; rank < c->size; rank++) {
            counts[rank] = (int)size_of(c->offers[rank].shape);
            starts[rank + 1] = starts[rank] + counts[rank];
        }
        MPI_Datatype type = datatype_of(c->offers->dtype);
        done = sent(c, MPI_Allgatherv(c->sent, counts[c->rank], type, c->received, counts, starts,
                                      type, c->communicator));
    }
    free(counts);
    c->offers->shape.at[0] = length;
    return done;
}

tn_tensor tn_mpi_all_gather(tn_tensor x, int64_t axis, MPI_Comm communicator)
{
    collective c = begin("mpi_all_gather", communicator);
    if (!exchange_offers(&c, tn_swap_dims(x, 0, axis)) || !offers_agree_from_axis(&c, 1) ||
        !gather(&c))
        return end(&c, TN_NONE);
    return end(&c, tn_swap_dims(upload(tn_device_of(x), c.offers, c.received), 0, axis));
}

/* Of the same platform too, since one piece of hardware can stand in several. */
static bool is_like(tn_device *device, const tn_device_info *model)
{
    const tn_device_info *info = tn_device_describe(device);
    return !info->added && info->type == model->type &&
           strcmp(info->platform, model->platform) == 0;
}

tn_device *tn_mpi_device(MPI_Comm communicator)
{
    collective c = begin("mpi_device", communicator);
    MPI_Comm machine = MPI_COMM_NULL;
    int turn = 0;
    bool known = sent(&c, MPI_Comm_split_type(communicator, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL,
                                              &machine)) &&
                 sent(&c, MPI_Comm_rank(machine, &turn)) && sent(&c, MPI_Comm_free(&machine));
    tn_release(end(&c, TN_NONE));
    tn_device *device = known ? tn_device_default() : NULL;
    if (!device || getenv("TENSORCL_DEVICE"))
        return device;
    const tn_device_info *model = tn_device_describe(device);
    for (int index = model->index; turn > 0; turn -= is_like(device, model)) {
        index = (index + 1) % tn_device_count();
        device = tn_device_get(index);
    }
    return device;
}
