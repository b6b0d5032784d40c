/* Tensors across the processes of an MPI program. Link with `pkg-config tensorcl-mpi`.
 *
 * Every rank of the communicator makes the same call. It evaluates its tensor and waits, and the
 * result is on that tensor's device. If one rank's tensor is an error, or does not fit the others,
 * every rank gets an error. A result has fewer than 2^31 elements. */
#ifndef TENSORCL_MPI_H
#define TENSORCL_MPI_H

#include <mpi.h>
#include <tensorcl/parallel.h>

/* The ranks on one machine take its devices of the default one's type in turn. TENSORCL_DEVICE, if
 * it is set, has the last word. NULL on failure. */
TN_API tn_device *tn_mpi_device(MPI_Comm communicator);

/* As tn_all_reduce, but the order of the additions is the MPI library's. */
TN_API tn_tensor tn_mpi_all_reduce(tn_tensor x, tn_reduction reduction, MPI_Comm communicator);

/* The tensor of rank `root`, on `device`. The other ranks' `x` is ignored, and may be TN_NONE. */
TN_API tn_tensor tn_mpi_broadcast(tn_tensor x, int root, tn_device *device, MPI_Comm communicator);

/* The ranks' tensors, joined in order along an axis. Only on that may their sizes differ. */
TN_API tn_tensor tn_mpi_all_gather(tn_tensor x, int64_t axis, MPI_Comm communicator);

#endif
