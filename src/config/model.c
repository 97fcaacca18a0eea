/* How long a product takes. */
#include "src/config/config.h"

static double gpucore_longer(double a, double b) { return a > b ? a : b; }

GPUCORE_INTERNAL double gpucore_model_time(gpucore_hardware hardware, const gpucore_product_class *problem,
                                           const gpucore_config *config, const gpucore_resources *resources) {
    static const double rates[] = {100, 40, 900, 2000, 400, 600, 500, 250};
    int64_t units = gpucore_larger(hardware.info->compute_units, 1);
    int64_t per_unit = gpucore_divide_up(gpucore_config_tiles(problem, config), units);
    int64_t resident = gpucore_smaller(per_unit, config->blocks);
    double steps = (double)gpucore_config_split_depth(problem, config) / config->depth;
    double multiply = (double)config->rows * config->columns * config->depth / rates[config->engine];
    double load = (double)(config->rows + config->columns / config->cluster) * config->depth *
                  gpucore_type_size(problem->operands[0].type) / (config->tma ? 40 : 32);
    double step = gpucore_longer((double)resident * (multiply + load / 2), 800.0 / (config->stages - 1));
    double time = (double)per_unit / (double)resident * (steps * step + config->rows * config->columns / 8.0);
    (void)resources;
    return time + (config->tma ? 4000 : 2000) + (config->splits > 1 ? 6000 : 0);
}
