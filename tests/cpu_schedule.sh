#!/bin/sh
# The whole suite under the CPU schedule, whatever the device.
TENSORCL_SCHEDULE=cpu exec tests/tensorcl-tests
