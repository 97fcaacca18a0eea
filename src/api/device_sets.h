/* ---- Several devices (docs/devices.md) ---- */

/* Devices of any backends, which must outlive the set. It has queues and memory of its own on each. */
typedef struct gpucore_device_set gpucore_device_set;
typedef struct gpucore_device_set_options {
    uint64_t memory_bytes; /* the most that it takes of each device; 0 means half of what is free */
    const double *speeds;  /* relative, one for each device; NULL: they are measured, at a type's first use */
} gpucore_device_set_options;
GPUCORE_API gpucore_status gpucore_device_set_create(gpucore_device *const *devices, size_t count,
                                                     const gpucore_device_set_options *options,
                                                     gpucore_device_set **set);
GPUCORE_API void gpucore_device_set_destroy(gpucore_device_set *set);

/* c[m, n] = alpha * a[m, k] b[k, n] + beta * c, shared among the devices by their speed, and streamed through each in
 * tiles. A matrix needs an axis of stride 1, and may be of any size and lie anywhere: in a buffer of any device, or in
 * the host's memory. It waits for the devices that hold the matrices, and returns when c is complete. */
typedef struct gpucore_gemm_split_options {
    int allow_tf32;
} gpucore_gemm_split_options;
GPUCORE_API gpucore_status gpucore_gemm_split(gpucore_device_set *set, gpucore_tensor c, gpucore_tensor a,
                                              gpucore_tensor b, double alpha, double beta,
                                              const gpucore_gemm_split_options *options);

/* A device's part in the set's last call. The set owns these, and the library may add fields at the end. */
typedef struct gpucore_share {
    int64_t rows, columns;                       /* of c */
    int64_t tile_rows, tile_columns, tile_depth; /* of each product that it ran */
    uint64_t received_bytes, sent_bytes;
} gpucore_share;
/* NULL past the last device. */
GPUCORE_API const gpucore_share *gpucore_device_set_share(const gpucore_device_set *set, size_t position);
