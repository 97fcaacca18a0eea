/* What the files of the Vulkan backend share.
 *
 * All of a device's queues submit to one VkQueue, and each submission signals the next value of one timeline
 * semaphore. Every command starts with a barrier, so work runs in the order of submission, and one number tells
 * whether anything is finished.
 *
 * Locks are taken in this order: the list of queues, a queue, the submission. The pool's and a kernel's stand alone.
 */
#ifndef GPUCORE_BACKENDS_VULKAN_H
#define GPUCORE_BACKENDS_VULKAN_H

#include <string.h>

#include "backends/backend.h"
#include "backends/vulkan/api.h"
#include "backends/vulkan/glsl.h"

/* Declares one of Vulkan's structs, all zero but for its type. */
#define GPUCORE_VK_DECLARE(type, name, structure_type)                                                                 \
    gpucore_##type name;                                                                                               \
    memset(&(name), 0, sizeof(name));                                                                                  \
    (name).sType = GPUCORE_VK_STRUCTURE_TYPE_##structure_type

typedef struct gpucore_vk_driver {
    gpucore_vk_instance_api api;
    gpucore_VkInstance instance;
    gpucore_glsl_compiler compiler;
} gpucore_vk_driver;

typedef enum gpucore_vk_row {
    GPUCORE_VK_ROW_CORE,
    GPUCORE_VK_ROW_1_1,
    GPUCORE_VK_ROW_1_2,
    GPUCORE_VK_ROW_SUBGROUP_SIZE,
    GPUCORE_VK_ROW_MAINTENANCE_4,
    GPUCORE_VK_ROW_MATRIX,
    GPUCORE_VK_ROW_MATRIX_2,
    GPUCORE_VK_ROW_BFLOAT16,
    GPUCORE_VK_ROW_COUNT
} gpucore_vk_row;

/* What a physical device has, and what to enable. It points into itself, so it is never copied. */
typedef struct gpucore_vk_facts {
    gpucore_VkPhysicalDevice physical;
    gpucore_VkPhysicalDeviceProperties properties;
    gpucore_VkPhysicalDeviceDriverProperties driver;
    gpucore_VkPhysicalDeviceSubgroupProperties subgroups;
    gpucore_VkPhysicalDeviceSubgroupSizeControlProperties subgroup_sizes;
    gpucore_VkPhysicalDeviceFloatControlsProperties floats;
    gpucore_VkPhysicalDeviceMemoryProperties memory;
    uint64_t largest_allocation;
    int compute_units;
    gpucore_VkPhysicalDevicePCIBusInfoPropertiesEXT pci; /* all zero if the driver doesn't say */
    uint32_t queue_family, timestamp_bits;
    uint32_t required_subgroup_size; /* 0 where a pipeline needn't, or can't, ask for one */

    gpucore_vk_feature_row features[GPUCORE_VK_ROW_COUNT]; /* chained from the first */
    const char *extensions[GPUCORE_VK_ROW_COUNT + 1];
    uint32_t extension_count;
} gpucore_vk_facts;

/* A VkBuffer over the whole of its own memory. */
typedef struct gpucore_vk_allocation {
    gpucore_VkBuffer buffer;
    gpucore_VkDeviceMemory memory;
    uint64_t address;
    char *mapped; /* NULL unless it was made host-visible */
} gpucore_vk_allocation;

/* A range of one of the pool's blocks: a gpucore_memory's handle, or a hole, or retired. */
typedef struct gpucore_vk_span {
    struct gpucore_vk_block *block;
    gpucore_VkBuffer buffer;
    uint64_t offset, size;
    uint64_t last_use; /* on the timeline, once retired */
    struct gpucore_vk_span *next;
} gpucore_vk_span;

typedef struct gpucore_vk_pool {
    gpucore_lock lock;
    struct gpucore_vk_block *blocks;
    uint32_t block_count;
    gpucore_vk_span *oldest_retired, *newest_retired; /* destroyed, but queued work may still use them */
    uint64_t retired_bytes;
} gpucore_vk_pool;

typedef struct gpucore_vk_device {
    gpucore_vk_device_api api;
    gpucore_VkDevice handle;
    gpucore_VkPipelineLayout layout;
    const gpucore_vk_driver *driver;
    const gpucore_adapter *adapter;
    gpucore_host *host;
    gpucore_vk_facts facts;
    gpucore_vk_pool pool;

    gpucore_lock submission_lock;
    gpucore_VkQueue hardware_queue;
    gpucore_VkSemaphore timeline;
    uint64_t submitted;

    gpucore_lock queues_lock;
    struct gpucore_vk_queue *queues;
} gpucore_vk_device;

enum {
    GPUCORE_VK_BATCHES = 8,
    GPUCORE_VK_STAGING_BYTES = 2 << 20, /* for each batch, as is the next */
    GPUCORE_VK_SPILL_BYTES = 64 << 10,
    GPUCORE_VK_PUSH_BYTES = 256 /* the most that is used */
};

/* A queue records into a ring of batches. Each has a command buffer and its own slice of the two allocations. */
typedef struct gpucore_vk_queue {
    gpucore_vk_device *device;
    struct gpucore_vk_queue *next;
    gpucore_lock lock; /* any thread may flush the queue, to destroy something */
    gpucore_VkCommandPool pool;
    gpucore_VkCommandBuffer commands[GPUCORE_VK_BATCHES];
    uint64_t submitted_as[GPUCORE_VK_BATCHES], last_submitted, last_awaited;
    gpucore_vk_allocation staging, spills; /* made when first needed */
    int32_t failure;                       /* of a submission, whose work is lost */
    int command_limit;

    /* The batch being recorded. */
    int batch, is_recording, command_count;
    uint64_t work;
    size_t staging_used, spills_used;
    uint32_t last_stage;
    gpucore_VkPipeline bound;
} gpucore_vk_queue;

/* ---- instance.c ---- */

GPUCORE_INTERNAL gpucore_status gpucore_vk_check(int32_t result, const char *call);
GPUCORE_INTERNAL int gpucore_vk_lists(const gpucore_VkExtensionProperties *extensions, uint32_t count,
                                      const char *name);

/* ---- facts.c, adapter.c, matrices.c ---- */

/* Fails, saying why, for a device that can't be used. */
GPUCORE_INTERNAL gpucore_status gpucore_vk_examine(const gpucore_vk_instance_api *api,
                                                   gpucore_VkPhysicalDevice physical, gpucore_vk_facts *facts);
GPUCORE_INTERNAL void gpucore_vk_describe(const gpucore_vk_instance_api *api, const gpucore_vk_facts *facts,
                                          gpucore_adapter *adapter);
GPUCORE_INTERNAL void gpucore_vk_describe_matrices(const gpucore_vk_instance_api *api, const gpucore_vk_facts *facts,
                                                   gpucore_adapter *adapter);
/* Withdraws the matrix units that the GLSL compiler doesn't know. */
GPUCORE_INTERNAL void gpucore_vk_confirm_matrices(const gpucore_glsl_compiler *compiler, gpucore_host *host,
                                                  gpucore_adapter *adapter);

/* ---- memory.c ---- */

/* Takes a memory type with all of these properties, and one with the preferred too if it can. */
GPUCORE_INTERNAL gpucore_status gpucore_vk_allocate(const gpucore_vk_device *device, uint64_t size, uint32_t properties,
                                                    uint32_t preferred, gpucore_vk_allocation *allocation);
GPUCORE_INTERNAL void gpucore_vk_deallocate(const gpucore_vk_device *device, gpucore_vk_allocation *allocation);
/* Frees the retired spans that no work up to this point of the timeline has left in use. */
GPUCORE_INTERNAL void gpucore_vk_pool_collect(gpucore_vk_device *device, uint64_t finished);
GPUCORE_INTERNAL void gpucore_vk_pool_free(gpucore_vk_device *device);

/* ---- queue.c ---- */

GPUCORE_INTERNAL uint64_t gpucore_vk_finished(const gpucore_vk_device *device);
GPUCORE_INTERNAL gpucore_status gpucore_vk_wait(const gpucore_vk_device *device, uint64_t value);
/* Submits what any queue holds back, and gives the value that marks the end of it all. */
GPUCORE_INTERNAL uint64_t gpucore_vk_flush_all(gpucore_vk_device *device);

/* The rest need the queue's lock. A command is recorded between begin and end; `stage` is 0 if it touches no memory,
 * and `work` is its threads, or its bytes over 64. */
GPUCORE_INTERNAL gpucore_status gpucore_vk_begin(gpucore_vk_queue *queue, uint32_t stage);
GPUCORE_INTERNAL gpucore_status gpucore_vk_end(gpucore_vk_queue *queue, uint64_t work);
GPUCORE_INTERNAL gpucore_status gpucore_vk_submit(gpucore_vk_queue *queue);

/* ---- Each file's part of the table ---- */

GPUCORE_INTERNAL void gpucore_vk_fill_devices(gpucore_backend *backend);
GPUCORE_INTERNAL void gpucore_vk_fill_memory(gpucore_backend *backend);
GPUCORE_INTERNAL void gpucore_vk_fill_queues(gpucore_backend *backend);
GPUCORE_INTERNAL void gpucore_vk_fill_events(gpucore_backend *backend);
GPUCORE_INTERNAL void gpucore_vk_fill_transfers(gpucore_backend *backend);
GPUCORE_INTERNAL void gpucore_vk_fill_kernels(gpucore_backend *backend);

/* ---- pipeline.c, spirv.c ---- */

/* The values of specialisation constants 0 to 3. */
typedef struct gpucore_vk_shape {
    uint32_t threads[3], shared_bytes;
} gpucore_vk_shape;

typedef struct gpucore_vk_shader {
    const gpucore_kernel_source *source;
    gpucore_VkShaderModule module;
    const char *entry;
    uint64_t hash; /* of its SPIR-V */
} gpucore_vk_shader;

GPUCORE_INTERNAL gpucore_status gpucore_vk_build_pipeline(const gpucore_vk_device *device,
                                                          const gpucore_vk_shader *shader,
                                                          const gpucore_vk_shape *shape, gpucore_VkPipeline *pipeline);

/* Checks that a native module has this entry point and needs no descriptors.
 * Gives each extent of its block, or 0 where a specialisation constant sets that. */
GPUCORE_INTERNAL gpucore_status gpucore_spirv_examine(const uint32_t *words, size_t count, const char *entry,
                                                      uint32_t threads[3]);

#endif
