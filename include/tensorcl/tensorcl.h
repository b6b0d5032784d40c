/* libtensorcl: lazy, fused tensors on any OpenCL device. This header includes the whole API but
 * opencl.h and mpi.h.
 *
 * Three rules hold throughout:
 *  - Operations borrow their arguments and return a new handle that the caller owns.
 *  - A failed operation returns an error tensor, which later operations pass on.
 *  - Every call but tn_shutdown is thread-safe. */
#ifndef TENSORCL_TENSORCL_H
#define TENSORCL_TENSORCL_H

#include <tensorcl/apply.h>
#include <tensorcl/assemble.h>
#include <tensorcl/create.h>
#include <tensorcl/device.h>
#include <tensorcl/dlpack.h>
#include <tensorcl/elementwise.h>
#include <tensorcl/eval.h>
#include <tensorcl/gradient.h>
#include <tensorcl/index.h>
#include <tensorcl/io.h>
#include <tensorcl/linalg.h>
#include <tensorcl/network.h>
#include <tensorcl/order.h>
#include <tensorcl/parallel.h>
#include <tensorcl/profile.h>
#include <tensorcl/random.h>
#include <tensorcl/read.h>
#include <tensorcl/reduce.h>
#include <tensorcl/tensor.h>
#include <tensorcl/tune.h>
#include <tensorcl/types.h>
#include <tensorcl/views.h>

#endif
