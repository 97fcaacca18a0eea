/* ---- Native handles (docs/interop.md) ----
 *
 * What is adopted is borrowed: the library never frees it, and it must outlive the work that uses it.
 * What is handed out stays the library's.
 */

/* A field that the backend doesn't use is zero. */
typedef struct gpucore_native_device {
    const char *backend;
    int ordinal;   /* CUDA, HIP: the device's number */
    void *context; /* a CUcontext, where NULL means the primary one; a cl_context */
    void *device;  /* a cl_device_id; a VkDevice */

    /* Vulkan */
    void *instance, *physical_device, *queue;
    uint32_t queue_family;
    uint32_t api_version;    /* the instance's; 0 means 1.2 */
    const void *create_info; /* the VkDeviceCreateInfo, which says what is enabled. It is read only while adopting */
    /* Around each vkQueueSubmit to `queue`. To adopt, they may be NULL if no other thread submits to it. */
    void (*lock_queue)(void *lock_context);
    void (*unlock_queue)(void *lock_context);
    void *lock_context;
} gpucore_native_device;
/* The options' `which` is not used. */
GPUCORE_API gpucore_status gpucore_device_adopt(const gpucore_native_device *native,
                                                const gpucore_device_options *options, gpucore_device **device);
GPUCORE_API gpucore_native_device gpucore_device_native(const gpucore_device *device);

/* A CUstream or hipStream_t, where NULL is the default one; an in-order cl_command_queue; the device's VkQueue.
 * Flush the queue before giving the native one work of your own. */
GPUCORE_API gpucore_status gpucore_queue_adopt(gpucore_device *device, void *native, gpucore_queue **queue);
GPUCORE_API void *gpucore_queue_native(gpucore_queue *queue);

typedef struct gpucore_native_buffer {
    uint64_t address; /* CUDA, HIP: the device pointer. Vulkan gives it, and doesn't need it to adopt */
    void *handle;     /* a cl_mem; a VkBuffer */
    uint64_t offset;  /* Vulkan: bytes into the VkBuffer */
} gpucore_native_buffer;
/* It must start on a multiple of 16 bytes. */
GPUCORE_API gpucore_status gpucore_buffer_adopt(gpucore_device *device, const gpucore_native_buffer *native,
                                                size_t size, gpucore_buffer **buffer);
GPUCORE_API gpucore_native_buffer gpucore_buffer_native(const gpucore_buffer *buffer);

/* Takes a DLTensor. Its memory is adopted as tensor->buffer, which is yours to destroy. */
GPUCORE_API gpucore_status gpucore_tensor_from_dlpack(gpucore_device *device, const void *dl_tensor,
                                                      gpucore_tensor *tensor);
/* Gives a DLManagedTensor, which keeps the buffer alive until its deleter is called or the device closes. */
GPUCORE_API gpucore_status gpucore_tensor_to_dlpack(gpucore_tensor tensor, void **dl_managed_tensor);
/* The same two with a DLManagedTensorVersioned, of DLPack 1. Its read-only flag is the tensor's is_read_only. */
GPUCORE_API gpucore_status gpucore_tensor_from_dlpack_versioned(gpucore_device *device, const void *dl_managed_tensor,
                                                                gpucore_tensor *tensor);
GPUCORE_API gpucore_status gpucore_tensor_to_dlpack_versioned(gpucore_tensor tensor, void **dl_managed_tensor);
