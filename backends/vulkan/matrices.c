/* Which cooperative matrices the templates may use. */
#include <stdlib.h>

#include "backends/vulkan/vulkan.h"

/* Where the product with inputs of these types, summed in 32 bits, belongs; NULL if no template wants it. */
static gpucore_matrix_units *gpucore_vk_units_for(const gpucore_vk_facts *facts, gpucore_device_traits *traits,
                                                  const uint32_t types[4]) {
    const uint32_t *bfloat16 = facts->features[GPUCORE_VK_ROW_BFLOAT16].has;
    if (types[0] != types[1] || types[2] != types[3]) return NULL;
    if (types[0] == GPUCORE_VK_COMPONENT_TYPE_SINT8_KHR && types[2] == GPUCORE_VK_COMPONENT_TYPE_SINT32_KHR)
        return facts->features[GPUCORE_VK_ROW_1_2].has[GPUCORE_VK_shaderInt8] ? &traits->i8 : NULL;
    if (types[2] != GPUCORE_VK_COMPONENT_TYPE_FLOAT32_KHR) return NULL;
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

    /* The engine's blocks have either size, and the larger's shape is a multiple of the smaller's. */
    int has_128_threads = 0;
    for (uint32_t i = 0; i < count; i++) has_128_threads |= offers[i].workgroupInvocations == 128;
    for (const gpucore_offer *offer = offers; has_128_threads && offer < offers + count; offer++) {
        const uint32_t types[4] = {offer->AType, offer->BType, offer->CType, offer->ResultType};
        gpucore_matrix_units *units = gpucore_vk_units_for(facts, traits, types);
        if (units && offer->scope == GPUCORE_VK_SCOPE_WORKGROUP_KHR && !offer->saturatingAccumulation &&
            offer->workgroupInvocations == 256)
            gpucore_vk_offer_shape(&units->workgroup, offer->MGranularity, offer->NGranularity, offer->KGranularity);
    }
    gpucore_free(offers);
}

GPUCORE_INTERNAL void gpucore_vk_describe_matrices(const gpucore_vk_instance_api *api, const gpucore_vk_facts *facts,
                                                   gpucore_adapter *adapter) {
    gpucore_device_traits *traits = &adapter->traits;
    const uint32_t *of_1_2 = facts->features[GPUCORE_VK_ROW_1_2].has,
                   *nv = facts->features[GPUCORE_VK_ROW_MATRIX_2].has;
    int has_khr = facts->features[GPUCORE_VK_ROW_MATRIX].has[GPUCORE_VK_cooperativeMatrix] &&
                  api->vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR && of_1_2[GPUCORE_VK_vulkanMemoryModel] &&
                  of_1_2[GPUCORE_VK_shaderFloat16] && traits->wave_size > 1;
    int has_nv = nv[GPUCORE_VK_cooperativeMatrixWorkgroupScope] && nv[GPUCORE_VK_cooperativeMatrixFlexibleDimensions] &&
                 nv[GPUCORE_VK_cooperativeMatrixConversions] && nv[GPUCORE_VK_cooperativeMatrixPerElementOperations] &&
                 nv[GPUCORE_VK_cooperativeMatrixTensorAddressing] && nv[GPUCORE_VK_cooperativeMatrixBlockLoads];
    if (has_khr) gpucore_vk_find_subgroup_shapes(api, facts, traits);
    if (has_khr && has_nv) gpucore_vk_find_workgroup_shapes(api, facts, traits);

    unsigned *capabilities = &adapter->info.capabilities;
    if (traits->f16.subgroup.m || traits->f16.workgroup.m) *capabilities |= GPUCORE_CAPABILITY_MATRIX_F16;
    if (traits->bf16.subgroup.m || traits->bf16.workgroup.m) *capabilities |= GPUCORE_CAPABILITY_MATRIX_BF16;
}
