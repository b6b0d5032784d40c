/* The .cl files of this folder, embedded at build time. jit/template.h explains their notation. */
#ifndef KERNELS_KERNELS_H
#define KERNELS_KERNELS_H

extern const char tni_cpu_cl[], tni_cpu_double_cl[], tni_float_cl[], tni_gpu_cl[], tni_integer_cl[],
    tni_memory_cl[], tni_memory_cpu_cl[], tni_product_cpu_cl[], tni_product_gpu_cl[],
    tni_random_cl[], tni_sort_cl[], tni_sort_cpu_cl[], tni_sort_gpu_cl[];

#endif
