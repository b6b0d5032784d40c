#!/bin/sh
# The tensorcl tool, as it is typed.
# shellcheck source=tests/expect.sh
. "${srcdir:?}/tests/expect.sh"
tool=$PWD/tensorcl
cd "$scratch" || exit

gives() { expect 0 "$2" "$tool" eval "$1" m=m.npy v=v.npy; }
refuses() { expect 1 "$2" "$tool" eval "$1" m=m.npy v=v.npy; }

expect 0 'default)' "$tool" devices
expect 0 softmax "$tool" --help
expect 0 '' "$tool" eval 'arange(0, 6, 1, f32).reshape(2, 3), arange(2, -1, -1, i32)' -o m.npy -o v.npy

# Precedence, as Python has it.
gives '-2**2' '-4'
gives '2**3**2' '512'
gives '2**-1.0' '0.5'
gives '1 + 2*3 - 7//2 % 2' '6'
gives '1 | 6 ^ 3 & 0x5 << 1' '5'
gives '1 + 1 == 2 | 0' 'True'
gives '~1 + 1e1' '8'
gives '1 + m @ v * 2' '[ 3, 21]'

# Steps, results, views, calls.
gives 't = v + 1; t = t*t; t, 5;' '[9, 4, 1]
i32[3]
5'
gives 'm.T[::-1, 1]' '[5, 4, 3]'
gives 'm[..., None][-1, 1:]' 'f32[2, 1]'
gives 'm[:, v][0]' '[2, 1, 0]'
gives 'np.clip(m, None, 2).sum(axis=0, keepdims=True) / m.shape[0]' '[[  1, 1.5,   2]]'
gives 'transpose(m).astype(np.uint8)' 'u8[3, 2]'
gives 'slice_assign(v, s_[1:], 7)' '[2, 7, 7]'
gives 'add_n([v, v, 1])' '[5, 3, 1]'
gives 'a, b = sort_with_indices(v); a + 10*b' '[20, 11,  2]'
gives 'm[m > 2]' '[3, 4, 5]'
gives 'm[v // 2, v]' '[5, 1, 0]'
gives 'm[:, None][0, :, v]' 'f32[3, 1]'
gives 'linspace(0.1, 1, 1, dtype=f64)' '[0.1]'

refuses 'm + * v' "column 5: expected a name, a number or '('
  m + * v
      ^"
refuses '(m + v' "column 7: expected ',' or ')'"
refuses 'm v' 'column 3: expected an operator'
refuses '0 < v < 2' 'column 7: comparisons do not chain'
refuses 'm + w' "column 5: 'w' is not defined"
refuses 'frob(m)' "no function 'frob'"
refuses 'sum(m, axes=0)' "no parameter 'axes'"
refuses 'exp(m, v)' 'one argument too many'
refuses 'm @ m' 'column 3: matmul: the shapes [2, 3] and [2, 3]'
refuses 'a, b = v; a' 'expected 2 results'
refuses 'scatter(v, v, v, 0, "sum")' "expected 'assign'"
refuses 'm[2]' 'index 2 is out of range'
refuses 'm[v]' 'out of range for an axis of size 2'
refuses '99999999999999999999' 'does not fit in 64 bits'
refuses "$(printf '%0200d' 0 | tr 0 '(')" 'limited to 100 levels'

expect 1 'a: cannot load absent.npy' "$tool" eval a a=absent.npy
header='{"w:0":{"dtype":"U8","shape":[2],"data_offsets":[0,2]}}'
printf '\100\0\0\0\0\0\0\0%-64sAB' "$header" >model.safetensors
expect 0 '[130, 132]' "$tool" eval 'v + w' w=model.safetensors:w:0 v=model.safetensors
expect 1 'no such tensor' "$tool" eval w w=model.safetensors:x
expect 1 'a random input is' "$tool" eval a a=f32:3y4
expect 1 'limit' "$tool" eval a a=f32:9999999x9999999
expect 1 'once for each result' "$tool" eval '1, 2' -o one.npy
expect 2 'no option --json' "$tool" eval 1 --json
expect 2 'a positive number' "$tool" tune --seconds soon
expect 2 usage "$tool"
expect 2 "'evl' is not a command" "$tool" evl
mkdir no-vendors
expect 1 'pocl-opencl-icd' env OCL_ICD_VENDORS="$scratch/no-vendors" "$tool" devices

expect 0 '1 kernel on' "$tool" explain 'exp(a)*2' a=f16:8x8
expect 0 '2 kernels on' env TENSORCL_FUSION=0 "$tool" explain 'exp(a)*2' a=f16:8x8
expect 0 'void map_exp_mul(' "$tool" explain 'exp(a)*2' a=f16:8x8 --source
expect 0 'label="kernel 2: sort_network"' "$tool" explain 'sort(a)' a=f32:99 --graphviz
expect 0 'tensorcl 0.' "$tool" --version
expect 0 '' env TENSORCL_PROFILE=trace.json "$tool" eval 'exp(m)' m=m.npy
expect 0 'GB/s     map_exp' cat trace.json.txt
expect 0 '"name":"map_exp","cat":"kernel"' cat trace.json
expect 0 ']' tail -n 1 trace.json
expect 0 'speed-up: ' "$tool" bench 'a*v + 1' a=i32:100x3 v=v.npy
expect 0 '"fused_kernels": 1, "unfused_kernels": 2' "$tool" bench --json 'a*v + 1' a=i32:100x3 v=v.npy
finish
