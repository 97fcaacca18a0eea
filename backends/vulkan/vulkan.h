/* What the files of the Vulkan backend share.
 *
 * All of a device's queues submit to its lanes: one that computes and, where the hardware has engines for copying, one
 * for uploads and one for downloads. Every command starts with a barrier, so a lane runs its work in the order of
 * submission, and one number on its timeline semaphore tells what is finished. A queue keeps its own order across the
 * lanes by making each submission wait for the point that the queue has reached.
 *
 * Locks are taken in this order: a queue, the submission. The others stand alone.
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
    int keeps_instance; /* it is borrowed, or is to last as long as the process */
} gpucore_vk_driver;

typedef enum gpucore_vk_row {
    GPUCORE_VK_ROW_CORE,
    GPUCORE_VK_ROW_1_1,
    GPUCORE_VK_ROW_1_2,
    GPUCORE_VK_ROW_SUBGROUP_SIZE,
    GPUCORE_VK_ROW_ATOMIC_FLOAT,
    GPUCORE_VK_ROW_SHARED_LAYOUT,
    GPUCORE_VK_ROW_INTEGER_DOT,
    GPUCORE_VK_ROW_MIXED_DOT,
    GPUCORE_VK_ROW_MAINTENANCE_4,
    GPUCORE_VK_ROW_MATRIX,
    GPUCORE_VK_ROW_MATRIX_2,
    GPUCORE_VK_ROW_BFLOAT16,
    GPUCORE_VK_ROW_COUNT
} gpucore_vk_row;

/* Of VK_VALVE_shader_mixed_float_dot_product, which is newer than the headers that tests/abi has. */
enum { GPUCORE_VK_MIXED_DOT_FEATURES = 1000673000, GPUCORE_VK_MIXED_DOT_OF_F16_IN_F32 = 0 };

enum {
    GPUCORE_VK_SEEN_BY_HOST = GPUCORE_VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | GPUCORE_VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
};

/* What a physical device has, and what to enable. It points into itself, so it is never copied. */
typedef struct gpucore_vk_facts {
    gpucore_VkPhysicalDevice physical;
    gpucore_VkPhysicalDeviceProperties properties;
    gpucore_VkPhysicalDeviceDriverProperties driver;
    int driver_major, driver_minor; /* from its driverInfo; 0 where that has no number */
    gpucore_VkPhysicalDeviceSubgroupProperties subgroups;
    gpucore_VkPhysicalDeviceSubgroupSizeControlProperties subgroup_sizes;
    gpucore_VkPhysicalDeviceFloatControlsProperties floats;
    gpucore_VkPhysicalDeviceMemoryProperties memory;
    uint32_t buffer_heaps; /* a bit for each that may hold the device's buffers */
    uint64_t largest_allocation;
    int compute_units, unit_warps; /* only NVIDIA tells the second */
    int family_draws;
    gpucore_VkPhysicalDevicePCIBusInfoPropertiesEXT pci; /* all zero if the driver doesn't say */
    int has_memory_budget, has_fast_integer_dot;
    uint32_t queue_family, timestamp_bits;
    uint32_t copy_family, copy_queues; /* of the engines that only copy; no queues where there are none */
    gpucore_VkExtent3D largest_alias;  /* see rows.c; all zero where that family can't copy any rectangle */
    uint32_t required_subgroup_size;   /* 0 where a pipeline needn't, or can't, ask for one */

    gpucore_vk_feature_row features[GPUCORE_VK_ROW_COUNT]; /* chained from the first */
    const char *extensions[GPUCORE_VK_ROW_COUNT + 1];
    uint32_t extension_count;
} gpucore_vk_facts;

/* A VkBuffer over the whole of its own memory. */
typedef struct gpucore_vk_allocation {
    gpucore_VkBuffer buffer;
    gpucore_VkDeviceMemory memory;
    uint32_t memory_type;
    uint64_t address;
    char *mapped; /* NULL unless it was made host-visible */
} gpucore_vk_allocation;

/* A gpucore_memory's handle, or a hole: a range of one of the heap's blocks or, with no block, of a borrowed buffer. */
typedef struct gpucore_vk_span {
    struct gpucore_vk_block *block;
    gpucore_VkBuffer buffer;
    uint64_t offset, size;
    struct gpucore_vk_span *next;
} gpucore_vk_span;

typedef struct gpucore_vk_heap {
    gpucore_lock lock;
    struct gpucore_vk_block *blocks;
    uint32_t block_count;
    gpucore_lock count_lock;   /* guards the next, and is taken last */
    uint32_t allocation_count; /* the blocks, and the queues' own */
} gpucore_vk_heap;

enum { GPUCORE_VK_COMPUTE_LANE, GPUCORE_VK_UPLOAD_LANE, GPUCORE_VK_DOWNLOAD_LANE, GPUCORE_VK_LANES };

typedef struct gpucore_vk_point {
    uint64_t on[GPUCORE_VK_LANES];
} gpucore_vk_point;

typedef struct gpucore_vk_lane {
    gpucore_VkQueue queue; /* NULL where the device lacks the lane */
    gpucore_VkSemaphore timeline;
    gpucore_vk_point reached; /* its own last submission, and what that came after */
} gpucore_vk_lane;

typedef struct gpucore_vk_device {
    gpucore_vk_device_api api;
    gpucore_VkDevice handle;
    int is_borrowed;
    gpucore_VkPipelineLayout layout;
    const gpucore_vk_driver *driver;
    const gpucore_adapter *adapter;
    gpucore_host *host;
    gpucore_vk_facts facts;
    gpucore_vk_heap heap;
    gpucore_lock glsl_lock;
    gpucore_glsl_compiler glsl; /* opened for the first native kernel that needs it */
    gpucore_native_device native;
    gpucore_VkDeviceQueueCreateInfo queue_infos[2]; /* this and the next are what it was made with, unless borrowed */
    gpucore_VkDeviceCreateInfo create_info;

    uint64_t most_work; /* of one dispatch, as gpucore_dispatch counts it */

    gpucore_lock submission_lock; /* guards the rest */
    gpucore_vk_lane lanes[GPUCORE_VK_LANES];
    gpucore_vk_allocation output; /* for printf; made with the first kernel that prints */
    gpucore_flag has_output;
} gpucore_vk_device;

enum {
    /* A driver resets a GPU whose submission runs for seconds. A fast compute unit does this much work in 20 ms. */
    GPUCORE_VK_UNIT_WORK = 1 << 18,
    GPUCORE_VK_BATCHES = 8,
    GPUCORE_VK_STAGING_BYTES = 2 << 20, /* for each batch, as is the next */
    GPUCORE_VK_SPILL_BYTES = 64 << 10,
    GPUCORE_VK_PUSH_BYTES = 256 /* the most that is used */
};

typedef struct gpucore_vk_batch {
    gpucore_VkCommandBuffer commands;
    gpucore_vk_allocation spills; /* made when first needed */
    size_t spill_bytes;
    gpucore_VkImage alias; /* that its copy uses, or NULL */
    gpucore_vk_point submitted_as;
} gpucore_vk_batch;

/* Batches that are recorded in turn. Each is made when first needed. */
typedef struct gpucore_vk_ring {
    uint32_t family, usage;
    size_t most_batches;
    gpucore_VkCommandPool pool;
    gpucore_vk_batch *batches;
    size_t count, current;
} gpucore_vk_ring;

/* A graph is a queue whose ring has no end, and whose batches are submitted only by replays. */
typedef struct gpucore_vk_queue {
    gpucore_vk_device *device;
    gpucore_lock lock; /* any thread may flush the queue, to mark an event */
    int is_graph;
    int is_lent; /* the application orders its own work on the computing lane by it, so it uses no other */
    gpucore_vk_ring ring, copy_ring;
    gpucore_vk_point reached;
    gpucore_vk_allocation staging; /* made when first needed */
    int32_t failure;               /* of a submission, whose work is lost */
    int command_limit;

    /* The batch being recorded. */
    gpucore_VkCommandBuffer commands; /* NULL between batches */
    int command_count, writes_to_host;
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

/* Fails, saying why, for a device that can't be used. If it is borrowed, only what its maker enabled counts. */
GPUCORE_INTERNAL gpucore_status gpucore_vk_examine(const gpucore_vk_instance_api *api,
                                                   gpucore_VkPhysicalDevice physical,
                                                   const gpucore_native_device *borrowed, gpucore_vk_facts *facts);
GPUCORE_INTERNAL void gpucore_vk_describe(const gpucore_vk_instance_api *api, const gpucore_vk_facts *facts,
                                          gpucore_adapter *adapter);
GPUCORE_INTERNAL void gpucore_vk_describe_matrices(const gpucore_vk_instance_api *api, const gpucore_vk_facts *facts,
                                                   gpucore_adapter *adapter);

/* ---- memory.c ---- */

GPUCORE_INTERNAL const gpucore_vk_allocation *gpucore_vk_allocation_of(const gpucore_vk_span *span); /* not borrowed */
/* Takes a memory type with all of these properties, and one with the preferred too if it can. */
GPUCORE_INTERNAL gpucore_status gpucore_vk_allocate(gpucore_vk_device *device, uint64_t size, uint32_t properties,
                                                    uint32_t preferred, gpucore_vk_allocation *allocation);
GPUCORE_INTERNAL void gpucore_vk_deallocate(gpucore_vk_device *device, gpucore_vk_allocation *allocation);

/* ---- lanes.c ---- */

GPUCORE_INTERNAL void gpucore_vk_point_include(gpucore_vk_point *point, const gpucore_vk_point *other);
GPUCORE_INTERNAL gpucore_status gpucore_vk_poll(const gpucore_vk_device *device, const gpucore_vk_point *point,
                                                int *is_done);
GPUCORE_INTERNAL gpucore_status gpucore_vk_wait(const gpucore_vk_device *device, const gpucore_vk_point *point);
/* The commands run after the point, which then moves past them. */
GPUCORE_INTERNAL int32_t gpucore_vk_lane_submit(gpucore_vk_device *device, int lane, gpucore_VkCommandBuffer commands,
                                                gpucore_vk_point *point);

/* Begins the current batch, once its last use is over, with a barrier after all earlier work of its lane. */
GPUCORE_INTERNAL gpucore_status gpucore_vk_ring_begin(const gpucore_vk_device *device, gpucore_vk_ring *ring,
                                                      gpucore_VkCommandBuffer *commands);
GPUCORE_INTERNAL void gpucore_vk_ring_advance(gpucore_vk_ring *ring, const gpucore_vk_point *submitted_as);
GPUCORE_INTERNAL void gpucore_vk_ring_free(gpucore_vk_device *device, gpucore_vk_ring *ring);
GPUCORE_INTERNAL void gpucore_vk_barrier(const gpucore_vk_device *device, gpucore_VkCommandBuffer commands,
                                         uint32_t from_stages, uint32_t from_access, uint32_t to_stages,
                                         uint32_t to_access);

/* ---- queue.c. These need the queue's lock. ---- */

/* A command is recorded between begin and end; `stage` is 0 if it touches no memory, and `work` is its threads, or its
 * bytes over 64. */
GPUCORE_INTERNAL gpucore_status gpucore_vk_begin(gpucore_vk_queue *queue, uint32_t stage);
GPUCORE_INTERNAL gpucore_status gpucore_vk_end(gpucore_vk_queue *queue, uint64_t work);
GPUCORE_INTERNAL gpucore_status gpucore_vk_submit(gpucore_vk_queue *queue);
/* Ends the ring's current batch, and submits it in the queue's order. */
GPUCORE_INTERNAL gpucore_status gpucore_vk_submit_batch(gpucore_vk_queue *queue, gpucore_vk_ring *ring, int lane,
                                                        int writes_to_host);

/* ---- output.c ---- */

GPUCORE_INTERNAL gpucore_status gpucore_vk_need_output(gpucore_vk_device *device);
/* For the waits that a user asks for. It takes the submission lock. */
GPUCORE_INTERNAL gpucore_status gpucore_vk_wait_and_print(gpucore_vk_device *device, const gpucore_vk_point *point);

/* ---- rows.c ---- */

GPUCORE_INTERNAL void gpucore_vk_record_regions(const gpucore_vk_device *device, gpucore_VkCommandBuffer commands,
                                                const gpucore_row_copy *copy);
/* Between the host's memory and the device's, in a copying lane. */
GPUCORE_INTERNAL void gpucore_vk_record_rows(const gpucore_vk_device *device, gpucore_vk_batch *batch,
                                             const gpucore_row_copy *copy);
GPUCORE_INTERNAL gpucore_VkExtent3D gpucore_vk_largest_alias(const gpucore_vk_instance_api *api,
                                                             gpucore_VkPhysicalDevice physical);

/* ---- Each file's part of the table ---- */

GPUCORE_INTERNAL void gpucore_vk_fill_devices(gpucore_backend *backend);
GPUCORE_INTERNAL void gpucore_vk_fill_memory(gpucore_backend *backend);
GPUCORE_INTERNAL void gpucore_vk_fill_queues(gpucore_backend *backend);
GPUCORE_INTERNAL void gpucore_vk_fill_events(gpucore_backend *backend);
GPUCORE_INTERNAL void gpucore_vk_fill_transfers(gpucore_backend *backend);
GPUCORE_INTERNAL void gpucore_vk_fill_kernels(gpucore_backend *backend);

/* ---- pipeline.c ---- */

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

/* ---- spirv.c, spirv_types.c ---- */

enum { GPUCORE_SPIRV_OP_CONSTANT = 43, GPUCORE_SPIRV_OP_DECORATE = 71 };

typedef struct gpucore_spirv_module {
    const uint32_t *first, *functions, *entry; /* instructions */
    int has_other_entries;
    uint32_t threads[3]; /* 0 where a specialisation constant sets it */
} gpucore_spirv_module;

/* Checks that a native module is whole, has this entry point and needs no descriptors. */
GPUCORE_INTERNAL gpucore_status gpucore_spirv_examine(const uint32_t *words, size_t count, const char *entry,
                                                      gpucore_spirv_module *module);
GPUCORE_INTERNAL gpucore_status gpucore_spirv_check_signature(const gpucore_spirv_module *module,
                                                              const gpucore_kernel_source *source);
/* But for arrays whose length is a specialisation constant. */
GPUCORE_INTERNAL uint64_t gpucore_spirv_shared_bytes(const gpucore_spirv_module *module);

#endif
