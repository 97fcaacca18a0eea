/* A pipeline is a shader compiled by the driver for one block size. Each has its own entry in the disk cache. */
#include "backends/vulkan/vulkan.h"
#include "src/base/clock.h"

static gpucore_status gpucore_vk_create_pipeline(const gpucore_vk_device *device, const gpucore_vk_shader *shader,
                                                 const gpucore_vk_shape *shape, gpucore_VkPipelineCache cache,
                                                 gpucore_VkPipeline *pipeline) {
    const gpucore_VkSpecializationMapEntry constants[] = {{0, 0, 4}, {1, 4, 4}, {2, 8, 4}, {3, 12, 4}};
    const gpucore_VkSpecializationInfo specialisation = {GPUCORE_COUNT(constants), constants, sizeof *shape, shape};
    GPUCORE_VK_DECLARE(VkPipelineShaderStageRequiredSubgroupSizeCreateInfo, subgroup,
                       PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO);
    subgroup.requiredSubgroupSize = device->facts.required_subgroup_size;

    GPUCORE_VK_DECLARE(VkPipelineShaderStageCreateInfo, stage, PIPELINE_SHADER_STAGE_CREATE_INFO);
    uint32_t wave_size = (uint32_t)device->adapter->traits.wave_size;
    if (subgroup.requiredSubgroupSize) stage.pNext = &subgroup;
    if (device->facts.features[GPUCORE_VK_ROW_SUBGROUP_SIZE].has[GPUCORE_VK_computeFullSubgroups] && wave_size > 1 &&
        shape->threads[0] % wave_size == 0)
        stage.flags = GPUCORE_VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
    stage.stage = GPUCORE_VK_SHADER_STAGE_COMPUTE_BIT;
    stage.module = shader->module;
    stage.pName = shader->entry;
    stage.pSpecializationInfo = &specialisation;

    GPUCORE_VK_DECLARE(VkComputePipelineCreateInfo, info, COMPUTE_PIPELINE_CREATE_INFO);
    info.stage = stage;
    info.layout = device->layout;
    int32_t result = device->api.vkCreateComputePipelines(device->handle, cache, 1, &info, NULL, pipeline);
    const size_t private_bytes = shader->source->program.private_bytes;
    if (result == GPUCORE_VK_ERROR_UNKNOWN && private_bytes >= 16 << 10) /* NVIDIA's limit, which it doesn't name */
        return GPUCORE_FAIL(
            GPUCORE_ERROR_UNSUPPORTED,
            "the driver refused it; its variables take %llu bytes for each thread, so move its arrays to a buffer",
            (unsigned long long)private_bytes);
    return gpucore_vk_check(result, "vkCreateComputePipelines");
}

static void gpucore_vk_pipeline_key(const gpucore_vk_device *device, const gpucore_vk_shader *shader,
                                    const gpucore_vk_shape *shape, gpucore_text *key) {
    const gpucore_VkPhysicalDeviceProperties *properties = &device->facts.properties;
    gpucore_cache_key_add(key, "pipeline");
    gpucore_cache_key_add(key, device->adapter->name);
    gpucore_cache_key_add(key, device->adapter->driver);
    gpucore_cache_key_add(key, shader->entry);
    gpucore_text_append_bytes(key, properties->pipelineCacheUUID, sizeof properties->pipelineCacheUUID);
    gpucore_text_append_bytes(key, &shader->hash, sizeof shader->hash);
    gpucore_text_append_bytes(key, shape, sizeof *shape);
}

/* NULL if there is to be none. */
static gpucore_VkPipelineCache gpucore_vk_open_pipeline_cache(const gpucore_vk_device *device,
                                                              const gpucore_text *data) {
    GPUCORE_VK_DECLARE(VkPipelineCacheCreateInfo, info, PIPELINE_CACHE_CREATE_INFO);
    info.initialDataSize = data->length;
    info.pInitialData = data->data;
    gpucore_VkPipelineCache cache = NULL;
    if (!data->length && !gpucore_cache_can_store(&device->host->cache)) return NULL;
    return device->api.vkCreatePipelineCache(device->handle, &info, NULL, &cache) < 0 ? NULL : cache;
}

static void gpucore_vk_save_pipeline_cache(const gpucore_vk_device *device, gpucore_VkPipelineCache cache,
                                           const gpucore_text *key) {
    size_t size = 0;
    if (device->api.vkGetPipelineCacheData(device->handle, cache, &size, NULL) != 0) return;
    char *data = GPUCORE_NEW(char, size);
    if (data && device->api.vkGetPipelineCacheData(device->handle, cache, &size, data) == 0)
        gpucore_cache_store(&device->host->cache, key, data, size);
    gpucore_free(data);
}

GPUCORE_INTERNAL gpucore_status gpucore_vk_build_pipeline(const gpucore_vk_device *device,
                                                          const gpucore_vk_shader *shader,
                                                          const gpucore_vk_shape *shape, gpucore_VkPipeline *pipeline) {
    uint64_t start = gpucore_microseconds();
    gpucore_text key = {NULL, 0, 0, 0}, data = {NULL, 0, 0, 0};
    gpucore_vk_pipeline_key(device, shader, shape, &key);
    int was_cached = gpucore_cache_load(&device->host->cache, &key, &data);
    gpucore_VkPipelineCache cache = gpucore_vk_open_pipeline_cache(device, &data);
    gpucore_status status = gpucore_vk_create_pipeline(device, shader, shape, cache, pipeline);
    if (cache && !was_cached && status == GPUCORE_OK) gpucore_vk_save_pipeline_cache(device, cache, &key);
    if (cache) device->api.vkDestroyPipelineCache(device->handle, cache, NULL);
    gpucore_text_free(&key);
    gpucore_text_free(&data);

    if (status == GPUCORE_OK)
        gpucore_log(&device->host->logger, was_cached ? GPUCORE_LOG_DEBUG : GPUCORE_LOG_INFO,
                    "built a pipeline of %s for %u x %u x %u threads in %d ms", shader->source->file_name,
                    (unsigned)shape->threads[0], (unsigned)shape->threads[1], (unsigned)shape->threads[2],
                    (int)((gpucore_microseconds() - start) / 1000));
    return status;
}
