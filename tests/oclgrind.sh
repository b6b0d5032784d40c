#!/bin/sh
# Run by `make check-oclgrind`: small tests on Oclgrind, which reports any access out of bounds, race,
# divergent barrier or misuse of the API.
# shellcheck source=tests/expect.sh
. "${srcdir:?}/tests/expect.sh"
export TENSORCL_CACHE_DIR="$scratch/cache"

simulate() {
    oclgrind --check-api --data-races --uniform-writes --num-threads 2 --build-options -cl-opt-disable \
        tests/tensorcl-tests >"$scratch/log" 2>&1
    cat "$scratch/log"
    [ "$(grep -cv -e '^Running suite' -e '^100%: Checks' "$scratch/log")" = 0 ]
}

for TENSORCL_SCHEDULE in cpu gpu; do
    for CK_RUN_CASE in views index reduce_dtypes reduce_stages programs_a; do
        export TENSORCL_SCHEDULE CK_RUN_CASE TENSORCL_TEST_PROGRAMS=12
        expect 0 '100%: Checks' simulate
    done
done

# A platform with no devices, beside one that works.
mkdir "$scratch/vendors"
cp /etc/OpenCL/vendors/pocl.icd "$scratch/vendors"
find /usr/lib -name liboclgrind-rt-icd.so >"$scratch/vendors/oclgrind.icd"
expect 0 '0: Oclgrind' env OCL_ICD_VENDORS="$scratch/vendors" POCL_DEVICES=none ./tensorcl devices
finish
