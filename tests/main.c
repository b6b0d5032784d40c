/* Runs the tests. CK_RUN_CASE picks one area, and --list names them. */
#include "tests/support.h"

int main(int argc, char **argv)
{
    static void (*const areas[])(Suite *) = {
        add_elementwise_tests, add_program_tests,  add_line_tests,   add_shape_tests,
        add_long_row_tests,    add_meaning_tests,  add_random_tests, add_moving_tests,
        add_growth_tests,      add_process_tests,  add_matmul_tests, add_reduce_tests,
        add_type_tests,        add_accuracy_tests, add_view_tests,   add_index_tests,
        add_fusion_tests,      add_handle_tests,   add_error_tests,  add_io_tests,
        add_device_tests,      add_interop_tests};
    bool lists = argc > 1 && strcmp(argv[1], "--list") == 0;
    if (lists)
        setenv("TENSORCL_TEST_LIST", "1", 1);
    Suite *suite = suite_create("tensorcl");
    for (int i = 0; i < COUNT_OF(areas); i++)
        areas[i](suite);
    SRunner *runner = srunner_create(suite);
    if (!lists)
        srunner_run_all(runner, CK_ENV);
    bool passed = lists || (srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0);
    srunner_free(runner);
    return !passed;
}
