/* From Vulkan's facts to the library's description of a device. */
#include <stdio.h>

#include "backends/vulkan/vulkan.h"

enum { GPUCORE_VK_APPLE = 0x106B };

static const char *gpucore_vk_vendor_name(uint32_t id) {
    switch (id) {
    case 0x1002: return "AMD";
    case 0x1010: return "Imagination";
    case GPUCORE_VK_APPLE: return "Apple";
    case 0x10DE: return "NVIDIA";
    case 0x13B5: return "Arm";
    case 0x14E4: return "Broadcom";
    case 0x5143: return "Qualcomm";
    case 0x8086: return "Intel";
    case 0x10005: return "Mesa";
    default: return "unknown";
    }
}

static gpucore_device_kind gpucore_vk_device_kind(uint32_t type) {
    if (type == GPUCORE_VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU) return GPUCORE_DEVICE_DISCRETE;
    return type == GPUCORE_VK_PHYSICAL_DEVICE_TYPE_CPU ? GPUCORE_DEVICE_CPU : GPUCORE_DEVICE_INTEGRATED;
}

static void gpucore_vk_describe_limits(const gpucore_vk_facts *facts, gpucore_adapter *adapter) {
    const gpucore_VkPhysicalDeviceLimits *limits = &facts->properties.limits;
    gpucore_device_info *info = &adapter->info;
    uint64_t largest = 0;
    for (uint32_t i = 0; i < facts->memory.memoryHeapCount; i++) {
        uint64_t size = facts->buffer_heaps >> i & 1 ? facts->memory.memoryHeaps[i].size : 0;
        info->memory_bytes += size;
        if (size > largest) largest = size;
    }
    if (largest > facts->largest_allocation) largest = facts->largest_allocation;
    const uint64_t padding = 65536; /* the heap's and the driver's */
    info->max_buffer_bytes = largest / padding * padding - padding;
    info->max_shared_bytes = adapter->traits.shared_bytes = limits->maxComputeSharedMemorySize;
    info->compute_units = facts->compute_units;
    /* Turing, with 32 warps, has 64 KiB. */
    if (facts->unit_warps > 0 && !facts->family_draws)
        adapter->traits.unit_shared_bytes = (facts->unit_warps > 32 ? 96 : 64) << 10;
    if (facts->driver.driverID == GPUCORE_VK_DRIVER_ID_MESA_LLVMPIPE)
        gpucore_adapter_share_stack(adapter, 32); /* it runs up to 16 in step, and needs room to spare */

    uint64_t threads = limits->maxComputeWorkGroupInvocations;
    uint64_t in_subgroups =
        (uint64_t)facts->required_subgroup_size * facts->subgroup_sizes.maxComputeWorkgroupSubgroups;
    info->max_threads = (int)(in_subgroups && in_subgroups < threads ? in_subgroups : threads);
    for (int axis = 0; axis < 3; axis++) adapter->max_block[axis] = (int)limits->maxComputeWorkGroupSize[axis];
}

/* 0 unless pipelines are sure to get it: some drivers report one size and run another. */
static int gpucore_vk_subgroup_size(const gpucore_vk_facts *facts) {
    const gpucore_VkPhysicalDeviceSubgroupSizeControlProperties *sizes = &facts->subgroup_sizes;
    if (!(facts->subgroups.supportedStages & GPUCORE_VK_SHADER_STAGE_COMPUTE_BIT)) return 0;
    /* MoltenVK reports 4 to 32 and no way to ask, but Apple's own GPUs always run 32. */
    if (facts->properties.vendorID == GPUCORE_VK_APPLE && facts->subgroups.subgroupSize == 32) return 32;
    if (!facts->features[GPUCORE_VK_ROW_SUBGROUP_SIZE].has[GPUCORE_VK_computeFullSubgroups]) return 0;
    return (int)(sizes->minSubgroupSize == sizes->maxSubgroupSize ? sizes->minSubgroupSize
                                                                  : facts->required_subgroup_size);
}

static gpucore_lang_driver gpucore_vk_lang_driver(const gpucore_VkPhysicalDeviceDriverProperties *driver) {
    if (driver->driverID == GPUCORE_VK_DRIVER_ID_NVIDIA_PROPRIETARY) return GPUCORE_LANG_DRIVER_NVIDIA;
    if (driver->driverID == GPUCORE_VK_DRIVER_ID_MESA_LLVMPIPE) return GPUCORE_LANG_DRIVER_LAVAPIPE;
    if (driver->driverID == GPUCORE_VK_DRIVER_ID_MOLTENVK) return GPUCORE_LANG_DRIVER_MOLTENVK;
    return strncmp(driver->driverInfo, "Mesa", 4) == 0 ? GPUCORE_LANG_DRIVER_MESA : GPUCORE_LANG_DRIVER_OTHER;
}

/* Some drivers have one setting for two widths, or for all three. */
static unsigned gpucore_vk_subnormal_widths(const gpucore_VkPhysicalDeviceFloatControlsProperties *floats) {
    unsigned widths = (floats->shaderDenormPreserveFloat16 ? 16u : 0) +
                      (floats->shaderDenormPreserveFloat32 ? 32u : 0) + (floats->shaderDenormPreserveFloat64 ? 64u : 0);
    if (floats->denormBehaviorIndependence == GPUCORE_VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL) return widths;
    int is_32_apart = floats->denormBehaviorIndependence == GPUCORE_VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_32_BIT_ONLY;
    unsigned tied = is_32_apart ? 16 + 64 : 16 + 32 + 64;
    return (widths & tied) == tied ? widths : widths & ~tied;
}

/* The instructions that only some devices have, and that the others make up for. */
static void gpucore_vk_describe_instructions(const gpucore_vk_facts *facts, gpucore_lang_device *language) {
    const uint32_t *core = facts->features[GPUCORE_VK_ROW_CORE].has, *of_1_2 = facts->features[GPUCORE_VK_ROW_1_2].has,
                   *layout = facts->features[GPUCORE_VK_ROW_SHARED_LAYOUT].has,
                   *atomics = facts->features[GPUCORE_VK_ROW_ATOMIC_FLOAT].has;
    language->aliases_shared = layout[GPUCORE_VK_workgroupMemoryExplicitLayout] &&
                               layout[GPUCORE_VK_workgroupMemoryExplicitLayoutScalarBlockLayout] &&
                               layout[GPUCORE_VK_workgroupMemoryExplicitLayout8BitAccess] &&
                               layout[GPUCORE_VK_workgroupMemoryExplicitLayout16BitAccess] &&
                               core[GPUCORE_VK_shaderInt16] && of_1_2[GPUCORE_VK_shaderInt8];
    if (atomics[GPUCORE_VK_shaderBufferFloat32AtomicAdd] && atomics[GPUCORE_VK_shaderSharedFloat32AtomicAdd])
        language->atomic_add_widths |= 32;
    if (atomics[GPUCORE_VK_shaderBufferFloat64AtomicAdd] && atomics[GPUCORE_VK_shaderSharedFloat64AtomicAdd])
        language->atomic_add_widths |= 64;
    language->has_integer_dot = facts->has_fast_integer_dot;
    language->has_f16_dot = of_1_2[GPUCORE_VK_shaderFloat16] &&
                            facts->features[GPUCORE_VK_ROW_MIXED_DOT].has[GPUCORE_VK_MIXED_DOT_OF_F16_IN_F32];
}

static void gpucore_vk_describe_language(const gpucore_vk_facts *facts, gpucore_adapter *adapter) {
    const uint32_t *core = facts->features[GPUCORE_VK_ROW_CORE].has, *of_1_2 = facts->features[GPUCORE_VK_ROW_1_2].has;
    adapter->info.capabilities = GPUCORE_CAPABILITY_PRINTF;
    if (core[GPUCORE_VK_shaderFloat64])
        adapter->info.capabilities |= GPUCORE_CAPABILITY_F64 | GPUCORE_CAPABILITY_F64_MATHS;
    if (of_1_2[GPUCORE_VK_shaderBufferInt64Atomics] && of_1_2[GPUCORE_VK_shaderSharedInt64Atomics])
        adapter->info.capabilities |= GPUCORE_CAPABILITY_ATOMICS_64;

    const uint32_t warp_operations = GPUCORE_VK_SUBGROUP_FEATURE_VOTE_BIT | GPUCORE_VK_SUBGROUP_FEATURE_BALLOT_BIT |
                                     GPUCORE_VK_SUBGROUP_FEATURE_SHUFFLE_BIT;
    const uint32_t push_bytes = facts->properties.limits.maxPushConstantsSize;
    int subgroup_size = gpucore_vk_subgroup_size(facts);
    gpucore_lang_device *language = &adapter->traits.language;
    adapter->traits.wave_size = subgroup_size ? subgroup_size : 1;
    language->target = GPUCORE_LANG_SPIRV;
    gpucore_vk_describe_instructions(facts, language);
    gpucore_lang_device_set_driver(language, gpucore_vk_lang_driver(&facts->driver), facts->driver_major);
    if ((facts->subgroups.supportedOperations & warp_operations) == warp_operations)
        language->subgroup_size = subgroup_size;
    language->push_constant_bytes = push_bytes < GPUCORE_VK_PUSH_BYTES ? push_bytes : (uint32_t)GPUCORE_VK_PUSH_BYTES;
    language->preserves_nan = facts->floats.shaderSignedZeroInfNanPreserveFloat32 != 0;
    language->preserves_f64_nan = facts->floats.shaderSignedZeroInfNanPreserveFloat64 != 0;
    language->subnormal_widths = gpucore_vk_subnormal_widths(&facts->floats);
    language->rounds_f16_to_even = of_1_2[GPUCORE_VK_shaderFloat16] && facts->floats.shaderRoundingModeRTEFloat16;
}

GPUCORE_INTERNAL void gpucore_vk_describe(const gpucore_vk_instance_api *api, const gpucore_vk_facts *facts,
                                          gpucore_adapter *adapter) {
    const gpucore_VkPhysicalDeviceProperties *properties = &facts->properties;
    adapter->handle = facts->physical;
    adapter->traits.dlpack_type = GPUCORE_kDLVulkan;
    adapter->info.kind = gpucore_vk_device_kind(properties->deviceType);
    adapter->copies_slowly = adapter->info.kind == GPUCORE_DEVICE_DISCRETE; /* a fifth of the speed, on an H200 */
    snprintf(adapter->name, sizeof adapter->name, "%s", properties->deviceName);
    snprintf(adapter->vendor, sizeof adapter->vendor, "%s", gpucore_vk_vendor_name(properties->vendorID));
    snprintf(adapter->driver, sizeof adapter->driver, "%.60s %s", facts->driver.driverName, facts->driver.driverInfo);
    if (facts->pci.sType)
        gpucore_adapter_locate(adapter, facts->pci.pciDomain, facts->pci.pciBus, facts->pci.pciDevice,
                               facts->pci.pciFunction);
    gpucore_vk_describe_limits(facts, adapter);
    gpucore_vk_describe_language(facts, adapter);
    gpucore_vk_describe_matrices(api, facts, adapter);
    adapter->traits.language.capabilities = adapter->info.capabilities;
}
