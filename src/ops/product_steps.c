/* From a product and its config to launches of kernels/gemm.cu and kernels/gemm_finish.cu. */
#include "src/ops/product.h"

static const gpucore_template gpucore_gemm_template = {"kernels/gemm.cu", "gemm"};
static const gpucore_template gpucore_gemm_finish_template = {"kernels/gemm_finish.cu", "gemm_finish"};

static void gpucore_set_dimension(gpucore_fields problem, const char *name, const gpucore_product *product,
                                  int operand) {
    gpucore_dimension dimension;
    gpucore_dimension_is_even(product, operand, &dimension);
    gpucore_fields fields = gpucore_struct_field(problem, name, 0);
    gpucore_set_integer(fields, "extent", dimension.extent);
    gpucore_set_integer(fields, "stride", dimension.stride);
    gpucore_set_integer(fields, "k_stride", dimension.k_stride);
    gpucore_set_integer(fields, "c_stride", dimension.c_stride);
    gpucore_set_integer(fields, "residual_stride", dimension.residual_stride);
}

/* The arguments that both kernels end with. */
static void gpucore_set_product(gpucore_step *step, const gpucore_product *product,
                                const gpucore_product_class *problem, const gpucore_config *config) {
    gpucore_set_product_tensor(step, "c", product, GPUCORE_C);
    gpucore_set_product_tensor(step, "bias", product, GPUCORE_BIAS);
    gpucore_set_product_tensor(step, "residual", product, GPUCORE_RESIDUAL);
    if (product->statements) gpucore_set_epilogue_statements(step, product);
    gpucore_fields fields = gpucore_struct_parameter(step, "problem");
    gpucore_set_real(fields, "alpha", product->k == 0 ? 0 : product->alpha);
    gpucore_set_real(fields, "beta", product->beta);
    gpucore_set_dimension(fields, "m", product, GPUCORE_A);
    gpucore_set_dimension(fields, "n", product, GPUCORE_B);
    gpucore_set_integer(fields, "k", product->k);
    gpucore_set_integer(fields, "bias_stride", product->bias_stride);
    gpucore_set_integer(fields, "batches", problem->batches);
    gpucore_set_integer(fields, "splits", config->splits);
    gpucore_set_integer(fields, "split_k", gpucore_config_k_per_split(problem, config));
    gpucore_set_integer(fields, "split_stride", config->splits > 1 ? gpucore_part_elements(problem) : 0);
    gpucore_set_batch_axes(fields, "batch", product->batch.at, product->batch.count);
    if (product->window_axes == 0) return;
    gpucore_fields window = gpucore_struct_field(fields, "window", 0);
    gpucore_set_divisor(window, "channels", product->channels);
    gpucore_set_window_axes(window, "axes", product->window, product->window_axes);
}

/* A product's threads are few, and each runs for long. */
static uint64_t gpucore_product_work(const gpucore_product_class *problem, const gpucore_config *config) {
    const double plain = problem->accumulator_type == GPUCORE_F64 ? 1 << 9 : 1 << 14; /* most GPUs' doubles are slow */
    const double multiplies_per_thread = gpucore_engine_has_matrix_units(config->engine) ? 1 << 17 : plain;
    const double most = 1e15;
    double work = (double)problem->operands[GPUCORE_A].extent * (double)problem->operands[GPUCORE_B].extent *
                  (double)problem->k * (double)problem->batches / multiplies_per_thread;
    return (uint64_t)(work < most ? work : most);
}

static void gpucore_multiply_step(gpucore_hardware hardware, const gpucore_product *product,
                                  const gpucore_product_class *problem, const gpucore_config *config,
                                  gpucore_buffer *scratch, gpucore_step *step) {
    gpucore_resources resources;
    gpucore_config_lay_out(hardware, problem, config, &resources);
    gpucore_step_begin(step, &gpucore_gemm_template, resources.threads, problem->is_wide);
    gpucore_define_gemm(&step->instance, hardware.traits, product, problem, config, &resources);
    gpucore_set_product_tensor(step, "a", product, GPUCORE_A);
    gpucore_set_product_tensor(step, "b", product, GPUCORE_B);
    gpucore_set_buffer(step, "workspace", scratch, 0);
    gpucore_set_product(step, product, problem, config);

    int64_t resident = gpucore_larger(hardware.info->compute_units, config->cluster) * config->blocks;
    step->work = gpucore_product_work(problem, config);
    step->blocks = gpucore_config_tiles(problem, config);
    if (resources.mainloop == GPUCORE_MAINLOOP_HOPPER)
        step->blocks = gpucore_smaller(step->blocks, resident / config->cluster * config->cluster);
}

/* The same product, but that its bare sums go to scratch memory, as gemm_finish.cu reads them. */
static gpucore_product gpucore_product_of_parts(const gpucore_product *product, gpucore_type accumulator_type,
                                                gpucore_buffer *scratch) {
    gpucore_product parts = *product;
    gpucore_product_tensor sums = {scratch, GPUCORE_WORKSPACE_BYTES, accumulator_type, GPUCORE_UNQUANTISED, 0};
    parts.tensors[GPUCORE_C] = sums;
    parts.tensors[GPUCORE_BIAS].buffer = parts.tensors[GPUCORE_RESIDUAL].buffer = NULL;
    parts.alpha = 1;
    parts.beta = 0;
    parts.activation = GPUCORE_ACTIVATION_NONE;
    parts.statements = NULL;

    int64_t pitch = gpucore_round_up(parts.dimensions[GPUCORE_B].extent, GPUCORE_PART_ROW_ALIGNMENT);
    parts.dimensions[GPUCORE_A].c_stride = pitch;
    parts.dimensions[GPUCORE_B].c_stride = 1;
    for (int i = 0; i < parts.window_axes; i++) {
        parts.window[i].c_stride = parts.dimensions[parts.window_operand].c_stride;
        parts.dimensions[parts.window_operand].c_stride *= parts.window[i].outputs;
    }
    int64_t stride = parts.dimensions[GPUCORE_A].extent * pitch;
    for (int i = 0; i < parts.batch.count; i++) {
        parts.batch.at[i].strides[GPUCORE_C] = stride;
        stride *= parts.batch.at[i].extent;
    }
    return parts;
}

GPUCORE_INTERNAL void gpucore_finish_step(gpucore_hardware hardware, const gpucore_product *product,
                                          const gpucore_product_class *problem, const gpucore_config *config,
                                          gpucore_buffer *scratch, gpucore_step *step) {
    int threads = (int)gpucore_smaller(gpucore_streaming_threads(hardware.info), 128);
    int part_lanes = config->splits >= 64 ? 16 : config->splits >= 12 ? 4 : 1;
    int run = problem->c_is_aligned ? gpucore_chunk_elements(problem->c_type) : 1;
    gpucore_step_begin(step, &gpucore_gemm_finish_template, threads, problem->is_wide);
    gpucore_define_epilogue(&step->instance, product, problem);
    gpucore_define_number(&step->instance, "PART_LANES", part_lanes);
    gpucore_set_buffer(step, "parts", scratch, GPUCORE_WORKSPACE_BYTES);
    gpucore_set_product(step, product, problem, config);
    step->blocks = gpucore_divide_up(gpucore_part_elements(problem) / run, threads / part_lanes);
}

GPUCORE_INTERNAL int gpucore_product_steps(gpucore_hardware hardware, const gpucore_product *product,
                                           const gpucore_product_class *problem, const gpucore_config *config,
                                           gpucore_buffer *scratch, gpucore_step steps[2]) {
    if (config->splits == 1) {
        gpucore_multiply_step(hardware, product, problem, config, scratch, &steps[0]);
        return 1;
    }
    gpucore_product parts = gpucore_product_of_parts(product, problem->accumulator_type, scratch);
    gpucore_product_class parts_problem = gpucore_class_of_parts(problem);
    gpucore_multiply_step(hardware, &parts, &parts_problem, config, scratch, &steps[0]);
    gpucore_finish_step(hardware, product, problem, config, scratch, &steps[1]);
    return 2;
}

GPUCORE_INTERNAL size_t gpucore_product_scratch_bytes(const gpucore_product_class *problem,
                                                      const gpucore_config *config) {
    if (config->splits == 1) return config->tma ? GPUCORE_WORKSPACE_BYTES : 0;
    int64_t sums = gpucore_part_elements(problem) * config->splits;
    return (size_t)(GPUCORE_WORKSPACE_BYTES + sums * gpucore_type_size(problem->accumulator_type));
}
