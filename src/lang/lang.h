/* The front end: kernel source in, a target's source out. It touches no device.
 *
 * A kernel's arguments form one block of bytes: each at its natural alignment, in order, and 8 bytes for a pointer.
 * The printed kernel receives them so:
 *
 *   CUDA, HIP  One parameter each.
 *   OpenCL     A pointer is two parameters: the cl_mem (or NULL), then a cl_ulong offset in bytes. Any other argument
 *              is one parameter of its size. With dynamic shared memory, a last parameter is a __local pointer.
 *   SPIR-V     Push constants hold two uint32: what to add to the work-group's x, and the whole grid's x (a launch
 *              may be split). The block follows at byte 8, with device addresses for pointers. If `spills_arguments`,
 *              byte 8 holds the device address of the block instead, 16-byte aligned. Specialisation constants
 *              0, 1 and 2 are the block's extents, and 3 is the bytes of dynamic shared memory.
 */
#ifndef GPUCORE_LANG_H
#define GPUCORE_LANG_H

#include "src/base/memory.h"
#include "src/base/text.h"
#include "src/lang/device.h"

typedef struct gpucore_lang_request {
    const char *source;
    const char *entry;
    gpucore_kernel_options options;
    gpucore_lang_device device;

    /* For the library's own templates. */
    const char *escape_folder; /* files whose names start with this may use the target's own language */
    const char *tuned_folder;  /* and with this, are written for speed and tested on each driver; both may be NULL */
    int fixed_threads;         /* if not 0, every launch has this many threads, all in x */
    size_t fixed_shared_bytes; /* if not 0, every launch has this much extern __shared__; static in OpenCL and SPIR-V */
    int cluster_blocks;        /* CUDA: if more than 1, blocks are launched in clusters of this many */

    int omits_line_directives; /* for a human reader */
} gpucore_lang_request;

typedef enum gpucore_lang_parameter_kind {
    GPUCORE_LANG_PARAMETER_POINTER,
    GPUCORE_LANG_PARAMETER_BOOL,
    GPUCORE_LANG_PARAMETER_SIGNED,
    GPUCORE_LANG_PARAMETER_UNSIGNED,
    GPUCORE_LANG_PARAMETER_FLOAT, /* half, float or double, by its size */
    GPUCORE_LANG_PARAMETER_BF16,
    GPUCORE_LANG_PARAMETER_STRUCT /* or a vector */
} gpucore_lang_parameter_kind;

/* A member of a struct argument. Of an array of any rank, `kind`, `size` and `fields` describe one element. */
typedef struct gpucore_lang_field {
    const char *name;
    gpucore_lang_parameter_kind kind;
    size_t offset, size; /* within the struct that has it */
    size_t length;       /* how many elements an array has in all, or 0 */
    const struct gpucore_lang_field *fields;
    size_t field_count;
} gpucore_lang_field;

typedef struct gpucore_lang_parameter {
    const char *name;
    const char *type_name; /* as a user would write it */
    gpucore_lang_parameter_kind kind;
    size_t offset, size;              /* in the argument block */
    size_t pointee_alignment;         /* what a pointer's offset must be a multiple of */
    const gpucore_lang_field *fields; /* of a struct or a vector */
    size_t field_count;
} gpucore_lang_parameter;

/* A __constant__ variable that the host may set. Together they fill one buffer, which the kernel receives as one more
 * pointer in the argument block, after its own parameters. */
typedef struct gpucore_lang_constant {
    const char *name;
    size_t offset, size;
} gpucore_lang_constant;

typedef struct gpucore_lang_program {
    gpucore_arena arena; /* owns all that the fields point to */
    const char *text;    /* or SPIR-V's words, which are aligned */
    size_t text_bytes;
    const char *symbol; /* the kernel's name in `text` */

    const gpucore_lang_parameter *parameters;
    size_t parameter_count;
    size_t argument_bytes; /* the whole block */
    int spills_arguments;

    const gpucore_lang_constant *constants;
    size_t constant_count;
    const void *constant_data; /* the buffer's first contents */
    size_t constant_bytes;
    size_t constant_pointer_offset; /* in the argument block, if constant_bytes isn't 0 */

    /* What the kernel can report, such as "k.cu:3: assert(n > 0) failed". If there is any, it receives one more pointer
     * in the argument block, after the constants'. A thread stores 1 + its fault's index in that 32-bit word,
     * perhaps with GPUCORE_LANG_FAULT_UNSUPPORTED. */
    const char *const *faults;
    size_t fault_count;
    size_t fault_pointer_offset;

    /* SPIR-V has no printf. A kernel that calls it needs GPUCORE_CAPABILITY_PRINTF, and receives one more pointer in
     * the argument block, after the fault word's. It leads to 32-bit words: how many have been asked for, how many
     * there is room for, and then the records. A record is its own length in words, its format with zeros up to a whole
     * word, and a word for each conversion, or two where that has an `l`. A length of 0 marks where the room ran out.
     */
    size_t print_pointer_offset;

    size_t static_shared_bytes;
    size_t private_bytes;          /* of a thread's own variables, with every call inlined */
    int uses_cooperative_matrices; /* a native kernel in GLSL, which then needs Vulkan 1.3 */
    int uses_dynamic_shared;       /* in `text`: 0 where fixed_shared_bytes made it static */
    int max_threads, min_blocks;   /* from __launch_bounds__, or 0 */
    unsigned capabilities;         /* the gpucore_capability bits that it needs */
} gpucore_lang_program;

/* On failure the last error reads like a compiler's, and there is nothing to free. */
GPUCORE_INTERNAL gpucore_status gpucore_lang_translate(const gpucore_lang_request *request,
                                                       gpucore_lang_program *program);
GPUCORE_INTERNAL void gpucore_lang_program_free(gpucore_lang_program *program);

/* For the disk cache. Requests with one key and no include folders have one translation. Restoring trusts its bytes to
 * be those that were saved under that key, and gives 0 when memory runs out. */
GPUCORE_INTERNAL void gpucore_lang_request_key(const gpucore_lang_request *request, gpucore_text *key);
GPUCORE_INTERNAL void gpucore_lang_program_save(const gpucore_lang_program *program, gpucore_text *saved);
GPUCORE_INTERNAL int gpucore_lang_program_restore(const gpucore_text *saved, gpucore_lang_program *program);

/* Calls `visit` with each entry that the source has, ignoring the request's own. A template gives one for each set of
 * arguments that the source launches or instantiates it with, or else its bare name. */
typedef void (*gpucore_lang_entry_visitor)(void *context, const char *entry);
GPUCORE_INTERNAL gpucore_status gpucore_lang_visit_entries(const gpucore_lang_request *request,
                                                           gpucore_lang_entry_visitor visit, void *context);

/* These are internal too. The gpucore command reaches the library's one compiled copy of them through such a table. */
typedef struct gpucore_lang_calls {
    gpucore_status (*translate)(const gpucore_lang_request *request, gpucore_lang_program *program);
    void (*program_free)(gpucore_lang_program *program);
    gpucore_status (*visit_entries)(const gpucore_lang_request *request, gpucore_lang_entry_visitor visit,
                                    void *context);
    void (*set_driver)(gpucore_lang_device *device, gpucore_lang_driver driver, int major_version);
} gpucore_lang_calls;

#endif
