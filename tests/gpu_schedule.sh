#!/bin/sh
# The whole suite under the GPU schedule, whatever the device.
TENSORCL_SCHEDULE=gpu exec tests/tensorcl-tests
