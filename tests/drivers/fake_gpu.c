/* Work runs as it is queued, and each piece takes a millisecond by the devices' clock. */
#include "fake_gpu.h"

#include <pthread.h>
#include <stdint.h>
#include <string.h>

typedef struct work {
    enum { NOTHING, COPY, FILL, ADD_ONE } kind;
    char *to;
    const char *from;
    size_t to_pitch, from_pitch, width, rows;
    unsigned word;
} work;

typedef struct object {
    struct object *next;
    object_kind kind;
    place owner;
    char *handle; /* of memory, its bytes */
    size_t size;
    int is_capturing, adds_one;
    unsigned long time;
    work *works; /* of a graph, or a stream that is capturing one */
    size_t work_count;
} object;

fake_gpu fake_gpu_state = {.version = FAKE_VERSION, .architecture = 80, .memory_bytes = (size_t)1 << 30};
static fake_gpu *const state = &fake_gpu_state;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static object *objects;
static size_t used_bytes[DEVICE_COUNT];
static unsigned long milliseconds_passed;
static __thread place here;

__attribute__((constructor)) static void read_version(void) {
    const char *version = getenv("FAKE_GPU_VERSION");
    if (version) state->version = (int)strtol(version, NULL, 10);
}

/* Takes the lock, which `leave` gives back. */
static int enter(void) {
    pthread_mutex_lock(&lock);
    int error = find_current_place(&here);
    return error ? gpu_misuse(error) : state->fault;
}

static int leave(int error) {
    pthread_mutex_unlock(&lock);
    return error;
}

int gpu_answer(int *to, int value) {
    *to = value;
    return 0;
}

int gpu_misuse(int error) {
    __atomic_fetch_add(&state->misuses, 1, __ATOMIC_RELAXED);
    return error;
}

int gpu_name(char *name, int size, int device) { return snprintf(name, (size_t)size, "Stand-in %d", device) < 0; }

int gpu_count_memory(size_t *free_bytes, size_t *all_bytes) {
    int error = enter();
    *all_bytes = state->memory_bytes;
    *free_bytes = state->memory_bytes - used_bytes[here.device];
    return leave(error);
}

int gpu_reach_peer(void) {
    int error = enter();
    if (!error && state->reaches_peer[here.device]) error = PEER_ALREADY_ENABLED;
    if (!error) state->reaches_peer[here.device] = 1;
    return leave(error);
}

/* ---- Objects ---- */

static object **link_to(object_kind kind, const void *handle) {
    object **link = &objects;
    while (*link && ((*link)->kind != kind || (*link)->handle != handle)) link = &(*link)->next;
    return link;
}

static int find(object_kind kind, const void *handle, object **found) {
    *found = *link_to(kind, handle);
    return *found ? 0 : gpu_misuse(INVALID_HANDLE);
}

static int find_here(object_kind kind, const void *handle, object **found) {
    int error = find(kind, handle, found);
    if (error) return error;
    int is_here = (*found)->owner.device == here.device && (*found)->owner.context == here.context;
    return is_here ? 0 : gpu_misuse(INVALID_CONTEXT);
}

static const object *memory_at(const void *address) {
    for (const object *each = objects; each; each = each->next)
        if (each->kind <= HOST_MEMORY && (uintptr_t)address - (uintptr_t)each->handle < each->size) return each;
    return NULL;
}

static object *create(object_kind kind, size_t size, void **handle) {
    object *made = malloc(sizeof *made);
    *handle = calloc(1, size);
    if (!made || !*handle) abort();
    *made = (object){.next = objects, .kind = kind, .owner = here, .handle = *handle, .size = size};
    if (kind == MEMORY) used_bytes[here.device] += size;
    state->live_objects++;
    return objects = made;
}

int gpu_create(object_kind kind, size_t size, void **handle) {
    int error = enter();
    if (!error && !size) error = gpu_misuse(INVALID_VALUE);
    if (!error && kind == MEMORY && size > state->memory_bytes - used_bytes[here.device]) error = OUT_OF_MEMORY;
    if (!error) create(kind, size, handle);
    return leave(error);
}

/* After a fault it reports that, and the object counts as gone. */
int gpu_destroy(object_kind kind, void *handle) {
    object *found = NULL;
    int fault = enter(), error = find_here(kind, handle, &found);
    if (error) return leave(error);
    *link_to(kind, handle) = found->next;
    if (kind == MEMORY) used_bytes[here.device] -= found->size;
    state->live_objects--;
    free(found->works);
    free(found->handle);
    free(found);
    return leave(fault);
}

int gpu_place_of_stream(void *stream, place *found) {
    int error = enter();
    const object *known = *link_to(STREAM, stream);
    *found = known ? known->owner : here;
    return leave(!error && stream && !known ? INVALID_HANDLE : error);
}

int gpu_device_of_address(const void *address, int *device) {
    int error = enter();
    const object *memory = memory_at(address);
    if (!error) error = memory ? gpu_answer(device, memory->owner.device) : INVALID_VALUE;
    return leave(error);
}

/* ---- Streams and events ---- */

/* The default stream is NULL. */
static int enter_stream(void *stream, object **found) {
    int error = enter();
    *found = NULL;
    return error || !stream ? error : find_here(STREAM, stream, found);
}

int gpu_finish(void *stream) {
    object *found = NULL;
    return leave(enter_stream(stream, &found));
}

int gpu_record(void *event, void *stream) {
    object *found = NULL;
    int error = enter_stream(stream, &found);
    if (!error) error = find_here(EVENT, event, &found);
    if (!error) found->time = milliseconds_passed;
    return leave(error);
}

int gpu_poll(void *event, int may_wait) {
    object *found = NULL;
    int error = enter();
    if (!error) error = find(EVENT, event, &found);
    return leave(!error && state->is_busy && !may_wait ? NOT_READY : error);
}

int gpu_elapsed(float *milliseconds, void *start, void *end) {
    object *first = NULL, *last = NULL;
    int error = enter();
    if (!error) error = find(EVENT, start, &first);
    if (!error) error = find(EVENT, end, &last);
    if (!error) *milliseconds = (float)(long)(last->time - first->time);
    return leave(error);
}

/* ---- Work ---- */

static void run(const work *job) {
    milliseconds_passed++;
    for (size_t row = 0; job->kind == COPY && row < job->rows; row++)
        memcpy(job->to + row * job->to_pitch, job->from + row * job->from_pitch, job->width);
    for (size_t i = 0; job->kind == FILL && i < job->width; i++) ((unsigned *)job->to)[i] = job->word;
    for (size_t i = 0; job->kind == ADD_ONE && i < job->width; i++) ((float *)job->to)[i] += 1;
}

static void append(object *list, const work *job) {
    work *works = realloc(list->works, (list->work_count + 1) * sizeof *works);
    if (!works) abort();
    works[list->work_count++] = *job;
    list->works = works;
}

static void issue(object *stream, const work *job) {
    if (stream && stream->is_capturing)
        append(stream, job);
    else
        run(job);
}

static int queue_work(void *stream, work job) {
    object *found = NULL;
    int error = enter_stream(stream, &found);
    if (!error && !memory_at(job.to) && !memory_at(job.from)) error = gpu_misuse(INVALID_VALUE);
    if (!error) issue(found, &job);
    return leave(error);
}

int gpu_copy(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t rows, void *stream) {
    return queue_work(stream, (work){COPY, to, from, to_pitch, from_pitch, width, rows, 0});
}

int gpu_copy_on_device(void *to, const void *from, size_t size, void *stream) {
    __atomic_fetch_add(&state->device_copies, 1, __ATOMIC_RELAXED);
    return gpu_copy(to, 0, from, 0, size, 1, stream);
}

int gpu_fill(void *to, unsigned word, size_t count, void *stream) {
    return queue_work(stream, (work){.kind = FILL, .to = to, .width = count, .word = word});
}

/* ---- Kernels ---- */

image gpu_read_image(const char *text) {
    image code = {"", 0, 0, 0};
    size_t length = strcspn(text, " ");
    if (length >= sizeof code.format) return code;
    char *rest = NULL;
    memcpy(code.format, text, length);
    code.version = (int)strtol(text + length, &rest, 10);
    code.architecture = (int)strtol(rest, &rest, 10);
    code.adds_one = (int)strtol(rest, &rest, 10);
    return code;
}

int gpu_load(void **module, const image *code) {
    int error = enter();
    if (!error) error = code->version ? state->load_error : INVALID_IMAGE;
    state->load_error = 0;
    if (error) return leave(error);
    create(MODULE, 1, module)->adds_one = code->adds_one;
    memcpy(state->loaded_format, code->format, sizeof code->format);
    return leave(0);
}

/* The most threads, and no static shared memory. */
int gpu_function_attribute(int *value, int attribute) { return gpu_answer(value, attribute ? 0 : 1024); }

int gpu_launch(void *function, const unsigned shape[7], void *stream, void **parameters) {
    object *module = NULL, *found = NULL;
    int error = enter_stream(stream, &found);
    if (!error) error = find_here(MODULE, function, &module);
    if (error) return leave(error);
    work job = {.kind = NOTHING};
    if (module->adds_one)
        job = (work){.kind = ADD_ONE, .to = *(char **)parameters[0], .width = (size_t)shape[0] * shape[3]};
    if (state->alarm_parameter)
        job = (work){.kind = FILL, .to = *(char **)parameters[state->alarm_parameter], .width = 1, .word = 1};
    state->launches++;
    state->launch_device = here.device;
    memcpy(state->launch_shape, shape, sizeof state->launch_shape);
    issue(found, &job);
    return leave(0);
}

/* ---- Graphs ---- */

static void replace_works(object *to, const object *from) {
    to->work_count = 0;
    for (size_t i = 0; i < from->work_count; i++) append(to, &from->works[i]);
}

int gpu_begin_capture(void *stream) {
    object *found = NULL;
    int error = enter_stream(stream, &found);
    if (error) return leave(error);
    if (!found || found->is_capturing) return leave(INVALID_VALUE);
    found->is_capturing = 1;
    found->work_count = 0;
    return leave(0);
}

int gpu_end_capture(void *stream, void **graph) {
    object *found = NULL;
    int error = enter_stream(stream, &found);
    if (error) return leave(error);
    if (!found || !found->is_capturing) return leave(gpu_misuse(INVALID_VALUE));
    found->is_capturing = 0;
    replace_works(create(GRAPH, 1, graph), found);
    return leave(0);
}

int gpu_set_executable(void *executable, void *graph) {
    object *to = NULL, *from = NULL;
    int error = enter();
    if (!error) error = find(EXECUTABLE, executable, &to);
    if (!error) error = find(GRAPH, graph, &from);
    if (!error) replace_works(to, from);
    return leave(error);
}

int gpu_instantiate(void **executable, void *graph) {
    int error = gpu_create(EXECUTABLE, 1, executable);
    return error ? error : gpu_set_executable(*executable, graph);
}

int gpu_replay(void *executable, void *stream) {
    object *graph = NULL, *found = NULL;
    int error = enter_stream(stream, &found);
    if (!error) error = find_here(EXECUTABLE, executable, &graph);
    if (error) return leave(error);
    state->graph_launches++;
    for (size_t i = 0; i < graph->work_count; i++) issue(found, &graph->works[i]);
    return leave(0);
}
