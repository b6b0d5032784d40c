#!/bin/sh
# The programs in examples/.
# shellcheck source=tests/expect.sh
. "${srcdir:?}/tests/expect.sh"
export POCL_DEVICES='pthread pthread'

expect 0 'devices: 0 pixels differ' examples/many_devices
expect 0 '0 1 2 4 5 8 10 13' examples/own_kernel
# These two need their data, which CI has. The text is what the transformers library gives.
if [ -n "${GPT2_FOLDER:-}" ]; then
    expect 0 "isn't just about the way you live, but about the way you live in the world." \
        examples/gpt2 "$GPT2_FOLDER" "The meaning of life, they said, isn't" 17
    expect 0 '0 forced copies' examples/gpt2 "$GPT2_FOLDER" "The meaning of life, they said, isn't" 17
fi
if [ -n "${FASHION_MNIST:-}" ]; then
    last=$(($(./tensorcl devices | grep -c '^[0-9]') - 1))
    expect 0 'test accuracy 8' examples/train_fashion "$scratch/w.safetensors" 150 0 $last
    expect 0 'f32[10, 128]' ./tensorcl eval w "w=$scratch/w.safetensors:out.weight"
fi
finish
