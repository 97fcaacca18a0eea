/* A step: one launch of a template in kernels/, with its macros and its arguments. */
#ifndef GPUCORE_OPS_STEP_H
#define GPUCORE_OPS_STEP_H

#include "src/config/numbers.h"
#include "src/runtime/services.h"

/* One constant for each kernel, in the file that launches it. It holds its text, so that it can be part of a key. */
typedef struct gpucore_template {
    char path[40], entry[24];
} gpucore_template;

/* ---- Which instance of it (instance.c) ---- */

/* The key runs from the start to the last value. A template's macros are always defined in the same order, so their
 * names are no part of it. */
enum { GPUCORE_MAX_DEFINES = 64 };
typedef struct gpucore_instance {
    gpucore_template source;
    int threads, shared_bytes, cluster;
    int32_t values[GPUCORE_MAX_DEFINES];
    int count;                              /* past the most, the instance is refused */
    const char *names[GPUCORE_MAX_DEFINES]; /* NULL where a value is only for the key */
    const char *words[GPUCORE_MAX_DEFINES]; /* if not NULL, the macro is this, and its value is only for the key */
    const struct gpucore_fusion *fusion;    /* a user's statements, whose hash is among the values; or NULL */
} gpucore_instance;

static inline size_t gpucore_instance_key_size(const gpucore_instance *instance) {
    return offsetof(gpucore_instance, values) + (size_t)instance->count * sizeof instance->values[0];
}

/* The value stands for the word: one value must always come with one word. */
static inline void gpucore_define_word(gpucore_instance *instance, const char *name, int value, const char *word) {
    int place = instance->count++;
    if (place >= GPUCORE_MAX_DEFINES) return;
    instance->names[place] = name;
    instance->words[place] = word;
    instance->values[place] = value;
}

static inline void gpucore_define_number(gpucore_instance *instance, const char *name, int value) {
    gpucore_define_word(instance, name, value, NULL);
}

GPUCORE_INTERNAL void gpucore_define_type(gpucore_instance *instance, const char *name, gpucore_type type);
/* Any text, which must last until the step has run. */
GPUCORE_INTERNAL void gpucore_define_text(gpucore_instance *instance, const char *name, const char *text);
/* All but the request's device. What it points to is in the arena, or in the instance. */
GPUCORE_INTERNAL gpucore_status gpucore_instance_request(const gpucore_instance *instance, gpucore_arena *arena,
                                                         gpucore_lang_request *request);

/* ---- Its arguments, by name ----
 *
 * A template's parameters are pointers and structs. Each pointer, and each number in those structs, must be set once,
 * in any order, but in the same one at every launch of an instance. The names are string literals. */

typedef enum gpucore_setting_kind {
    GPUCORE_SETTING_BUFFER,
    GPUCORE_SETTING_SCRATCH, /* a place in the scratch memory that the steps will be given */
    GPUCORE_SETTING_STRUCT,
    GPUCORE_SETTING_INTEGER,
    GPUCORE_SETTING_REAL
} gpucore_setting_kind;

/* It has no padding, so that a launch can compare all of its labels at once. */
typedef struct gpucore_setting_label {
    const char *name;
    int16_t parent;  /* the setting of the struct that has this field, or -1 for a parameter */
    int16_t element; /* of an array */
    gpucore_setting_kind kind;
} gpucore_setting_label;

typedef struct gpucore_setting_value {
    union {
        int64_t integer; /* or a pointer's offset, in bytes */
        double real;
    } as;
    gpucore_buffer *buffer;
} gpucore_setting_value;

enum { GPUCORE_MAX_SETTINGS = 320 };
typedef struct gpucore_step {
    gpucore_instance instance;
    int64_t blocks;
    uint64_t work;       /* as in gpucore_launch_work */
    int64_t loop_rounds; /* of one thread, where the problem's size decides them */
    int is_wide;         /* an Index has 64 bits */
    int setting_count;   /* past the most, the step is refused */
    gpucore_setting_label labels[GPUCORE_MAX_SETTINGS];
    gpucore_setting_value values[GPUCORE_MAX_SETTINGS];
} gpucore_step;

/* Defines THREADS and WIDE. */
GPUCORE_INTERNAL void gpucore_step_begin(gpucore_step *step, const gpucore_template *source, int threads, int is_wide);

static inline gpucore_grid gpucore_step_grid(const gpucore_step *step) {
    gpucore_grid grid = {{step->blocks, 1, 1}, {step->instance.threads, 1, 1}, (size_t)step->instance.shared_bytes};
    return grid;
}

/* A struct whose fields are to be set. */
typedef struct gpucore_fields {
    gpucore_step *step;
    int setting;
} gpucore_fields;

/* A step that has too many settings overwrites its last, and is refused later. */
static inline gpucore_setting_value *gpucore_add_setting(gpucore_step *step, int parent, const char *name, int element,
                                                         gpucore_setting_kind kind) {
    int place = step->setting_count++;
    if (place >= GPUCORE_MAX_SETTINGS) place = GPUCORE_MAX_SETTINGS - 1;
    gpucore_setting_label label = {name, (int16_t)parent, (int16_t)element, kind};
    step->labels[place] = label;
    return &step->values[place];
}

/* A NULL buffer gives a null pointer. So does an offset past its end, since an empty view may start anywhere. */
static inline void gpucore_set_buffer(gpucore_step *step, const char *name, gpucore_buffer *buffer, size_t offset) {
    gpucore_setting_value *value = gpucore_add_setting(step, -1, name, 0, GPUCORE_SETTING_BUFFER);
    value->buffer = buffer && offset < gpucore_buffer_size(buffer) ? buffer : NULL;
    value->as.integer = (int64_t)offset;
}

static inline void gpucore_set_tensor(gpucore_step *step, const char *name, const gpucore_tensor *tensor) {
    gpucore_set_buffer(step, name, tensor->buffer, tensor->offset);
}

static inline void gpucore_set_scratch(gpucore_step *step, const char *name, size_t offset) {
    gpucore_add_setting(step, -1, name, 0, GPUCORE_SETTING_SCRATCH)->as.integer = (int64_t)offset;
}

/* `element` is 0 unless the field is an array. */
static inline gpucore_fields gpucore_struct_field(gpucore_fields fields, const char *name, int element) {
    gpucore_fields inner = {fields.step, fields.step->setting_count};
    gpucore_add_setting(fields.step, fields.setting, name, element, GPUCORE_SETTING_STRUCT);
    return inner;
}

static inline gpucore_fields gpucore_struct_parameter(gpucore_step *step, const char *name) {
    gpucore_fields parameters = {step, -1};
    return gpucore_struct_field(parameters, name, 0);
}

/* A value takes its field's type. A launch is refused if an integer field can't hold it. */
static inline void gpucore_set_element(gpucore_fields fields, const char *name, int element, int64_t value) {
    gpucore_add_setting(fields.step, fields.setting, name, element, GPUCORE_SETTING_INTEGER)->as.integer = value;
}

static inline void gpucore_set_integer(gpucore_fields fields, const char *name, int64_t value) {
    gpucore_set_element(fields, name, 0, value);
}

static inline void gpucore_set_real(gpucore_fields fields, const char *name, double value) {
    gpucore_add_setting(fields.step, fields.setting, name, 0, GPUCORE_SETTING_REAL)->as.real = value;
}

/* ---- Their places in the kernel's parameters (binding.c) ---- */

/* Where each of a step's settings goes, worked out once for an instance. It lives in the program's arena. */
typedef struct gpucore_binding gpucore_binding;
/* Fails, naming it, if a field or a parameter is unknown, of another kind, set twice or left unset. */
GPUCORE_INTERNAL gpucore_status gpucore_step_bind(const gpucore_step *step, gpucore_lang_program *program,
                                                  const gpucore_binding **binding);

enum { GPUCORE_MAX_STEP_PARAMETERS = 32, GPUCORE_MAX_STEP_BYTES = 2560 };
typedef struct gpucore_step_arguments {
    size_t count;
    gpucore_arg args[GPUCORE_MAX_STEP_PARAMETERS];
    unsigned char bytes[GPUCORE_MAX_STEP_BYTES]; /* of the structs, which `args` point into */
} gpucore_step_arguments;
GPUCORE_INTERNAL gpucore_status gpucore_step_pack(const gpucore_step *step, const gpucore_binding *binding,
                                                  gpucore_buffer *scratch, gpucore_step_arguments *arguments);

/* ---- Running (step.c). Every step is compiled and packed before any is queued, so a failure queues nothing. ---- */

/* An operation of more steps than this goes through them twice: the first pass only compiles and allocates. */
enum { GPUCORE_MAX_STEPS = 8 };
typedef enum gpucore_pass { GPUCORE_PASS_PREPARE, GPUCORE_PASS_QUEUE } gpucore_pass;
/* From any thread. `kernels` gets one for each step. */
GPUCORE_INTERNAL gpucore_status gpucore_steps_compile(gpucore_device *device, const gpucore_step *steps, int count,
                                                      gpucore_kernel **kernels);
/* Whether the device has the step's kernel already. */
static inline int gpucore_step_is_built(gpucore_device *device, const gpucore_step *step) {
    return gpucore_builtin_find(device, &step->instance, gpucore_instance_key_size(&step->instance)) != NULL;
}
/* Whether a failure to build says something of the kernel, and nothing of the machine's state. */
static inline int gpucore_failure_is_kernels(gpucore_status status) {
    return status == GPUCORE_ERROR_COMPILE || status == GPUCORE_ERROR_UNSUPPORTED;
}
/* `scratch` is what gpucore_set_scratch refers to. */
GPUCORE_INTERNAL gpucore_status gpucore_steps_run_on(gpucore_queue *queue, const gpucore_step *steps, int count,
                                                     gpucore_buffer *scratch, gpucore_pass pass);

static inline gpucore_status gpucore_steps_run(gpucore_queue *queue, const gpucore_step *steps, int count,
                                               gpucore_pass pass) {
    return gpucore_steps_run_on(queue, steps, count, NULL, pass);
}

#endif
