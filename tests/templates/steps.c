/* A step's arguments reach their fields by name, or it is refused with the name. No device is needed. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "gpucore.h"

static const char source[] = "struct Side { int extent; long long stride; };\n"
                             "struct Problem { float alpha; Side sides[2]; unsigned ends[2]; double beta; };\n"
                             "__global__ void k(float *y, Problem problem) { *y = problem.alpha; }";

typedef struct side {
    int32_t extent;
    int64_t stride;
} side;

typedef struct problem {
    float alpha;
    side sides[2];
    uint32_t ends[2];
    double beta;
} problem;

static gpucore_lang_program program;
static gpucore_step step;

static int translate(void **state) {
    (void)state;
    gpucore_lang_request request = {.source = source, .entry = "k"};
    request.device.capabilities = GPUCORE_CAPABILITY_F64;
    return (int)gpucore_lang_translate(&request, &program);
}

static int free_program(void **state) {
    (void)state;
    gpucore_lang_program_free(&program);
    return 0;
}

/* Sets all but the last side's extent, in an order of its own, and returns that side. */
static gpucore_fields begin(void) {
    static const gpucore_template k = {"k.cu", "k"};
    gpucore_step_begin(&step, &k, 32, 0);
    gpucore_fields fields = gpucore_struct_parameter(&step, "problem");
    gpucore_fields last = gpucore_struct_field(fields, "sides", 1), first = gpucore_struct_field(fields, "sides", 0);
    gpucore_set_real(fields, "beta", 0.1);
    gpucore_set_element(fields, "ends", 1, UINT32_MAX);
    gpucore_set_element(fields, "ends", 0, 7);
    gpucore_set_integer(last, "stride", -((int64_t)1 << 40));
    gpucore_set_integer(first, "stride", 2);
    gpucore_set_real(first, "extent", -3);
    gpucore_set_real(fields, "alpha", 0.5);
    gpucore_set_buffer(&step, "y", NULL, 0);
    return last;
}

static gpucore_status bind_and_pack(gpucore_step_arguments *arguments) {
    const gpucore_binding *binding = NULL;
    GPUCORE_TRY(gpucore_step_bind(&step, &program, &binding));
    return gpucore_step_pack(&step, binding, NULL, arguments);
}

static void check_refused(const char *message) {
    gpucore_step_arguments arguments;
    assert_int_equal(bind_and_pack(&arguments), GPUCORE_ERROR_UNSUPPORTED);
    assert_string_equal(gpucore_last_error(), message);
}

static void values_take_their_fields_places_and_types(void **state) {
    (void)state;
    gpucore_step_arguments arguments;
    gpucore_set_integer(begin(), "extent", INT32_MAX);
    assert_int_equal(bind_and_pack(&arguments), GPUCORE_OK);
    static const problem expected = {0.5f, {{-3, 2}, {INT32_MAX, -((int64_t)1 << 40)}}, {7, UINT32_MAX}, 0.1};
    assert_int_equal(arguments.count, 2);
    assert_int_equal(arguments.args[1].opaque[2], sizeof expected);
    assert_memory_equal(gpucore_arg_pointer(&arguments.args[1]), &expected, sizeof expected);
}

static void a_mistake_is_named(void **state) {
    (void)state;
    begin();
    check_refused("k.cu: problem.sides[1].extent is not set");
    gpucore_set_integer(begin(), "length", 1);
    check_refused("k.cu: problem.sides[1].length is no field");
    gpucore_set_integer(begin(), "stride", 1);
    check_refused("k.cu: problem.sides[1].stride is set twice");
    gpucore_set_element(begin(), "extent", 1, 1);
    check_refused("k.cu: problem.sides[1].extent[1] is past the end of its array");
    gpucore_set_divisor(begin(), "extent", 1);
    check_refused("k.cu: problem.sides[1].extent can't hold this kind of value");
    gpucore_set_integer(begin(), "extent", (int64_t)1 << 31);
    check_refused("k.cu: problem.sides[1].extent can't hold 2147483648");
    gpucore_set_real(begin(), "extent", 0.5);
    check_refused("k.cu: problem.sides[1].extent takes only whole numbers");
    begin();
    gpucore_set_scratch(&step, "x", 0);
    check_refused("k.cu: x is no parameter");

    gpucore_fields last = begin();
    for (int i = 0; i < GPUCORE_MAX_SETTINGS; i++) gpucore_set_integer(last, "extent", 1);
    check_refused("k.cu: a step may have 320 settings, for 32 parameters of 2560 bytes");
}

static void a_later_launch_must_set_the_same_fields(void **state) {
    (void)state;
    const gpucore_binding *binding = NULL;
    gpucore_step_arguments arguments;
    gpucore_set_integer(begin(), "extent", 1);
    assert_int_equal(gpucore_step_bind(&step, &program, &binding), GPUCORE_OK);
    begin();
    assert_int_equal(gpucore_step_pack(&step, binding, NULL, &arguments), GPUCORE_ERROR_UNSUPPORTED);
    gpucore_set_integer(begin(), "stride", 1);
    assert_int_equal(gpucore_step_pack(&step, binding, NULL, &arguments), GPUCORE_ERROR_UNSUPPORTED);
}

static void a_text_is_part_of_the_key(void **state) {
    (void)state;
    const char *const texts[] = {"x + y", "x - y"};
    gpucore_instance instances[2];
    for (int i = 0; i < 2; i++) {
        begin();
        gpucore_define_text(&step.instance, "EXPRESSION", texts[i]);
        instances[i] = step.instance;
    }
    assert_memory_not_equal(&instances[0], &instances[1], gpucore_instance_key_size(&instances[0]));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_take_their_fields_places_and_types),
        cmocka_unit_test(a_mistake_is_named),
        cmocka_unit_test(a_later_launch_must_set_the_same_fields),
        cmocka_unit_test(a_text_is_part_of_the_key),
    };
    return cmocka_run_group_tests(tests, translate, free_program);
}
