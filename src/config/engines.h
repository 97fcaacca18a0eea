/* What the engines' descriptions share. Each engine_NAME.c says what one needs, how it lays out a config, and which
 * configs are worth trying. */
#ifndef GPUCORE_CONFIG_ENGINES_H
#define GPUCORE_CONFIG_ENGINES_H

#include "kernels/gemm/layouts.h"
#include "src/config/config.h"

GPUCORE_INTERNAL const gpucore_engine *gpucore_fma_engine(void);
GPUCORE_INTERNAL const gpucore_engine *gpucore_dot_engine(void);
GPUCORE_INTERNAL const gpucore_engine *gpucore_stream_engine(void);
GPUCORE_INTERNAL const gpucore_engine *gpucore_stream_mma_engine(void);
GPUCORE_INTERNAL const gpucore_engine *gpucore_mma_engine(void);
GPUCORE_INTERNAL const gpucore_engine *gpucore_wgmma_engine(void);
GPUCORE_INTERNAL const gpucore_engine *gpucore_coopmat_engine(void);
GPUCORE_INTERNAL const gpucore_engine *gpucore_coopmat2_engine(void);
GPUCORE_INTERNAL const gpucore_engine *gpucore_mfma_engine(void);
GPUCORE_INTERNAL const gpucore_engine *gpucore_wmma_engine(void);
GPUCORE_INTERNAL const gpucore_engine *gpucore_xmx_engine(void);

/* Each of these gives a reason, or NULL. */
GPUCORE_INTERNAL const char *gpucore_refuses_all_but_16_bits(const gpucore_product_class *problem);
GPUCORE_INTERNAL const char *gpucore_refuses_all_but_packed(const gpucore_product_class *problem); /* or I8 */
GPUCORE_INTERNAL const char *gpucore_refuses_without_mma(const gpucore_device_traits *traits);
GPUCORE_INTERNAL const char *gpucore_loader_refuses(const gpucore_product_class *problem, const gpucore_config *config,
                                                    int threads);
/* For the usual mainloop, kernels/gemm/multistage.cuh. A team of `lanes` threads multiplies `unit` at once. */
GPUCORE_INTERNAL const char *gpucore_lay_out_multistage(const gpucore_product_class *problem,
                                                        const gpucore_config *config, int lanes,
                                                        gpucore_matrix_shape unit, int stage_chunks,
                                                        gpucore_resources *resources);
/* Likewise, for fma and dot, whose tiles have a line for each `k_per_line` of K. */
GPUCORE_INTERNAL const char *gpucore_lay_out_squares(const gpucore_product_class *problem, const gpucore_config *config,
                                                     int k_per_line, gpucore_resources *resources);

GPUCORE_INTERNAL int gpucore_swizzled_stage_chunks(const gpucore_product_class *problem, const gpucore_config *config);

#endif
