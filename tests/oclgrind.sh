#!/bin/sh
# Run by `make check-oclgrind`: small tests on Oclgrind, which reports any access out of bounds, race,
# divergent barrier or misuse of the API.
# shellcheck source=tests/expect.sh
. "${srcdir:?}/tests/expect.sh"
export TENSORCL_CACHE_DIR=/dev/null

simulate() {
    oclgrind --check-api --data-races --uniform-writes --num-threads 2 --build-options -cl-opt-disable \
        tests/tensorcl-tests >"$scratch/log" 2>&1
    cat "$scratch/log"
    # Oclgrind ignores -w, and its compiler remarks on an integer that is compared with itself.
    [ "$(grep -cv -e '^Running suite' -e '^100%: Checks' -e '^[0-9]* warnings* generated' "$scratch/log")" = 0 ]
}

for TENSORCL_SCHEDULE in cpu gpu; do
    for CK_RUN_CASE in views index reduce_dtypes reduce_stages programs_a lines_d lines_e lines_h shapes_c matmul_fusion matmul_small; do
        export TENSORCL_SCHEDULE CK_RUN_CASE TENSORCL_TEST_PROGRAMS=12 TENSORCL_TEST_TRIALS=1
        expect 0 '100%: Checks' simulate
    done
done

# A platform with no devices, beside one that works.
mkdir "$scratch/vendors"
cp /etc/OpenCL/vendors/pocl.icd "$scratch/vendors"
find /usr/lib -name liboclgrind-rt-icd.so >"$scratch/vendors/oclgrind.icd"
expect 0 '0: Oclgrind' env OCL_ICD_VENDORS="$scratch/vendors" POCL_DEVICES=none ./tensorcl devices
finish
