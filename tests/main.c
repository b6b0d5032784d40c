/* The tests of the library as it is installed. */
#include "tests/support.h"

int main(int argc, char **argv)
{
    static void (*const areas[])(Suite *) = {
        add_elementwise_tests, add_program_tests,  add_line_tests,   add_shape_tests,
        add_long_row_tests,    add_meaning_tests,  add_random_tests, add_moving_tests,
        add_growth_tests,      add_process_tests,  add_matmul_tests, add_reduce_tests,
        add_type_tests,        add_accuracy_tests, add_view_tests,   add_index_tests,
        add_fusion_tests,      add_handle_tests,   add_error_tests,  add_io_tests,
        add_device_tests,      add_interop_tests,  add_thread_tests, add_gradient_tests,
        add_safetensors_tests};
    return run_areas(areas, COUNT_OF(areas), argc, argv);
}
