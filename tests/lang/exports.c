/* The layouts of struct parameters, and a program's way through the disk cache. */
#include "translating.h"

static const char *const structs =
    "struct Axis { short from; long long steps[2][3]; };\n"
    "struct Problem { bool is_last; Axis axes[2]; float2 scale; __half gain; };\n"
    "__constant__ int table[3] = {1, 2, 3};\n"
    "__global__ void k(int *p, Problem problem) { assert(p); *p = table[problem.axes[1].from]; }";

static void assert_field(const gpucore_lang_field *field, gpucore_lang_field expected) {
    assert_string_equal(field->name, expected.name);
    assert_int_equal(field->kind, expected.kind);
    assert_int_equal(field->offset, expected.offset);
    assert_int_equal(field->size, expected.size);
    assert_int_equal(field->length, expected.length);
    assert_int_equal(field->field_count, expected.field_count);
}

static void assert_describes_structs(const gpucore_lang_program *program) {
    assert_int_equal(program->parameters[0].field_count, 0);
    assert_int_equal(program->parameters[1].field_count, 4);
    const gpucore_lang_field *problem = program->parameters[1].fields, *axis = problem[1].fields;
    assert_field(&problem[0], (gpucore_lang_field){"is_last", GPUCORE_LANG_PARAMETER_BOOL, 0, 1, 0, NULL, 0});
    assert_field(&problem[1], (gpucore_lang_field){"axes", GPUCORE_LANG_PARAMETER_STRUCT, 8, 56, 2, NULL, 2});
    assert_field(&problem[2], (gpucore_lang_field){"scale", GPUCORE_LANG_PARAMETER_STRUCT, 120, 8, 0, NULL, 2});
    assert_field(&problem[3], (gpucore_lang_field){"gain", GPUCORE_LANG_PARAMETER_FLOAT, 128, 2, 0, NULL, 0});
    assert_field(&axis[0], (gpucore_lang_field){"from", GPUCORE_LANG_PARAMETER_SIGNED, 0, 2, 0, NULL, 0});
    assert_field(&axis[1], (gpucore_lang_field){"steps", GPUCORE_LANG_PARAMETER_SIGNED, 8, 8, 6, NULL, 0});
    assert_field(&problem[2].fields[1], (gpucore_lang_field){"y", GPUCORE_LANG_PARAMETER_FLOAT, 4, 4, 0, NULL, 0});
}

static void a_struct_parameter_lists_its_fields(void **state) {
    (void)state;
    gpucore_lang_program program = translated(request_for(GPUCORE_LANG_CUDA, structs));
    assert_describes_structs(&program);
    gpucore_lang_program_free(&program);
}

static void a_saved_program_comes_back_whole(void **state) {
    (void)state;
    gpucore_lang_program program = translated(request_for(GPUCORE_LANG_CUDA, structs)), restored;
    const char *const faults[] = {"the first", "the second"};
    program.faults = faults;
    program.fault_count = 2;
    gpucore_text saved = {0}, saved_again = {0};
    gpucore_lang_program_save(&program, &saved);
    assert_true(gpucore_lang_program_restore(&saved, &restored));
    assert_string_equal(restored.text, program.text);
    assert_string_equal(restored.symbol, program.symbol);
    gpucore_lang_program_free(&program);

    assert_describes_structs(&restored);
    assert_string_equal(restored.parameters[1].type_name, "Problem");
    assert_string_equal(restored.constants->name, "table");
    assert_memory_equal(restored.constant_data, ((const int32_t[]){1, 2, 3}), 12);
    assert_string_equal(restored.faults[1], "the second");

    gpucore_lang_program_save(&restored, &saved_again); /* no address is among the bytes */
    assert_int_equal(saved_again.length, saved.length);
    assert_memory_equal(saved_again.data, saved.data, saved.length);
    gpucore_text_free(&saved);
    gpucore_text_free(&saved_again);
    gpucore_lang_program_free(&restored);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_struct_parameter_lists_its_fields),
        cmocka_unit_test(a_saved_program_comes_back_whole),
    };
    return cmocka_run_group_tests_name("exports", tests, NULL, NULL);
}
