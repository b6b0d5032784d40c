#!/usr/bin/env bash
# startup.sh [GPT2_FOLDER], in a build folder: from a process's start to its first result, on cold
# caches and then on warm ones.
set -eu
caches=$(mktemp -d)
trap 'rm -rf "$caches"' EXIT
export TENSORCL_CACHE_DIR=$caches/ours POCL_CACHE_DIR=$caches/pocl CUDA_CACHE_PATH=$caches/nvidia
TIMEFORMAT='  %R s in all'

for state in cold warm; do
    echo -n "A chain, $state: "
    time bench/startup
done
for state in ${1:+cold warm}; do
    echo "GPT-2's first token, $state:"
    time examples/gpt2 "$1" 'Hello, my name is' 1 >/dev/null 2>&1
done
