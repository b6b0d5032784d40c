#!/bin/sh
# tests/mpi.c on two ranks of this machine, over shared memory only.
# shellcheck source=tests/expect.sh
. "${srcdir:?}/tests/expect.sh"

expect 0 'all passed' env POCL_DEVICES='pthread pthread' timeout 600 \
    mpirun -n 2 --allow-run-as-root --oversubscribe --mca pml ob1 --mca btl self,vader \
    --mca oob_tcp_if_include lo --mca plm isolated tests/mpi
finish
