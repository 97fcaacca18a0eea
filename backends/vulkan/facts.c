/* Asking a physical device what it has. */
#include <stdlib.h>

#include "backends/vulkan/vulkan.h"

typedef struct gpucore_vk_extensions {
    gpucore_VkExtensionProperties *list;
    uint32_t count;
} gpucore_vk_extensions;

static gpucore_status gpucore_vk_list_extensions(const gpucore_vk_instance_api *api, gpucore_VkPhysicalDevice physical,
                                                 gpucore_vk_extensions *extensions) {
    const char *call = "vkEnumerateDeviceExtensionProperties";
    uint32_t *count = &extensions->count;
    GPUCORE_TRY(gpucore_vk_check(api->vkEnumerateDeviceExtensionProperties(physical, NULL, count, NULL), call));
    extensions->list = GPUCORE_NEW(gpucore_VkExtensionProperties, *count);
    if (!extensions->list) return GPUCORE_FAIL_HOST_MEMORY();
    gpucore_status status =
        gpucore_vk_check(api->vkEnumerateDeviceExtensionProperties(physical, NULL, count, extensions->list), call);
    if (status != GPUCORE_OK) gpucore_free(extensions->list);
    return status;
}

/* ---- Features ---- */

/* Gives 0 if the device lacks the extension. */
static int gpucore_vk_enable(gpucore_vk_facts *facts, const gpucore_vk_extensions *extensions, const char *name) {
    if (!gpucore_vk_lists(extensions->list, extensions->count, name)) return 0;
    facts->extensions[facts->extension_count++] = name;
    return 1;
}

static void gpucore_vk_chain_row(gpucore_vk_facts *facts, gpucore_vk_row row, uint32_t structure_type) {
    gpucore_vk_feature_row *first = &facts->features[GPUCORE_VK_ROW_CORE];
    facts->features[row].sType = structure_type;
    facts->features[row].pNext = first->pNext;
    first->pNext = &facts->features[row];
}

static void gpucore_vk_chain_features(gpucore_vk_facts *facts, const gpucore_vk_extensions *extensions) {
    int is_1_3 = facts->properties.apiVersion >= GPUCORE_VK_API_VERSION_1_3;
    facts->features[GPUCORE_VK_ROW_CORE].sType = GPUCORE_VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2;
    gpucore_vk_chain_row(facts, GPUCORE_VK_ROW_1_1, GPUCORE_VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES);
    gpucore_vk_chain_row(facts, GPUCORE_VK_ROW_1_2, GPUCORE_VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
    gpucore_vk_enable(facts, extensions, "VK_KHR_portability_subset"); /* a must, where it is listed */
    if (is_1_3 || gpucore_vk_enable(facts, extensions, "VK_EXT_subgroup_size_control"))
        gpucore_vk_chain_row(facts, GPUCORE_VK_ROW_SUBGROUP_SIZE,
                             GPUCORE_VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES);
    if (gpucore_vk_enable(facts, extensions, "VK_EXT_shader_atomic_float"))
        gpucore_vk_chain_row(facts, GPUCORE_VK_ROW_ATOMIC_FLOAT,
                             GPUCORE_VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT);
    if (gpucore_vk_enable(facts, extensions, "VK_KHR_workgroup_memory_explicit_layout"))
        gpucore_vk_chain_row(facts, GPUCORE_VK_ROW_SHARED_LAYOUT,
                             GPUCORE_VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR);
    if (is_1_3 || gpucore_vk_enable(facts, extensions, "VK_KHR_shader_integer_dot_product"))
        gpucore_vk_chain_row(facts, GPUCORE_VK_ROW_INTEGER_DOT,
                             GPUCORE_VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_FEATURES);
    if (gpucore_vk_enable(facts, extensions, "VK_VALVE_shader_mixed_float_dot_product"))
        gpucore_vk_chain_row(facts, GPUCORE_VK_ROW_MIXED_DOT, GPUCORE_VK_MIXED_DOT_FEATURES);
    if (!is_1_3) return;

    gpucore_vk_chain_row(facts, GPUCORE_VK_ROW_MAINTENANCE_4,
                         GPUCORE_VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_FEATURES);
    if (!gpucore_vk_enable(facts, extensions, "VK_KHR_cooperative_matrix")) return;
    gpucore_vk_chain_row(facts, GPUCORE_VK_ROW_MATRIX,
                         GPUCORE_VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR);
    if (gpucore_vk_enable(facts, extensions, "VK_NV_cooperative_matrix2"))
        gpucore_vk_chain_row(facts, GPUCORE_VK_ROW_MATRIX_2,
                             GPUCORE_VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_2_FEATURES_NV);
    if (gpucore_vk_enable(facts, extensions, "VK_KHR_shader_bfloat16"))
        gpucore_vk_chain_row(facts, GPUCORE_VK_ROW_BFLOAT16,
                             GPUCORE_VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_BFLOAT16_FEATURES_KHR);
}

/* Clears all of a row's flags but these. */
static void gpucore_vk_keep_only(gpucore_vk_feature_row *row, const int *wanted, size_t count) {
    gpucore_vk_feature_row offered = *row;
    memset(row->has, 0, sizeof row->has);
    for (size_t i = 0; i < count; i++) row->has[wanted[i]] = offered.has[wanted[i]];
}

/* Some features cost speed merely by being on, robust buffer access above all. */
static void gpucore_vk_choose_features(gpucore_vk_feature_row *rows) {
    const int core[] = {GPUCORE_VK_shaderFloat64, GPUCORE_VK_shaderInt64, GPUCORE_VK_shaderInt16};
    const int of_1_1[] = {GPUCORE_VK_storageBuffer16BitAccess, GPUCORE_VK_uniformAndStorageBuffer16BitAccess,
                          GPUCORE_VK_storagePushConstant16};
    const int of_1_2[] = {GPUCORE_VK_storageBuffer8BitAccess,
                          GPUCORE_VK_uniformAndStorageBuffer8BitAccess,
                          GPUCORE_VK_storagePushConstant8,
                          GPUCORE_VK_shaderBufferInt64Atomics,
                          GPUCORE_VK_shaderSharedInt64Atomics,
                          GPUCORE_VK_shaderFloat16,
                          GPUCORE_VK_shaderInt8,
                          GPUCORE_VK_scalarBlockLayout,
                          GPUCORE_VK_shaderSubgroupExtendedTypes,
                          GPUCORE_VK_timelineSemaphore,
                          GPUCORE_VK_bufferDeviceAddress,
                          GPUCORE_VK_vulkanMemoryModel,
                          GPUCORE_VK_vulkanMemoryModelDeviceScope,
                          GPUCORE_VK_subgroupBroadcastDynamicId};
    const int matrix[] = {GPUCORE_VK_cooperativeMatrix};
    gpucore_vk_keep_only(&rows[GPUCORE_VK_ROW_CORE], core, GPUCORE_COUNT(core));
    gpucore_vk_keep_only(&rows[GPUCORE_VK_ROW_1_1], of_1_1, GPUCORE_COUNT(of_1_1));
    gpucore_vk_keep_only(&rows[GPUCORE_VK_ROW_1_2], of_1_2, GPUCORE_COUNT(of_1_2));
    gpucore_vk_keep_only(&rows[GPUCORE_VK_ROW_MATRIX], matrix, GPUCORE_COUNT(matrix));
}

static const char *gpucore_vk_missing_feature(const gpucore_vk_feature_row *rows) {
    if (!rows[GPUCORE_VK_ROW_1_2].has[GPUCORE_VK_bufferDeviceAddress]) return "bufferDeviceAddress";
    if (!rows[GPUCORE_VK_ROW_1_2].has[GPUCORE_VK_timelineSemaphore]) return "timelineSemaphore";
    if (!rows[GPUCORE_VK_ROW_1_2].has[GPUCORE_VK_scalarBlockLayout]) return "scalarBlockLayout";
    return rows[GPUCORE_VK_ROW_CORE].has[GPUCORE_VK_shaderInt64] ? NULL : "shaderInt64";
}

/* The flags of one of the feature structs that a device was made with, or NULL. Only that struct's own may be read. */
static const gpucore_vk_feature_row *gpucore_vk_enabled_row(const gpucore_VkDeviceCreateInfo *info,
                                                            uint32_t structure_type) {
    const gpucore_vk_feature_row *row = (const gpucore_vk_feature_row *)info->pNext;
    while (row && row->sType != structure_type) row = (const gpucore_vk_feature_row *)row->pNext;
    return row;
}

static void gpucore_vk_keep_enabled(gpucore_vk_feature_row *rows, const gpucore_VkDeviceCreateInfo *info) {
    const gpucore_VkPhysicalDeviceVulkan13Features *of_1_3 =
        (const gpucore_VkPhysicalDeviceVulkan13Features *)(const void *)gpucore_vk_enabled_row(
            info, GPUCORE_VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES);
    for (int row = 0; row < GPUCORE_VK_ROW_COUNT; row++) {
        const gpucore_vk_feature_row *given = rows[row].sType ? gpucore_vk_enabled_row(info, rows[row].sType) : NULL;
        const uint32_t *enabled = given ? given->has : NULL;
        if (!given && row == GPUCORE_VK_ROW_CORE) enabled = (const uint32_t *)info->pEnabledFeatures;
        if (of_1_3 && row == GPUCORE_VK_ROW_SUBGROUP_SIZE) enabled = &of_1_3->subgroupSizeControl;
        if (of_1_3 && row == GPUCORE_VK_ROW_INTEGER_DOT) enabled = &of_1_3->shaderIntegerDotProduct;
        if (of_1_3 && row == GPUCORE_VK_ROW_MAINTENANCE_4) enabled = &of_1_3->maintenance4;
        for (size_t i = 0; i < GPUCORE_COUNT(rows[row].has); i++)
            if (rows[row].has[i]) rows[row].has[i] = enabled && enabled[i];
    }
}

/* ---- Properties ---- */

/* Fills one struct of those that extend the properties. */
static void gpucore_vk_ask(const gpucore_vk_instance_api *api, const gpucore_vk_facts *facts, void *answer,
                           uint32_t structure_type) {
    GPUCORE_VK_DECLARE(VkPhysicalDeviceProperties2, properties, PHYSICAL_DEVICE_PROPERTIES_2);
    memcpy(answer, &structure_type, sizeof structure_type);
    properties.pNext = answer;
    api->vkGetPhysicalDeviceProperties2(facts->physical, &properties);
}

static void gpucore_vk_ask_largest_allocation(const gpucore_vk_instance_api *api, gpucore_vk_facts *facts) {
    GPUCORE_VK_DECLARE(VkPhysicalDeviceMaintenance3Properties, memory, PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES);
    GPUCORE_VK_DECLARE(VkPhysicalDeviceMaintenance4Properties, buffers, PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES);
    buffers.maxBufferSize = UINT64_MAX;
    if (facts->properties.apiVersion >= GPUCORE_VK_API_VERSION_1_3) memory.pNext = &buffers;
    gpucore_vk_ask(api, facts, &memory, memory.sType);
    facts->largest_allocation =
        memory.maxMemoryAllocationSize < buffers.maxBufferSize ? memory.maxMemoryAllocationSize : buffers.maxBufferSize;
}

static int gpucore_vk_ask_compute_units(const gpucore_vk_instance_api *api, gpucore_vk_facts *facts,
                                        const gpucore_vk_extensions *extensions) {
    if (gpucore_vk_lists(extensions->list, extensions->count, "VK_NV_shader_sm_builtins")) {
        GPUCORE_VK_DECLARE(VkPhysicalDeviceShaderSMBuiltinsPropertiesNV, nvidia,
                           PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV);
        gpucore_vk_ask(api, facts, &nvidia, nvidia.sType);
        facts->unit_warps = (int)nvidia.shaderWarpsPerSM;
        return (int)nvidia.shaderSMCount;
    }
    if (!gpucore_vk_lists(extensions->list, extensions->count, "VK_AMD_shader_core_properties")) return 0;
    GPUCORE_VK_DECLARE(VkPhysicalDeviceShaderCorePropertiesAMD, amd, PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_AMD);
    gpucore_vk_ask(api, facts, &amd, amd.sType);
    return (int)(amd.shaderEngineCount * amd.shaderArraysPerEngineCount * amd.computeUnitsPerShaderArray);
}

static int gpucore_vk_ask_integer_dot(const gpucore_vk_instance_api *api, const gpucore_vk_facts *facts) {
    gpucore_vk_feature_row properties = {0, NULL, {0}};
    if (!facts->features[GPUCORE_VK_ROW_INTEGER_DOT].has[GPUCORE_VK_shaderIntegerDotProduct]) return 0;
    gpucore_vk_ask(api, facts, &properties,
                   GPUCORE_VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_PROPERTIES);
    return properties.has[GPUCORE_VK_integerDotProduct4x8BitPackedSignedAccelerated] != 0;
}

/* Where the driver would pick a size for each pipeline, ask for the one nearest to a CUDA warp. */
static void gpucore_vk_ask_subgroups(const gpucore_vk_instance_api *api, gpucore_vk_facts *facts) {
    gpucore_VkPhysicalDeviceSubgroupSizeControlProperties *sizes = &facts->subgroup_sizes;
    gpucore_vk_ask(api, facts, &facts->subgroups, GPUCORE_VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES);
    if (!facts->features[GPUCORE_VK_ROW_SUBGROUP_SIZE].has[GPUCORE_VK_subgroupSizeControl]) return;
    gpucore_vk_ask(api, facts, sizes, GPUCORE_VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES);
    if (sizes->minSubgroupSize == sizes->maxSubgroupSize) return;
    if (!(sizes->requiredSubgroupSizeStages & GPUCORE_VK_SHADER_STAGE_COMPUTE_BIT)) return;
    facts->required_subgroup_size = sizes->maxSubgroupSize < 32 ? sizes->maxSubgroupSize : 32;
    if (sizes->minSubgroupSize > 32) facts->required_subgroup_size = sizes->minSubgroupSize;
}

/* Gives 0 if no family computes, or the borrowed one doesn't. In a family that can also draw, NVIDIA's compute units
 * keep half of their shared memory from kernels. */
static int gpucore_vk_choose_queue_families(const gpucore_vk_instance_api *api, const gpucore_native_device *borrowed,
                                            gpucore_vk_facts *facts) {
    const uint32_t incidental = GPUCORE_VK_QUEUE_SPARSE_BINDING_BIT | GPUCORE_VK_QUEUE_PROTECTED_BIT;
    gpucore_VkQueueFamilyProperties families[32];
    uint32_t count = GPUCORE_COUNT(families);
    int computes = 0;
    api->vkGetPhysicalDeviceQueueFamilyProperties(facts->physical, &count, families);
    for (uint32_t i = 0; i < count; i++) {
        if (!borrowed && !facts->copy_queues &&
            (families[i].queueFlags & ~incidental) == GPUCORE_VK_QUEUE_TRANSFER_BIT) {
            const gpucore_VkExtent3D *grain = &families[i].minImageTransferGranularity;
            if (grain->width == 1 && grain->height == 1)
                facts->largest_alias = gpucore_vk_largest_alias(api, facts->physical);
            facts->copy_family = i;
            facts->copy_queues = families[i].queueCount < 2 ? families[i].queueCount : 2;
        }
        int draws = (families[i].queueFlags & GPUCORE_VK_QUEUE_GRAPHICS_BIT) != 0;
        int is_better = facts->family_draws && !draws && families[i].timestampValidBits &&
                        facts->driver.driverID == GPUCORE_VK_DRIVER_ID_NVIDIA_PROPRIETARY;
        if ((computes && !is_better) || !(families[i].queueFlags & GPUCORE_VK_QUEUE_COMPUTE_BIT)) continue;
        if (borrowed && borrowed->queue_family != i) continue;
        facts->queue_family = i;
        facts->family_draws = draws;
        facts->timestamp_bits = families[i].timestampValidBits;
        computes = 1;
    }
    return computes;
}

/* An integrated GPU's own heap may be only what the firmware set aside, and the others are the same memory. */
static void gpucore_vk_ask_memory(const gpucore_vk_instance_api *api, gpucore_vk_facts *facts) {
    const gpucore_VkMemoryHeap *heaps = facts->memory.memoryHeaps;
    uint64_t largest = 0;
    api->vkGetPhysicalDeviceMemoryProperties(facts->physical, &facts->memory);
    for (uint32_t i = 0; i < facts->memory.memoryHeapCount; i++) {
        if (facts->properties.deviceType == GPUCORE_VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU) {
            facts->buffer_heaps |= 1u << i;
        } else if ((heaps[i].flags & GPUCORE_VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) && heaps[i].size > largest) {
            facts->buffer_heaps = 1u << i;
            largest = heaps[i].size;
        }
    }
}

static gpucore_status gpucore_vk_ask_driver(const gpucore_vk_instance_api *api, gpucore_vk_facts *facts) {
    gpucore_vk_ask(api, facts, &facts->driver, GPUCORE_VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES);
    const char *info = facts->driver.driverInfo;
    char *rest = NULL;
    facts->driver_major = (int)strtol(info + strcspn(info, "0123456789"), &rest, 10);
    if (*rest == '.') facts->driver_minor = (int)strtol(rest + 1, NULL, 10);

    /* Until 1.4 it forces fast maths while claiming not to, and until 1.3 it ignores the size of extern __shared__. */
    int is_1_4 = facts->driver_major > 1 || (facts->driver_major == 1 && facts->driver_minor >= 4);
    if (facts->driver.driverID != GPUCORE_VK_DRIVER_ID_MOLTENVK || is_1_4) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_NO_DEVICE,
                        "%s has MoltenVK %s, which loses NaNs and infinities: 1.4.0 or later is needed",
                        facts->properties.deviceName, info);
}

GPUCORE_INTERNAL gpucore_status gpucore_vk_examine(const gpucore_vk_instance_api *api,
                                                   gpucore_VkPhysicalDevice physical,
                                                   const gpucore_native_device *borrowed, gpucore_vk_facts *facts) {
    memset(facts, 0, sizeof *facts);
    facts->physical = physical;
    api->vkGetPhysicalDeviceProperties(physical, &facts->properties);
    const char *name = facts->properties.deviceName;
    if (facts->properties.apiVersion < GPUCORE_VK_API_VERSION_1_2)
        return GPUCORE_FAIL(GPUCORE_ERROR_NO_DEVICE, "%s lacks Vulkan 1.2", name);
    if (borrowed && borrowed->api_version < GPUCORE_VK_API_VERSION_1_3)
        facts->properties.apiVersion = GPUCORE_VK_API_VERSION_1_2;
    GPUCORE_TRY(gpucore_vk_ask_driver(api, facts));
    if (!gpucore_vk_choose_queue_families(api, borrowed, facts))
        return GPUCORE_FAIL(GPUCORE_ERROR_NO_DEVICE, "%s has no compute queue%s", name,
                            borrowed ? " in `queue_family`" : "");

    gpucore_vk_extensions extensions = {NULL, 0};
    GPUCORE_TRY(gpucore_vk_list_extensions(api, physical, &extensions));
    gpucore_vk_chain_features(facts, &extensions);
    facts->compute_units = gpucore_vk_ask_compute_units(api, facts, &extensions);
    if (gpucore_vk_lists(extensions.list, extensions.count, "VK_EXT_pci_bus_info"))
        gpucore_vk_ask(api, facts, &facts->pci, GPUCORE_VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT);
    facts->has_memory_budget = gpucore_vk_lists(extensions.list, extensions.count, "VK_EXT_memory_budget");
    gpucore_free(extensions.list);

    api->vkGetPhysicalDeviceFeatures2(physical, facts->features);
    gpucore_vk_choose_features(facts->features);
    const char *missing = gpucore_vk_missing_feature(facts->features);
    if (missing) return GPUCORE_FAIL(GPUCORE_ERROR_NO_DEVICE, "%s lacks the feature %s", name, missing);
    if (borrowed) gpucore_vk_keep_enabled(facts->features, (const gpucore_VkDeviceCreateInfo *)borrowed->create_info);
    missing = gpucore_vk_missing_feature(facts->features);
    if (missing)
        return GPUCORE_FAIL(GPUCORE_ERROR_NO_DEVICE,
                            "`create_info` doesn't enable %s, in VkPhysicalDeviceFeatures or "
                            "VkPhysicalDeviceVulkan12Features",
                            missing);

    gpucore_vk_ask_memory(api, facts);
    gpucore_vk_ask(api, facts, &facts->floats, GPUCORE_VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES);
    gpucore_vk_ask_largest_allocation(api, facts);
    gpucore_vk_ask_subgroups(api, facts);
    facts->has_fast_integer_dot = gpucore_vk_ask_integer_dot(api, facts);
    return GPUCORE_OK;
}
