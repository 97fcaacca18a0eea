/* The macros that kernels/gemm.cu and kernels/gemm/chosen_epilogue.cuh turn into template arguments. */
#include "src/ops/product.h"

GPUCORE_INTERNAL void gpucore_define_finish(gpucore_instance *instance, const gpucore_product *product) {
    const gpucore_product_tensor *bias = &product->tensors[GPUCORE_BIAS],
                                 *residual = &product->tensors[GPUCORE_RESIDUAL];
    gpucore_type c_type = product->tensors[GPUCORE_C].type;
    gpucore_define_type(instance, "ACCUMULATOR_TYPE", gpucore_accumulator_type(product->tensors[GPUCORE_A].type));
    gpucore_define_type(instance, "BIAS_TYPE", bias->buffer ? bias->type : c_type);
    gpucore_define_type(instance, "RESIDUAL_TYPE", residual->buffer ? residual->type : c_type);
    gpucore_define_number(instance, "HAS_BIAS", bias->buffer != NULL);
    gpucore_define_number(instance, "HAS_RESIDUAL", residual->buffer != NULL);
    gpucore_define_number(instance, "ACTIVATION", (int)product->activation);
}

GPUCORE_INTERNAL void gpucore_define_epilogue(gpucore_instance *instance, const gpucore_product *product,
                                              const gpucore_product_class *problem) {
    const int neither = -1; /* of A's dimension and B's */
    gpucore_dimension pixels;
    int has_even_pixels = gpucore_dimension_is_even(product, product->window_operand, &pixels);
    gpucore_define_finish(instance, product);
    gpucore_define_type(instance, "GEMM_C_TYPE", problem->c_type);
    gpucore_define_number(instance, "GEMM_C_ALIGNED", problem->c_is_aligned);
    gpucore_define_number(instance, "GEMM_HAS_BETA", product->beta != 0);
    gpucore_define_number(instance, "GEMM_BIAS_ALONG",
                          product->tensors[GPUCORE_BIAS].buffer ? product->bias_operand : neither);
    gpucore_define_number(instance, "GEMM_SCATTERED_ALONG", has_even_pixels ? neither : product->window_operand);
    gpucore_define_number(instance, "GEMM_BATCH_AXES", product->batch.count);
    gpucore_define_number(instance, "GEMM_WINDOW_AXES", product->window_axes);
}

static void gpucore_define_operand(gpucore_instance *instance, const gpucore_product *product,
                                   const gpucore_product_class *problem, int which) {
    static const struct {
        const char *type, *k_major, *reads, *format, *addressing;
    } names[] = {{"GEMM_A_TYPE", "GEMM_A_K_MAJOR", "GEMM_A_READS", "GEMM_A_FORMAT", "GEMM_A_ADDRESSING"},
                 {"GEMM_B_TYPE", "GEMM_B_K_MAJOR", "GEMM_B_READS", "GEMM_B_FORMAT", "GEMM_B_ADDRESSING"}};
    static const char *const addressings[] = {"Strided", "Im2col<false>", "Im2col<true>", "ScatteredFilter<false>",
                                              "ScatteredFilter<true>"};
    const gpucore_operand_class *operand = &problem->operands[which];
    int reads = operand->is_aligned ? 1 : operand->has_halves ? 2 : gpucore_chunk_elements(operand->type);
    int addressing = 0;
    if (operand->is_window || operand->is_scattered)
        addressing = (operand->is_window ? 1 : 3) + (product->channels_innermost != 0);
    gpucore_define_type(instance, names[which].type, operand->type);
    gpucore_define_number(instance, names[which].k_major, operand->k_major);
    gpucore_define_number(instance, names[which].reads, reads);
    gpucore_define_word(instance, names[which].addressing, addressing, addressings[addressing]);
    gpucore_define_word(instance, names[which].format, (int)operand->format,
                        operand->format ? "ChosenFormat" : "Unquantised");
    if (operand->format) gpucore_define_format(instance, operand->format);
}

GPUCORE_INTERNAL void gpucore_define_engine(gpucore_instance *instance, const gpucore_device_traits *traits, int id,
                                            int is_open, gpucore_matrix_shape unit) {
    gpucore_engine engine = gpucore_engine_of(id);
    gpucore_define_word(instance, "ENGINE_FILE", id, is_open ? "\"kernels/engines/coopmat_open.cuh\"" : engine.file);
    gpucore_define_word(instance, "ENGINE", is_open, is_open ? "OpenCoopmat<GEMM_A_TYPE>" : engine.type);
    /* What an engine's type may be spelt with. */
    gpucore_define_number(instance, "ENGINE_M", unit.m);
    gpucore_define_number(instance, "ENGINE_N", unit.n);
    gpucore_define_number(instance, "ENGINE_K", unit.k);
    gpucore_define_number(instance, "ENGINE_WAVE", traits->wave_size);
    gpucore_define_number(instance, "ENGINE_GENERATION", gpucore_matrix_generation(traits));
}

static void gpucore_define_mainloop(gpucore_instance *instance, gpucore_mainloop mainloop) {
    static const char *const files[] = {
        "\"kernels/gemm/multistage.cuh\"",    "\"kernels/gemm/hopper.cuh\"",
        "\"kernels/gemm/direct.cuh\"",        "\"kernels/gemm/stream/chunks.cuh\"",
        "\"kernels/gemm/stream/blocks.cuh\"", "\"kernels/gemm/stream/tensor_cores.cuh\""};
    gpucore_define_word(instance, "GEMM_MAINLOOP_FILE", (int)mainloop, files[mainloop]);
}

GPUCORE_INTERNAL void gpucore_define_gemm(gpucore_instance *instance, const gpucore_device_traits *traits,
                                          const gpucore_product *product, const gpucore_product_class *problem,
                                          const gpucore_config *config, const gpucore_resources *resources) {
    gpucore_define_epilogue(instance, product, problem);
    gpucore_define_operand(instance, product, problem, GPUCORE_A);
    gpucore_define_operand(instance, product, problem, GPUCORE_B);
    gpucore_define_mainloop(instance, resources->mainloop);
    gpucore_define_engine(instance, traits, config->engine, 0, resources->matrix);
    gpucore_define_number(instance, "GEMM_TILE_M", config->m);
    gpucore_define_number(instance, "GEMM_TILE_N", config->n);
    gpucore_define_number(instance, "GEMM_TILE_K", config->k);
    gpucore_define_number(instance, "GEMM_WARP_M", config->warp_m);
    gpucore_define_number(instance, "GEMM_WARP_N", config->warp_n);
    gpucore_define_number(instance, "GEMM_SLICES", config->slices);
    gpucore_define_number(instance, "GEMM_STAGES", config->stages);
    /* Doubles take twice the registers. */
    gpucore_define_number(instance, "GEMM_RESIDENT_BLOCKS",
                          problem->accumulator_type == GPUCORE_F64 ? (config->blocks + 1) / 2 : config->blocks);
    gpucore_define_number(instance, "GEMM_TMA", config->tma);
    gpucore_define_number(instance, "GEMM_CLUSTER", config->cluster);
    gpucore_define_number(instance, "GEMM_STAGED_N", resources->staged_n);
    gpucore_define_number(instance, "GEMM_SHARED_BYTES", resources->shared_bytes);
    instance->shared_bytes = resources->shared_bytes;
    instance->cluster = config->cluster;
}
