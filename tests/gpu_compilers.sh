#!/bin/sh
# Compiles a GPU kernel of each family for NVIDIA, AMD and Intel, without running any. Start it in a
# build folder, with clang-15, libclc-15, ptxas and ocloc at hand.
# shellcheck source=tests/expect.sh
. "$(dirname "$0")/expect.sh"
tool=$PWD/tensorcl
cd "$scratch" || exit

# Writes FAMILY_1.cl and so on.
family() {
    name=$1
    shift
    TENSORCL_SCHEDULE=gpu TENSORCL_GEMM=generated "$tool" explain --source "$@" | awk -v name="$name" '
        /^kernel [0-9]+:/ { file = "" }
        /^#pragma OPENCL FP_CONTRACT OFF/ { file = name "_" ++count ".cl" }
        file { print > file }'
    expect 0 '' test -s "${name}_1.cl"
}
a=a=f32:1024x1024 b=b=f32:1024x1024
family map 'where(a > b, tanh(a), a*b)' $a $b
family transpose 'a.T + b' $a $b
family softmax 'softmax(a)' $a
family sums 'sum(a, axis=0), max(a)' $a
family scan 'cumsum(a, 1)' $a
family sort 'sort(a.reshape(-1))' $a
family select 'topk(a, 5)' $a
family scatter "scatter(a, i, b, 0, 'add')" $a $b i=i32:1024x1024:0:1024
family segments "scatter(zeros(9000000), i, c, 0, 'add')" c=f32:100000 i=i32:100000:0:1000
family random 'random_normal((512, 512))'
family product 'maximum(a @ b.T, 0)' $a $b
family few_rows 'a[:4] @ h' $a h=f16:1024x1024

for_target() {
    clang-15 -x cl -cl-std=CL1.2 -O3 -w -S -Xclang -finclude-default-header -Xclang -mlink-builtin-bitcode \
        -Xclang "/usr/lib/clc/$1" "$2" -o "$3" -target "$4" "$5" -nogpulib
}

# Each prints what is wrong, in brackets.
nvidia() {
    for_target nvptx64--nvidiacl.bc "$1" "$1.ptx" nvptx64--nvidiacl -march=sm_80 &&
        ptxas -v -arch=sm_90 "$1.ptx" -o /dev/null 2>"$1.log" &&
        echo "[$(grep spill "$1.log" | grep -v ' 0 bytes spill stores, 0 bytes spill loads')]"
}
amd() {
    for_target gfx906-amdgcn-mesa-mesa3d.bc "$1" "$1.s" amdgcn-mesa-mesa3d -mcpu=gfx906 &&
        echo "[$(grep 'Spill' "$1.s" | head -n 1)]"
}
intel() {
    ocloc compile -device dg2 -file "$1" -options -w -out_dir intel >"$1.log" &&
        echo "[$(grep -i spill "$1.log")]"
}

for source in *.cl; do
    for vendor in nvidia amd intel; do expect 0 '[]' $vendor "$source"; done
done
expect 0 'ld.global.v4' cat map_1.cl.ptx
expect 0 'load_dwordx4' cat map_1.cl.s
finish
