/* Which cooperative matrices the templates may use: those that both the device and the GLSL compiler have. */
#include <stdlib.h>

#include "backends/vulkan/vulkan.h"

enum { GPUCORE_VK_MATRIX_THREADS = 256 };

/* Where the product with inputs of these types, summed in f32, belongs; NULL if no template wants it. */
static gpucore_matrix_units *gpucore_vk_units_for(const gpucore_vk_facts *facts, gpucore_device_traits *traits,
                                                  const uint32_t types[4]) {
    const uint32_t *bfloat16 = facts->features[GPUCORE_VK_ROW_BFLOAT16].has;
    const uint32_t f32 = GPUCORE_VK_COMPONENT_TYPE_FLOAT32_KHR;
    if (types[0] != types[1] || types[2] != f32 || types[3] != f32) return NULL;
    if (types[0] == GPUCORE_VK_COMPONENT_TYPE_FLOAT16_KHR) return &traits->f16;
    int has_bfloat16 = bfloat16[GPUCORE_VK_shaderBFloat16Type] && bfloat16[GPUCORE_VK_shaderBFloat16CooperativeMatrix];
    return types[0] == GPUCORE_VK_COMPONENT_TYPE_BFLOAT16_KHR && has_bfloat16 ? &traits->bf16 : NULL;
}

static int gpucore_vk_distance_from_16(const gpucore_matrix_shape *shape) {
    return abs(shape->m - 16) + abs(shape->n - 16) + abs(shape->k - 16);
}

static void gpucore_vk_offer_shape(gpucore_matrix_shape *best, uint32_t rows, uint32_t columns, uint32_t depth) {
    gpucore_matrix_shape shape = {(int)rows, (int)columns, (int)depth};
    if (!best->m || gpucore_vk_distance_from_16(&shape) < gpucore_vk_distance_from_16(best)) *best = shape;
}

static void gpucore_vk_find_subgroup_shapes(const gpucore_vk_instance_api *api, const gpucore_vk_facts *facts,
                                            gpucore_device_traits *traits) {
    uint32_t count = 0;
    if (api->vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR(facts->physical, &count, NULL) < 0) return;
    gpucore_VkCooperativeMatrixPropertiesKHR *offers = GPUCORE_NEW(gpucore_VkCooperativeMatrixPropertiesKHR, count);
    if (!offers) return;
    for (uint32_t i = 0; i < count; i++) offers[i].sType = GPUCORE_VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR;
    if (api->vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR(facts->physical, &count, offers) < 0) count = 0;

    for (const gpucore_VkCooperativeMatrixPropertiesKHR *offer = offers; offer < offers + count; offer++) {
        const uint32_t types[4] = {offer->AType, offer->BType, offer->CType, offer->ResultType};
        gpucore_matrix_units *units = gpucore_vk_units_for(facts, traits, types);
        if (units && offer->scope == GPUCORE_VK_SCOPE_SUBGROUP_KHR && !offer->saturatingAccumulation)
            gpucore_vk_offer_shape(&units->subgroup, offer->MSize, offer->NSize, offer->KSize);
    }
    gpucore_free(offers);
}

static void gpucore_vk_find_workgroup_shapes(const gpucore_vk_instance_api *api, const gpucore_vk_facts *facts,
                                             gpucore_device_traits *traits) {
    typedef gpucore_VkCooperativeMatrixFlexibleDimensionsPropertiesNV gpucore_offer;
    int32_t (*ask)(gpucore_VkPhysicalDevice, uint32_t *, gpucore_offer *) =
        api->vkGetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV;
    uint32_t count = 0;
    if (!ask || ask(facts->physical, &count, NULL) < 0) return;
    gpucore_offer *offers = GPUCORE_NEW(gpucore_offer, count);
    if (!offers) return;
    for (uint32_t i = 0; i < count; i++)
        offers[i].sType = GPUCORE_VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_FLEXIBLE_DIMENSIONS_PROPERTIES_NV;
    if (ask(facts->physical, &count, offers) < 0) count = 0;

    for (const gpucore_offer *offer = offers; offer < offers + count; offer++) {
        const uint32_t types[4] = {offer->AType, offer->BType, offer->CType, offer->ResultType};
        gpucore_matrix_units *units = gpucore_vk_units_for(facts, traits, types);
        if (units && offer->scope == GPUCORE_VK_SCOPE_WORKGROUP_KHR && !offer->saturatingAccumulation &&
            offer->workgroupInvocations == GPUCORE_VK_MATRIX_THREADS)
            gpucore_vk_offer_shape(&units->workgroup, offer->MGranularity, offer->NGranularity, offer->KGranularity);
    }
    gpucore_free(offers);
}

static void gpucore_vk_settle_capabilities(gpucore_adapter *adapter) {
    gpucore_device_traits *traits = &adapter->traits;
    unsigned *capabilities = &adapter->info.capabilities;
    *capabilities &= ~(unsigned)(GPUCORE_CAPABILITY_MATRIX_F16 | GPUCORE_CAPABILITY_MATRIX_BF16);
    if (traits->f16.subgroup.m || traits->f16.workgroup.m) *capabilities |= GPUCORE_CAPABILITY_MATRIX_F16;
    if (traits->bf16.subgroup.m || traits->bf16.workgroup.m) *capabilities |= GPUCORE_CAPABILITY_MATRIX_BF16;
    traits->language.capabilities = *capabilities;
}

GPUCORE_INTERNAL void gpucore_vk_describe_matrices(const gpucore_vk_instance_api *api, const gpucore_vk_facts *facts,
                                                   gpucore_adapter *adapter) {
    const uint32_t *of_1_2 = facts->features[GPUCORE_VK_ROW_1_2].has,
                   *nv = facts->features[GPUCORE_VK_ROW_MATRIX_2].has;
    int has_khr = facts->features[GPUCORE_VK_ROW_MATRIX].has[GPUCORE_VK_cooperativeMatrix] &&
                  api->vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR && of_1_2[GPUCORE_VK_vulkanMemoryModel] &&
                  of_1_2[GPUCORE_VK_shaderFloat16] && adapter->traits.wave_size > 1;
    int has_nv = nv[GPUCORE_VK_cooperativeMatrixWorkgroupScope] && nv[GPUCORE_VK_cooperativeMatrixFlexibleDimensions] &&
                 nv[GPUCORE_VK_cooperativeMatrixConversions] && nv[GPUCORE_VK_cooperativeMatrixPerElementOperations] &&
                 nv[GPUCORE_VK_cooperativeMatrixTensorAddressing] && nv[GPUCORE_VK_cooperativeMatrixBlockLoads];
    if (has_khr) gpucore_vk_find_subgroup_shapes(api, facts, &adapter->traits);
    if (has_khr && has_nv) gpucore_vk_find_workgroup_shapes(api, facts, &adapter->traits);
    gpucore_vk_settle_capabilities(adapter);
}

/* ---- The compiler ---- */

static int gpucore_glsl_compiles_extension(const gpucore_glsl_compiler *compiler, const char *extension) {
    gpucore_text text = {NULL, 0, 0, 0}, spirv = {NULL, 0, 0, 0};
    gpucore_text_format(&text, "#version 460\n#extension %s : require\nvoid main() {}\n", extension);
    int compiles = !text.failed && gpucore_glsl_compile(compiler, text.data, "probe", 1, &spirv) == GPUCORE_OK;
    gpucore_text_free(&text);
    gpucore_text_free(&spirv);
    return compiles;
}

/* Only a yes is cached, since a no may come from a passing fault. */
static int gpucore_glsl_knows(const gpucore_glsl_compiler *compiler, gpucore_host *host, const gpucore_adapter *adapter,
                              const char *extension) {
    gpucore_text key = {NULL, 0, 0, 0}, answer = {NULL, 0, 0, 0};
    gpucore_cache_key_add(&key, adapter->toolchain);
    gpucore_cache_key_add(&key, extension);
    int knows = gpucore_cache_load(&host->cache, &key, &answer);
    if (!knows && !adapter->missing_compiler[0] && gpucore_glsl_compiles_extension(compiler, extension)) {
        knows = 1;
        gpucore_cache_store(&host->cache, &key, "yes", 3);
    }
    if (!knows)
        gpucore_log(&host->logger, GPUCORE_LOG_WARNING,
                    "%s lacks %s, so some matrix units stay idle; install a newer shaderc", adapter->toolchain,
                    extension);
    gpucore_text_free(&key);
    gpucore_text_free(&answer);
    return knows;
}

GPUCORE_INTERNAL void gpucore_vk_confirm_matrices(const gpucore_glsl_compiler *compiler, gpucore_host *host,
                                                  gpucore_adapter *adapter) {
    const gpucore_matrix_units none = {{0, 0, 0}, {0, 0, 0}};
    gpucore_matrix_units *f16 = &adapter->traits.f16, *bf16 = &adapter->traits.bf16;
    if ((adapter->info.capabilities & (GPUCORE_CAPABILITY_MATRIX_F16 | GPUCORE_CAPABILITY_MATRIX_BF16)) &&
        !gpucore_glsl_knows(compiler, host, adapter, "GL_KHR_cooperative_matrix"))
        *f16 = *bf16 = none;
    if ((f16->workgroup.m || bf16->workgroup.m) &&
        !gpucore_glsl_knows(compiler, host, adapter, "GL_NV_cooperative_matrix2"))
        f16->workgroup = bf16->workgroup = none.workgroup;
    if ((bf16->subgroup.m || bf16->workgroup.m) && !gpucore_glsl_knows(compiler, host, adapter, "GL_EXT_bfloat16"))
        *bf16 = none;
    gpucore_vk_settle_capabilities(adapter);
}
