/* Listing devices, and choosing one. A backend is loaded only when the choice needs it, because drivers are slow to
 * start and some crash one another. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/runtime/runtime.h"

enum { GPUCORE_ANY = -1 };

struct gpucore_device_list {
    gpucore_connection *connections[GPUCORE_BACKEND_COUNT]; /* NULL where not asked for */
    uint64_t failed[GPUCORE_BACKEND_COUNT];                 /* a bit for each adapter that didn't open */
};

/* ---- Names ---- */

/* tolower would follow the locale. */
static int gpucore_fold_case(char letter) { return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter; }

static int gpucore_begins_ignoring_case(const char *text, const char *start) {
    for (; *start; text++, start++)
        if (gpucore_fold_case(*text) != gpucore_fold_case(*start)) return 0;
    return 1;
}

static int gpucore_holds_ignoring_case(const char *text, const char *part) {
    for (; !gpucore_begins_ignoring_case(text, part); text++)
        if (!*text) return 0;
    return 1;
}

/* The number of the backend that the first `length` characters name, or GPUCORE_ANY. */
static int gpucore_backend_named(const char *text, size_t length) {
    for (int number = 0; number < GPUCORE_BACKEND_COUNT; number++) {
        const char *name = gpucore_backend_name(number);
        if (strlen(name) == length && gpucore_begins_ignoring_case(text, name)) return number;
    }
    return GPUCORE_ANY;
}

static gpucore_status gpucore_fail_backend_name(const char *name) {
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "no backend is called \"%s\": use cuda, hip, opencl or vulkan", name);
}

/* HIP before 6.2 and rusticl call the GPU in AMD's processors discrete. Its name or its target gives it away. */
static int gpucore_is_amd_apu(const gpucore_adapter *adapter) {
    static const char *const chips[] = {"gfx801",  "gfx810",  "gfx902",  "gfx909",  "gfx90c",  "gfx1033",   "gfx1035",
                                        "gfx1036", "gfx1037", "gfx1103", "gfx115",  "kaveri",  "kabini",    "carrizo",
                                        "stoney",  "raven",   "renoir",  "vangogh", "raphael", "rembrandt", "phoenix"};
    for (size_t i = 0; i < GPUCORE_COUNT(chips); i++)
        if (strstr(adapter->traits.amd_target, chips[i]) || gpucore_holds_ignoring_case(adapter->name, chips[i]))
            return 1;
    return 0;
}

/* ---- Connections ---- */

static gpucore_status gpucore_connection_survey(gpucore_connection *connection, int number,
                                                const gpucore_cache *cache) {
    if (!gpucore_backend_fill(number, &connection->backend))
        return GPUCORE_FAIL(GPUCORE_ERROR_NO_DEVICE, "not in this program: build it with -DGPUCORE_BACKEND=AUTO");
    if (sizeof(void *) != 8) return GPUCORE_FAIL(GPUCORE_ERROR_NO_DEVICE, "needs a 64-bit program");
    GPUCORE_TRY(connection->backend.survey(&connection->survey));
    for (int i = 0; i < connection->survey.count; i++) {
        gpucore_adapter *adapter = &connection->survey.adapters[i];
        adapter->info.backend = gpucore_backend_name(number);
        if (adapter->info.kind == GPUCORE_DEVICE_DISCRETE && gpucore_is_amd_apu(adapter))
            adapter->info.kind = GPUCORE_DEVICE_INTEGRATED;
    }
    return gpucore_survey_check_compiler(&connection->survey, cache);
}

static void gpucore_connection_keep_problem(gpucore_connection *connection) {
    snprintf(connection->problem, sizeof connection->problem, "%.1023s", gpucore_last_error());
}

/* A backend with no device is no failure here, unless one is to be borrowed. */
static gpucore_status gpucore_device_list_connect(gpucore_device_list *list, int number, const gpucore_cache *cache,
                                                  const gpucore_native_device *borrowed) {
    gpucore_connection *connection = list->connections[number] = GPUCORE_NEW(gpucore_connection, 1);
    if (!connection) return GPUCORE_FAIL_HOST_MEMORY();
    gpucore_saved_error earlier;
    gpucore_save_error(&earlier);
    connection->survey.borrowed = borrowed;
    gpucore_status status = gpucore_connection_survey(connection, number, cache);
    if (status == GPUCORE_ERROR_MEMORY || borrowed) GPUCORE_TRY(status);
    if (status != GPUCORE_OK) {
        connection->survey.count = 0;
        gpucore_connection_keep_problem(connection);
    }
    gpucore_restore_error(&earlier);
    return GPUCORE_OK;
}

GPUCORE_INTERNAL void gpucore_connection_destroy(gpucore_connection *connection) {
    if (connection && connection->survey.driver) connection->backend.release_driver(connection->survey.driver);
    gpucore_free(connection);
}

/* ---- Lists ---- */

GPUCORE_API gpucore_status gpucore_device_list_create(const char *backend, gpucore_device_list **list) {
    GPUCORE_REQUIRE(list);
    *list = NULL;
    int only = backend ? gpucore_backend_named(backend, strlen(backend)) : GPUCORE_ANY;
    if (backend && only == GPUCORE_ANY) return gpucore_fail_backend_name(backend);

    gpucore_device_list *made = GPUCORE_NEW(gpucore_device_list, 1);
    if (!made) return GPUCORE_FAIL_HOST_MEMORY();
    const gpucore_logger logger = gpucore_logger_for(NULL, NULL);
    gpucore_cache shipped;
    gpucore_cache_open(&shipped, "", NULL, &logger);
    gpucore_status status = GPUCORE_OK;
    for (int number = 0; number < GPUCORE_BACKEND_COUNT && status == GPUCORE_OK; number++)
        if (only == GPUCORE_ANY || only == number) status = gpucore_device_list_connect(made, number, &shipped, NULL);
    gpucore_cache_close(&shipped);
    if (status == GPUCORE_OK)
        *list = made;
    else
        gpucore_device_list_destroy(made);
    return status;
}

static size_t gpucore_device_list_count_of(const gpucore_device_list *list, int number) {
    return list && list->connections[number] ? (size_t)list->connections[number]->survey.count : 0;
}

GPUCORE_API size_t gpucore_device_list_count(const gpucore_device_list *list) {
    size_t count = 0;
    for (int number = 0; number < GPUCORE_BACKEND_COUNT; number++) count += gpucore_device_list_count_of(list, number);
    return count;
}

GPUCORE_API const gpucore_device_info *gpucore_device_list_get(const gpucore_device_list *list, size_t position) {
    for (int number = 0; number < GPUCORE_BACKEND_COUNT; number++) {
        size_t count = gpucore_device_list_count_of(list, number);
        if (position < count) return &list->connections[number]->survey.adapters[position].info;
        position -= count;
    }
    return NULL;
}

GPUCORE_API const char *gpucore_device_list_problem(const gpucore_device_list *list, const char *backend) {
    int number = backend ? gpucore_backend_named(backend, strlen(backend)) : GPUCORE_ANY;
    if (number == GPUCORE_ANY) return "no such backend: use cuda, hip, opencl or vulkan";
    if (!list || !list->connections[number]) return "the list was not made for this backend";
    return list->connections[number]->survey.count ? NULL : list->connections[number]->problem;
}

GPUCORE_API void gpucore_device_list_destroy(gpucore_device_list *list) {
    if (!list) return;
    for (int number = 0; number < GPUCORE_BACKEND_COUNT; number++)
        gpucore_connection_destroy(list->connections[number]);
    gpucore_free(list);
}

/* ---- Choosing ---- */

typedef struct gpucore_wish {
    const char *text;
    int backend; /* or GPUCORE_ANY */
    long index;  /* likewise */
    const char *name_part;
} gpucore_wish;

static gpucore_status gpucore_wish_parse(const char *which, gpucore_wish *wish) {
    size_t length = strcspn(which, ":");
    wish->text = which;
    wish->backend = gpucore_backend_named(which, length);
    wish->index = GPUCORE_ANY;
    wish->name_part = wish->backend == GPUCORE_ANY ? which : which + length + (which[length] == ':');
    if (wish->name_part[0] != '#') return GPUCORE_OK;

    const char *digits = wish->name_part + 1;
    if (!*digits || digits[strspn(digits, "0123456789")])
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "device \"%s\": a number must follow the #, as in \"cuda:#0\"",
                            which);
    wish->index = strtol(digits, NULL, 10);
    wish->name_part = "";
    return GPUCORE_OK;
}

static int gpucore_wish_matches(const gpucore_wish *wish, const gpucore_device_list *list,
                                const gpucore_device_info *info) {
    if (wish->index != GPUCORE_ANY) return gpucore_device_list_get(list, (size_t)wish->index) == info;
    return gpucore_holds_ignoring_case(info->name, wish->name_part) ||
           gpucore_holds_ignoring_case(info->vendor, wish->name_part);
}

/* If the adapter opens, the device takes its connection over. */
static gpucore_status gpucore_device_take(gpucore_device *device, gpucore_connection **from, gpucore_adapter *adapter) {
    gpucore_connection *connection = *from;
    GPUCORE_TRY(connection->backend.open_device(&connection->survey, adapter, &device->host, &device->handle));
    connection->survey.borrowed = NULL;
    device->backend = connection->backend;
    device->connection = connection;
    device->adapter = adapter;
    *from = NULL;
    return GPUCORE_OK;
}

static int gpucore_is_nvidia(const gpucore_adapter *adapter) {
    return gpucore_holds_ignoring_case(adapter->vendor, "nvidia");
}

static int gpucore_has_matrix_units(const gpucore_adapter *adapter) {
    return (adapter->info.capabilities & GPUCORE_CAPABILITY_MATRIX_F16) != 0;
}

/* `earlier` comes first in the list. NVIDIA's drivers put their cards in the order that their users expect, and what a
 * CPU calls matrix units is a loop. */
static int gpucore_adapter_beats(const gpucore_adapter *later, const gpucore_adapter *earlier) {
    if (later->info.kind != earlier->info.kind) return later->info.kind < earlier->info.kind;
    if (earlier->info.kind == GPUCORE_DEVICE_CPU || gpucore_is_nvidia(earlier)) return 0;
    if (gpucore_has_matrix_units(later) != gpucore_has_matrix_units(earlier)) return gpucore_has_matrix_units(later);
    int is_comparable = later->info.backend == earlier->info.backend && strcmp(later->vendor, earlier->vendor) == 0;
    return is_comparable && later->info.compute_units > earlier->info.compute_units;
}

/* Whether no later backend can do better. One may reach matrix units that this one doesn't, unless this is HIP. */
static int gpucore_adapter_ends_search(const gpucore_adapter *adapter) {
    return adapter->info.kind == GPUCORE_DEVICE_DISCRETE &&
           (gpucore_has_matrix_units(adapter) || gpucore_is_nvidia(adapter) || adapter->traits.amd_target[0]);
}

/* Of the adapters that match and haven't failed, or NULL. `backend` gets its backend's number. */
static gpucore_adapter *gpucore_best_adapter(const gpucore_device_list *list, const gpucore_wish *wish, int *backend) {
    gpucore_adapter *best = NULL;
    for (int number = 0; number < GPUCORE_BACKEND_COUNT; number++)
        for (size_t i = 0; i < gpucore_device_list_count_of(list, number); i++) {
            gpucore_adapter *adapter = &list->connections[number]->survey.adapters[i];
            if (list->failed[number] >> i & 1 || !gpucore_wish_matches(wish, list, &adapter->info)) continue;
            if (best && !gpucore_adapter_beats(adapter, best)) continue;
            best = adapter;
            *backend = number;
        }
    return best;
}

/* Leaves device->connection NULL if none opens, or if the best may yet be beaten. */
static gpucore_status gpucore_device_take_best(gpucore_device *device, gpucore_device_list *list,
                                               const gpucore_wish *wish, int is_last_chance) {
    for (;;) {
        int number = 0;
        gpucore_adapter *best = gpucore_best_adapter(list, wish, &number);
        if (!best || !(is_last_chance || gpucore_adapter_ends_search(best))) return GPUCORE_OK;
        gpucore_connection *connection = list->connections[number];
        gpucore_status status = gpucore_device_take(device, &list->connections[number], best);
        if (status == GPUCORE_OK || status == GPUCORE_ERROR_MEMORY) return status;
        gpucore_set_error("%s didn't open: %s", best->name, gpucore_last_error());
        gpucore_log(&device->host.logger, GPUCORE_LOG_WARNING, "%s", gpucore_last_error());
        gpucore_connection_keep_problem(connection);
        list->failed[number] |= (uint64_t)1 << (best - connection->survey.adapters);
    }
}

static gpucore_status gpucore_device_search(gpucore_device *device, gpucore_device_list *list,
                                            const gpucore_wish *wish) {
    for (int number = 0; number < GPUCORE_BACKEND_COUNT && !device->connection; number++) {
        gpucore_backend unused;
        if (wish->backend == GPUCORE_ANY ? !gpucore_backend_fill(number, &unused) : wish->backend != number) continue;
        GPUCORE_TRY(gpucore_device_list_connect(list, number, &device->host.cache, NULL));
        GPUCORE_TRY(gpucore_device_take_best(device, list, wish, wish->index != GPUCORE_ANY));
    }
    return device->connection ? GPUCORE_OK : gpucore_device_take_best(device, list, wish, 1);
}

static gpucore_status gpucore_fail_no_device(const gpucore_device_list *list, const gpucore_wish *wish) {
    if (*wish->text)
        gpucore_set_error("no usable device matches \"%s\"", wish->text);
    else
        gpucore_set_error("no usable device was found");
    for (int number = 0; number < GPUCORE_BACKEND_COUNT; number++) {
        const gpucore_connection *connection = list->connections[number];
        const char *backend = gpucore_backend_name(number);
        if (!connection) continue;
        if (*connection->problem) gpucore_set_error("%s\n  %s: %s", gpucore_last_error(), backend, connection->problem);
        for (int i = 0; i < connection->survey.count; i++)
            gpucore_set_error("%s\n  %s:#%d is %s", gpucore_last_error(), backend, i,
                              connection->survey.adapters[i].name);
    }
    return GPUCORE_ERROR_NO_DEVICE;
}

GPUCORE_INTERNAL gpucore_status gpucore_device_choose(gpucore_device *device, const char *which) {
    if (!which) which = gpucore_environment("GPUCORE_DEVICE");
    gpucore_wish wish;
    GPUCORE_TRY(gpucore_wish_parse(which ? which : "", &wish));

    gpucore_device_list *list = GPUCORE_NEW(gpucore_device_list, 1);
    if (!list) return GPUCORE_FAIL_HOST_MEMORY();
    gpucore_saved_error earlier;
    gpucore_save_error(&earlier);
    gpucore_status status = gpucore_device_search(device, list, &wish);
    if (status == GPUCORE_OK && !device->connection) status = gpucore_fail_no_device(list, &wish);
    if (status == GPUCORE_OK) gpucore_restore_error(&earlier);
    gpucore_device_list_destroy(list);
    return status;
}

/* ---- Adopting ---- */

static gpucore_status gpucore_device_take_borrowed(gpucore_device *device, gpucore_connection **from) {
    gpucore_survey *survey = &(*from)->survey;
    const gpucore_native_device *native = survey->borrowed;
    const void *handle = native->physical_device ? native->physical_device : native->device;
    for (int i = 0; i < survey->count; i++)
        if (survey->adapters[i].handle == handle && survey->adapters[i].ordinal == native->ordinal)
            return gpucore_device_take(device, from, &survey->adapters[i]);
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "`ordinal`, `device` and `physical_device` name no usable %s device",
                        native->backend);
}

GPUCORE_INTERNAL gpucore_status gpucore_device_borrow(gpucore_device *device, const gpucore_native_device *native) {
    int number = gpucore_backend_named(native->backend, strlen(native->backend));
    if (number == GPUCORE_ANY) return gpucore_fail_backend_name(native->backend);
    gpucore_device_list *list = GPUCORE_NEW(gpucore_device_list, 1);
    if (!list) return GPUCORE_FAIL_HOST_MEMORY();
    gpucore_status status = gpucore_device_list_connect(list, number, &device->host.cache, native);
    if (status == GPUCORE_OK) status = gpucore_device_take_borrowed(device, &list->connections[number]);
    gpucore_device_list_destroy(list);
    return status;
}
