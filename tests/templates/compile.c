/* Compiles every template for a GPU that need not be present: `compile sm_80`, `compile gfx942`.
 * With a second argument, it also writes the binaries into that folder. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "compile_once.h"
#include "examples.h"
#include "layers.h"

static const char *architecture, *binary_folder;
static gpucore_device_info info;
static gpucore_device_traits traits;

static int is_amd(void) { return strncmp(architecture, "gfx", 3) == 0; }

static int amd_engine(void) {
    if (!is_amd()) return GPUCORE_UNSET;
    return architecture[3] == '9' ? GPUCORE_ENGINE_MFMA : GPUCORE_ENGINE_WMMA;
}

static void describe_device(void) {
    info = (gpucore_device_info){
        .name = architecture, .kind = GPUCORE_DEVICE_DISCRETE, .max_threads = 1024, .compute_units = 100};
    traits.language.capabilities = GPUCORE_CAPABILITY_F64 | GPUCORE_CAPABILITY_F64_MATHS;
    if (is_amd()) {
        traits.language.target = GPUCORE_LANG_HIP;
        snprintf(traits.amd_target, sizeof traits.amd_target, "%s", architecture);
        traits.wave_size = architecture[3] == '9' ? 64 : 32;
        traits.shared_bytes = 64 << 10;
    } else {
        traits.language.target = GPUCORE_LANG_CUDA;
        traits.ptx_level = (int)strtol(architecture + 3, NULL, 10);
        traits.copies_words = 1;
        traits.has_clusters = traits.ptx_level == 90;
        traits.wave_size = 32;
        traits.shared_bytes = (traits.ptx_level == 90 ? 227 : 163) << 10;
    }
}

static void keep_binary(const gpucore_text *binary, const char *label) {
    static int number;
    char path[1024];
    snprintf(path, sizeof path, "%s/%02d %s", binary_folder, number++, label);
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(binary->data, 1, binary->length, file), binary->length);
    assert_int_equal(fclose(file), 0);
}

static void compile_instance(const gpucore_instance *instance, const char *label, gpucore_lang_program *program) {
    gpucore_arena arena = {0};
    gpucore_lang_request request;
    gpucore_text binary = {0};
    assert_int_equal(gpucore_instance_request(instance, &arena, &request), GPUCORE_OK);
    request.device = traits.language;
    if (gpucore_lang_translate(&request, program) != GPUCORE_OK ||
        compile_once(architecture, program->text, &binary) != GPUCORE_OK)
        fail_msg("%s: %s", label, gpucore_last_error());
    assert_memory_equal(binary.data, "\177ELF", 4);
    if (binary_folder) keep_binary(&binary, label);
    gpucore_text_free(&binary);
    gpucore_arena_free(&arena);
}

static void compile_step(const gpucore_step *step, const char *label) {
    gpucore_lang_program program;
    const gpucore_binding *binding = NULL;
    compile_instance(&step->instance, label, &program);
    if (gpucore_step_bind(step, &program, &binding) != GPUCORE_OK) fail_msg("%s: %s", label, gpucore_last_error());
    gpucore_lang_program_free(&program);
}

static gpucore_op_call call;

static void compile_call(int step_count, const char *label) {
    const int usual[GPUCORE_MAX_CALL_PARAMETERS] = {0};
    gpucore_launches launches;
    assert_true(
        gpucore_call_plan((gpucore_hardware){&info, &traits}, &call, usual, GPUCORE_DEFAULT_SCRATCH_BYTES, &launches));
    assert_int_equal(launches.count, step_count);
    for (int i = 0; i < step_count; i++) compile_step(&launches.steps[i], label);
}

/* Returns 0 if the architecture has no such config. */
static int compile_product(const gpucore_product *product, const gpucore_config *request, const char *kind) {
    gpucore_hardware hardware = {&info, &traits};
    gpucore_chooser chooser = gpucore_chooser_for(hardware);
    gpucore_product_class problem = gpucore_product_classify(product);
    gpucore_config config;
    problem.scratch_bytes = GPUCORE_DEFAULT_SCRATCH_BYTES;
    if (gpucore_chooser_pick(&chooser, &problem, request, &config) != GPUCORE_OK) return 0;

    gpucore_step steps[2];
    gpucore_plan plan;
    char label[256];
    gpucore_config_print(&config, &plan);
    int count = gpucore_product_steps(hardware, product, &problem, &config, NULL, steps);
    for (int i = 0; i < count; i++) {
        snprintf(label, sizeof label, "%s %s", i == 0 ? plan.config : "finish", kind);
        compile_step(&steps[i], label);
    }
    return 1;
}

/* 1024 cubed, with B stored as [depth, columns] or as weights are. */
static gpucore_product square_product(gpucore_type type, int b_k_major) {
    gpucore_product product = {.k = 1024, .alpha = 1, .bias_operand = GPUCORE_B};
    for (int which = GPUCORE_A; which <= GPUCORE_C; which++) product.tensors[which].type = type;
    product.dimensions[GPUCORE_A] = (gpucore_dimension){1024, 1024, 1, 1024, 0};
    product.dimensions[GPUCORE_B] = (gpucore_dimension){1024, b_k_major ? 1024 : 1, b_k_major ? 1 : 1024, 1, 0};
    return product;
}

static gpucore_config parse(const char *text) {
    gpucore_config request;
    assert_int_equal(gpucore_config_parse(text, &request), GPUCORE_OK);
    return request;
}

/* The engines without matrix units are the same code everywhere, so one architecture of each vendor gets all their
 * candidates, and the others only the first and the last. */
static int skips_candidate(int engine, size_t position, size_t count) {
    if (strcmp(architecture, "sm_90a") == 0 || strcmp(architecture, "gfx942") == 0) return 0;
    return !gpucore_engine_has_matrix_units(engine) && position > 0 && position < count - 1;
}

static int architecture_has(int engine) {
    if (!gpucore_engine_has_matrix_units(engine)) return 1;
    if (is_amd()) return engine == amd_engine();
    return engine == GPUCORE_ENGINE_MMA || engine == GPUCORE_ENGINE_STREAM_MMA ||
           (engine == GPUCORE_ENGINE_WGMMA && traits.ptx_level == 90);
}

/* A candidate may be for one layout, for I8, or for quantised weights alone. */
static int compile_candidate(const gpucore_config *config) {
    gpucore_product product = square_product(GPUCORE_I8, 1);
    if (is_amd() && config->engine == amd_engine() && config->m * config->k >= 128 * 128)
        return compile_product(&product, config, "i8 NT");
    product = square_product(config->engine == GPUCORE_ENGINE_FMA ? GPUCORE_F32 : GPUCORE_F16, 0);
    if (compile_product(&product, config, "NN")) return 1;
    /* Only NVIDIA has the asynchronous copies that fma's deep pipelines need. */
    if (config->engine == GPUCORE_ENGINE_FMA) return is_amd() && config->stages > 2;
    product = square_product(GPUCORE_F16, 1);
    if (compile_product(&product, config, "NT")) return 1;
    product.tensors[GPUCORE_B].format = GPUCORE_Q4_0;
    return compile_product(&product, config, "q4");
}

static void every_candidate(void **state) {
    (void)state;
    for (int id = 0; id < GPUCORE_ENGINE_COUNT; id++) {
        gpucore_engine engine = gpucore_engine_of(id);
        for (size_t i = 0; i < engine.candidate_count; i++) {
            if (skips_candidate(id, i, engine.candidate_count)) continue;
            if (compile_candidate(&engine.candidates[i]) != architecture_has(id))
                fail_msg("%s's candidate %zu: %s", engine.name, i,
                         architecture_has(id) ? gpucore_last_error() : "it was taken");
        }
    }
}

/* The largest tile needs the most registers, and more still if both operands are transposed. Gathering them takes
 * so many that the chooser must find a smaller one. */
static void amd_engines_take_every_layout(void **state) {
    (void)state;
    if (!is_amd()) {
        print_message("skipped: the architecture isn't AMD's\n");
        skip();
    }
    gpucore_engine engine = gpucore_engine_of(amd_engine());
    gpucore_product product = square_product(GPUCORE_BF16, 0);
    product.dimensions[GPUCORE_A] = (gpucore_dimension){1024, 1, 1024, 1024, 0};
    assert_true(compile_product(&product, &engine.candidates[0], "bf16 TN"));

    product = square_product(GPUCORE_F16, 0);
    product.dimensions[GPUCORE_A].stride = product.dimensions[GPUCORE_B].k_stride = 1025;
    gpucore_config open = parse(engine.name);
    assert_true(compile_product(&product, &open, "unaligned"));
}

static void every_kind_of_product(void **state) {
    (void)state;
    gpucore_config whole = parse("splits=1"), split = parse("splits=4");
    gpucore_product product = square_product(GPUCORE_BF16, 1);
    product.beta = 1;
    product.activation = GPUCORE_ACTIVATION_GELU;
    assert_true(compile_product(&product, &whole, "bf16 gelu"));
    assert_true(compile_product(&product, &split, "bf16 split"));

    product = square_product(GPUCORE_F64, 0);
    product.is_wide = 1;
    assert_true(compile_product(&product, &whole, "f64 wide"));

    product = square_product(GPUCORE_I8, 1);
    product.tensors[GPUCORE_C].type = GPUCORE_I32;
    assert_true(compile_product(&product, &whole, "i8"));

    product = square_product(GPUCORE_F32, 0);
    product.allows_tf32 = 1;
    assert_true(compile_product(&product, &whole, "tf32"));

    product = square_product(GPUCORE_F16, 1);
    product.tensors[GPUCORE_B].format = GPUCORE_Q4_0;
    assert_true(compile_product(&product, &whole, "q4"));
    product.dimensions[GPUCORE_A].extent = 1;
    assert_true(compile_product(&product, &whole, "q4 row"));
    product.tensors[GPUCORE_B].format = GPUCORE_Q6_K;
    product.k = product.dimensions[GPUCORE_A].stride = product.dimensions[GPUCORE_B].stride = 2048;
    assert_true(compile_product(&product, &whole, "q6_k row"));
}

/* 32 images of 56 x 56, through 3 x 3 filters. */
static gpucore_conv_call layer(int64_t channels, int64_t filters, int64_t groups, int stride) {
    static const gpucore_conv_options by_stride[] = {{.pad_before = {1, 1}, .pad_after = {1, 1}},
                                                     {.stride = {2, 2}, .pad_before = {1, 1}, .pad_after = {1, 1}}};
    return (gpucore_conv_call){{channels_last(32, channels, 56), channels_last(32, filters, 56 / stride),
                                channels_last(filters, channels / groups, 3)},
                               .options = &by_stride[stride - 1],
                               .groups = groups};
}

static void compile_convolution(gpucore_convolution conv, const char *config, const char *kind) {
    gpucore_product product = gpucore_conv_product(&conv);
    gpucore_config request = parse(config);
    assert_true(compile_product(&product, &request, kind));
}

static void convolutions(void **state) {
    (void)state;
    gpucore_convolution transposed = making(GPUCORE_X, layer(128, 128, 1, 2));
    compile_convolution(making(GPUCORE_Y, layer(64, 256, 1, 1)), "splits=1", "conv");
    gpucore_convolution first = making(GPUCORE_Y, layer(3, 64, 1, 1));
    gpucore_repacking repacked = gpucore_plan_repacking(&first);
    compile_convolution(first, "splits=1", "first layer");
    compile_convolution(repacked.conv, "splits=1", "padded first layer");
    compile_convolution(gpucore_conv_phase(&transposed, 3), "splits=1", "data gradient");
    compile_convolution(making(GPUCORE_W, layer(128, 128, 1, 1)), NULL, "weight gradient");
}

static void windows(void **state) {
    (void)state;
    gpucore_step step;
    for (int stride = 1; stride <= 2; stride++) {
        gpucore_convolution conv = making(GPUCORE_Y, layer(144, 144, 144, stride));
        gpucore_depthwise_step(&info, &conv, &step);
        compile_step(&step, "depthwise");
        gpucore_conv_call shapes = layer(144, 144, 144, stride);
        gpucore_pool_options options = {{3, 3}, {stride, stride}, .pad_before = {1, 1}, .pad_after = {1, 1}};
        gpucore_pool_call(&call, &shapes.tensors[GPUCORE_Y], &shapes.tensors[GPUCORE_X],
                          stride == 1 ? GPUCORE_REDUCE_MEAN : GPUCORE_REDUCE_MAX, &options);
        compile_call(1, "pool");
    }
    gpucore_tensor images = channels_last(8, 64, 224), means = channels_last(8, 64, 1);
    images.type = means.type = GPUCORE_F32;
    gpucore_pool_call(&call, &means, &images, GPUCORE_REDUCE_MEAN, &(gpucore_pool_options){.window = {224, 224}});
    compile_call(1, "large pool");
    gpucore_conv_call depthwise = layer(144, 144, 144, 1);
    gpucore_convolution gradient = making(GPUCORE_W, depthwise);
    gpucore_step steps[2];
    assert_true(gpucore_depthwise_gradient_steps((gpucore_hardware){&info, &traits}, &depthwise, &gradient,
                                                 GPUCORE_DEFAULT_SCRATCH_BYTES, NULL, steps) > 0);
    compile_step(&steps[0], "depthwise gradient");
}

static void reductions(void **state) {
    (void)state;
    const gpucore_reduction hows[] = {GPUCORE_REDUCE_SUM, GPUCORE_REDUCE_ARGMAX, GPUCORE_REDUCE_LOG_SUM_EXP,
                                      GPUCORE_REDUCE_L2, GPUCORE_REDUCE_PRODUCT};
    gpucore_tensor x = gpucore_matrix(NULL, GPUCORE_F32, 16384, 16384);
    for (int i = 0; i < 5; i++) {
        gpucore_tensor y = gpucore_matrix(NULL, i == 1 ? GPUCORE_I64 : GPUCORE_F32, 1, i == 2 ? 16384 : 1);
        gpucore_reduce_call(&call, &y, &x, hows[i]);
        compile_call(2, "reduce");
    }
}

static void rows(void **state) {
    (void)state;
    gpucore_tensor x = gpucore_matrix(NULL, GPUCORE_F32, 16384, 16384), odd = gpucore_slice(x, 1, 0, 16383);
    gpucore_tensor vector = gpucore_view(NULL, GPUCORE_F32, 1, x.shape), lengths = x;
    lengths.type = GPUCORE_I32;
    gpucore_softmax_call(&call, &x, &x, 1, &(gpucore_softmax_options){.scale = 1}, 0);
    compile_call(1, "softmax");
    gpucore_softmax_call(&call, &odd, &odd, 1, &(gpucore_softmax_options){1, lengths, 1}, 1);
    compile_call(1, "masked log-softmax");
    gpucore_norm_call(&call, &x, &x, 1, &(gpucore_norm_options){.epsilon = 1e-5, .weight = vector}, 0);
    compile_call(1, "RMS norm");
    gpucore_norm_call(&call, &x, &x, 1, &(gpucore_norm_options){1e-5, vector, vector}, 1);
    compile_call(1, "layer norm");
    gpucore_tensor wide = gpucore_matrix(NULL, GPUCORE_F16, 1 << 22, 1024);
    gpucore_norm_call(&call, &wide, &wide, 1, &(gpucore_norm_options){.epsilon = 1e-5}, 1);
    compile_call(1, "wide layer norm");
}

static void quantising(void **state) {
    (void)state;
    gpucore_tensor x = gpucore_matrix(NULL, GPUCORE_F32, 1024, 1024),
                   blocks = gpucore_matrix(NULL, GPUCORE_Q4_0, 1024, 1024);
    gpucore_convert_call(&call, &blocks, &x);
    compile_call(1, "quantise");
    gpucore_convert_call(&call, &x, &blocks);
    compile_call(1, "dequantise");
}

/* tests/cards sees that no template is left out, and compiles these for AMD. */
static void every_example(void **state) {
    (void)state;
    if (traits.ptx_level != 90) {
        print_message("skipped: one architecture is enough\n");
        skip();
    }
    for (const gpucore_embedded_file *file = gpucore_kernel_files(); file->path; file++) {
        example_step example;
        for (int number = 0; example_of(file, number, &example); number++) {
            gpucore_lang_program program;
            compile_instance(&example.step.instance, example.step.instance.source.entry, &program);
            gpucore_lang_program_free(&program);
        }
    }
}

int main(int argc, char **argv) {
    if (argc < 2) return 2;
    architecture = argv[1];
    binary_folder = argv[2];
    describe_device();

    gpucore_text binary = {0};
    gpucore_status status = compile_once(architecture, "extern \"C\" __attribute__((global)) void empty() {}", &binary);
    gpucore_text_free(&binary);
    if (status == GPUCORE_ERROR_NO_DEVICE) {
        printf("skipped: %s\n", gpucore_last_error());
        return 77;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_candidate),
        cmocka_unit_test(every_kind_of_product),
        cmocka_unit_test(convolutions),
        cmocka_unit_test(reductions),
        cmocka_unit_test(rows),
        cmocka_unit_test(windows),
        cmocka_unit_test(quantising),
        cmocka_unit_test(amd_engines_take_every_layout),
        cmocka_unit_test(every_example),
    };
    return cmocka_run_group_tests_name(architecture, tests, NULL, NULL);
}
