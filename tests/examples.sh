#!/bin/sh
# The programs in examples/.
# shellcheck source=tests/expect.sh
. "${srcdir:?}/tests/expect.sh"
export POCL_DEVICES='pthread pthread'

expect 0 'devices: 0 pixels differ' examples/many_devices
expect 0 '0 1 2 4 5 8 10 13' examples/own_kernel
finish
