/* ---- Kernels ---- */

/* A file that a kernel's source may #include. */
typedef struct gpucore_header {
    const char *name;
    const char *source;
} gpucore_header;

/* A native kernel is in one backend's own language, and is refused if its parameters differ from its `signature`.
 * docs/backends.md says how each receives its arguments. */
typedef enum gpucore_language {
    GPUCORE_LANGUAGE_PORTABLE = 0, /* the subset of CUDA C that runs on every backend (docs/kernel-language.md) */
    GPUCORE_LANGUAGE_CUDA,         /* all of CUDA C++ or, under HIP, of HIP C++ */
    GPUCORE_LANGUAGE_OPENCL,
    GPUCORE_LANGUAGE_GLSL,
    GPUCORE_LANGUAGE_SPIRV
} gpucore_language;

/* Every launch's arguments are checked against the kernel's signature. */
typedef struct gpucore_kernel gpucore_kernel;
typedef struct gpucore_kernel_options {
    const char *file_name;         /* for messages, and for finding the headers beside it */
    const char *const *defines;    /* "NAME" or "NAME=VALUE", ended by NULL */
    const gpucore_header *headers; /* ended by a NULL name */
    gpucore_language language;
    /* A native kernel's parameters, in the portable subset, after any structs that they need:
     * "float *x, int n", or "struct Range { int from, to; }; float *x, Range range". */
    const char *signature;
    size_t source_bytes; /* for SPIR-V, which is no string */
    /* As with -I, for what `headers` lacks; ended by NULL. With none, no file is read. */
    const char *const *include_folders;
} gpucore_kernel_options;
GPUCORE_API gpucore_status gpucore_kernel_create(gpucore_device *device, const char *source, const char *entry,
                                                 const gpucore_kernel_options *options, gpucore_kernel **kernel);
GPUCORE_API void gpucore_kernel_destroy(gpucore_kernel *kernel);

typedef enum gpucore_parameter_kind {
    GPUCORE_PARAMETER_BUFFER = 1,
    GPUCORE_PARAMETER_INT, /* or bool */
    GPUCORE_PARAMETER_FLOAT,
    GPUCORE_PARAMETER_STRUCT /* or a vector */
} gpucore_parameter_kind;

/* The kernel owns these, and the library may add fields at their ends. */
typedef struct gpucore_parameter_info {
    const char *name;
    const char *type;            /* as in C: "const float *" */
    gpucore_parameter_kind kind; /* which gpucore_arg_ function makes its argument */
    size_t size;
} gpucore_parameter_info;
typedef struct gpucore_kernel_info {
    const char *entry;
    size_t parameter_count;
    size_t static_shared_bytes;
    size_t max_dynamic_shared_bytes; /* the most that gpucore_grid.shared_bytes may be */
    int max_threads;                 /* per block */
} gpucore_kernel_info;
GPUCORE_API const gpucore_kernel_info *gpucore_kernel_describe(const gpucore_kernel *kernel);
/* NULL past the last one. */
GPUCORE_API const gpucore_parameter_info *gpucore_kernel_parameter(const gpucore_kernel *kernel, size_t position);

/* Writes to a portable kernel's __constant__ variable, in the queue's order, as gpucore_write does to a buffer.
 * Each kernel has its own copy of the variable. */
GPUCORE_API gpucore_status gpucore_write_constant(gpucore_queue *queue, gpucore_kernel *kernel, const char *name,
                                                  size_t offset, const void *data, size_t size);

typedef struct gpucore_arg {
    uint64_t opaque[3];
} gpucore_arg;
GPUCORE_API gpucore_arg gpucore_arg_buffer(gpucore_buffer *buffer, size_t offset); /* NULL passes a null pointer */
GPUCORE_API gpucore_arg gpucore_arg_int(int64_t value);   /* for any integer parameter that can hold the value */
GPUCORE_API gpucore_arg gpucore_arg_uint(uint64_t value); /* likewise */
GPUCORE_API gpucore_arg gpucore_arg_float(double value);  /* for any floating-point parameter */
/* For a struct or vector parameter of exactly this size. gpucore_launch reads `data`, and keeps no pointer to it. */
GPUCORE_API gpucore_arg gpucore_arg_struct(const void *data, size_t size);

/* As in CUDA, a grid has at most 2^31 - 1 blocks in x, and 65535 in y and z. */
typedef struct gpucore_grid {
    int64_t blocks[3];   /* a zero in y or z means 1; a zero in x means no work */
    int threads[3];      /* a zero in y or z means 1 */
    size_t shared_bytes; /* for extern __shared__ */
} gpucore_grid;
GPUCORE_API gpucore_grid gpucore_grid_for(int64_t items, int threads); /* enough blocks to cover the items */
GPUCORE_API gpucore_status gpucore_launch(gpucore_queue *queue, gpucore_kernel *kernel, const gpucore_grid *grid,
                                          const gpucore_arg *args, size_t count);
