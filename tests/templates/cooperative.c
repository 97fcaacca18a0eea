/* No driver for a CPU has workgroup matrices or bf16 ones, so their modules are only made, and given to spirv-val.
 * Usage: cooperative SPIRV_VAL */
#define _POSIX_C_SOURCE 200809L
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

#include <cmocka.h>

#include "gpucore.h"

static char command[1024];
static const gpucore_device_info info = {
    .name = "absent", .kind = GPUCORE_DEVICE_DISCRETE, .max_threads = 1024, .compute_units = 100};
static const gpucore_device_traits traits = {
    .language = {.target = GPUCORE_LANG_SPIRV, .subgroup_size = 32, .push_constant_bytes = 256},
    .wave_size = 32,
    .shared_bytes = 48 << 10,
    .f16 = {{16, 16, 16}, {32, 32, 16}},
    .bf16 = {{16, 16, 16}, {32, 32, 16}},
    .i8 = {{16, 16, 32}, {32, 32, 32}}};

static void validate(const gpucore_instance *instance) {
    gpucore_arena arena = {0};
    gpucore_lang_request request;
    gpucore_lang_program program;
    assert_int_equal(gpucore_instance_request(instance, &arena, &request), GPUCORE_OK);
    request.device = traits.language;
    if (gpucore_lang_translate(&request, &program) != GPUCORE_OK) fail_msg("%s", gpucore_last_error());
    FILE *validator = popen(command, "w"); /* NOLINT(cert-env33-c): the build names it */
    assert_non_null(validator);
    assert_int_equal(fwrite(program.text, 1, program.text_bytes, validator), program.text_bytes);
    assert_int_equal(pclose(validator), 0);
    gpucore_lang_program_free(&program);
    gpucore_arena_free(&arena);
}

static void validate_product(const char *engine, gpucore_type type, int is_plain) {
    gpucore_product product = {.k = 1024, .alpha = 1, .beta = !is_plain, .bias_operand = GPUCORE_B};
    product.tensors[GPUCORE_A].type = product.tensors[GPUCORE_B].type = type;
    product.tensors[GPUCORE_C].type = type == GPUCORE_I8 ? GPUCORE_I32 : type;
    product.dimensions[GPUCORE_A] = (gpucore_dimension){1024, 1024, 1, 1024, 0};
    product.dimensions[GPUCORE_B] = (gpucore_dimension){1024, is_plain ? 1024 : 1, is_plain ? 1 : 1024, 1, 0};

    const gpucore_hardware hardware = {&info, &traits};
    const gpucore_chooser chooser = gpucore_chooser_for(hardware);
    const gpucore_product_class problem = gpucore_product_classify(&product);
    gpucore_config request, config;
    gpucore_step steps[2];
    assert_int_equal(gpucore_config_parse(engine, &request), GPUCORE_OK);
    assert_int_equal(gpucore_chooser_pick(&chooser, &problem, &request, &config), GPUCORE_OK);
    gpucore_product_steps(hardware, &product, &problem, &config, NULL, steps);
    validate(&steps[0].instance);
}

static void every_type_makes_a_valid_module(void **state) {
    const gpucore_type types[] = {GPUCORE_F16, GPUCORE_BF16, GPUCORE_I8};
    for (size_t i = 0; i < sizeof types / sizeof types[0]; i++)
        for (int is_plain = 0; is_plain < 2; is_plain++) validate_product(*state, types[i], is_plain);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {{"coopmat", every_type_makes_a_valid_module, .initial_state = "coopmat"},
                                       {"coopmat2", every_type_makes_a_valid_module, .initial_state = "coopmat2"}};
    if (argc != 2) return 2;
    snprintf(command, sizeof command, "'%s' --target-env vulkan1.3 -", argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
