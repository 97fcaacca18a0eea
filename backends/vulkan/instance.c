/* The loader, the instance, and the list of devices. */
#include <stdio.h>

#include "backends/vulkan/vulkan.h"

#define GPUCORE_VK_ADVICE                                                                                              \
    "VK_LOADER_DEBUG=warn shows why one that is installed fails; if there is none, "                                   \
    "install your GPU's Vulkan driver (Debian: mesa-vulkan-drivers, which also has one for the CPU)"

GPUCORE_INTERNAL gpucore_status gpucore_vk_check(int32_t result, const char *call) {
    if (result >= 0) return GPUCORE_OK;
    if (result == GPUCORE_VK_ERROR_DEVICE_LOST)
        return GPUCORE_FAIL(GPUCORE_ERROR_DEVICE, "a kernel faulted or ran too long (%s gave VK_ERROR_DEVICE_LOST)",
                            call);
    if (result == GPUCORE_VK_ERROR_OUT_OF_HOST_MEMORY || result == GPUCORE_VK_ERROR_OUT_OF_DEVICE_MEMORY)
        return GPUCORE_FAIL(GPUCORE_ERROR_MEMORY, "out of %s memory (in %s)",
                            result == GPUCORE_VK_ERROR_OUT_OF_HOST_MEMORY ? "host" : "device", call);
    return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "the driver refused (%s gave %d)", call, (int)result);
}

GPUCORE_INTERNAL int gpucore_vk_lists(const gpucore_VkExtensionProperties *extensions, uint32_t count,
                                      const char *name) {
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(extensions[i].extensionName, name) == 0) return 1;
    return 0;
}

static gpucore_status gpucore_vk_open_loader(gpucore_vk_instance_api *api) {
#if defined(_WIN32)
    const char *names[] = {"vulkan-1.dll", NULL};
#elif defined(__APPLE__)
    const char *names[] = {"libvulkan.1.dylib", "/usr/local/lib/libvulkan.1.dylib",
                           "/opt/homebrew/lib/libvulkan.1.dylib", "libMoltenVK.dylib", NULL};
#else
    const char *names[] = {"libvulkan.so.1", "libvulkan.so", NULL};
#endif
    const char *advice = "install the Vulkan loader (Debian: libvulkan1)";
    gpucore_library library;
    if (!gpucore_library_open_any(&library, names))
        return GPUCORE_FAIL(GPUCORE_ERROR_NO_DEVICE, "%s; %s", library.problem, advice);
    gpucore_library_bind(&library, &api->vkGetInstanceProcAddr, "vkGetInstanceProcAddr");
    const char *missing = library.missing ? library.missing : gpucore_vk_bind_instance(api, NULL);
    return missing ? GPUCORE_FAIL(GPUCORE_ERROR_NO_DEVICE, "%s has no %s; %s", names[0], missing, advice) : GPUCORE_OK;
}

static gpucore_status gpucore_vk_loader_has(const gpucore_vk_instance_api *api, const char *name, int *has) {
    const char *call = "vkEnumerateInstanceExtensionProperties";
    uint32_t count = 0;
    GPUCORE_TRY(gpucore_vk_check(api->vkEnumerateInstanceExtensionProperties(NULL, &count, NULL), call));
    gpucore_VkExtensionProperties *extensions = GPUCORE_NEW(gpucore_VkExtensionProperties, count);
    if (!extensions) return GPUCORE_FAIL_HOST_MEMORY();
    int32_t result = api->vkEnumerateInstanceExtensionProperties(NULL, &count, extensions);
    *has = result >= 0 && gpucore_vk_lists(extensions, count, name);
    gpucore_free(extensions);
    return gpucore_vk_check(result, call);
}

/* The loader unloads the drivers with its last instance. NVIDIA's can be loaded only about 30 times in a process, so
 * the first instance is never destroyed. */
static int gpucore_vk_is_first_instance(void) {
    static gpucore_flag has_made_one;
    int is_first = !gpucore_flag_is_raised(&has_made_one);
    gpucore_flag_raise(&has_made_one);
    return is_first;
}

static gpucore_status gpucore_vk_create_instance(gpucore_vk_driver *driver) {
    GPUCORE_VK_DECLARE(VkApplicationInfo, application, APPLICATION_INFO);
    application.pEngineName = "gpucore";
    application.apiVersion = GPUCORE_VK_API_VERSION_1_3;
    GPUCORE_VK_DECLARE(VkInstanceCreateInfo, info, INSTANCE_CREATE_INFO);
    info.pApplicationInfo = &application;

    const char *portability = "VK_KHR_portability_enumeration"; /* without it, the loader hides MoltenVK */
    int has_portability = 0;
    GPUCORE_TRY(gpucore_vk_loader_has(&driver->api, portability, &has_portability));
    if (has_portability) {
        info.flags = GPUCORE_VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR;
        info.enabledExtensionCount = 1;
        info.ppEnabledExtensionNames = &portability;
    }
    gpucore_VkInstance instance = NULL;
    int32_t result = driver->api.vkCreateInstance(&info, NULL, &instance);
    if (result < 0)
        return GPUCORE_FAIL(GPUCORE_ERROR_NO_DEVICE, "no driver started (vkCreateInstance gave %d); " GPUCORE_VK_ADVICE,
                            (int)result);
    driver->instance = instance;
    driver->keeps_instance = gpucore_vk_is_first_instance();
    return GPUCORE_OK;
}

static gpucore_status gpucore_vk_borrow_instance(gpucore_vk_driver *driver, const gpucore_native_device *borrowed) {
    if (!borrowed->instance || !borrowed->physical_device || !borrowed->device || !borrowed->queue ||
        !borrowed->create_info)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID,
                            "`instance`, `physical_device`, `device`, `queue` and `create_info` are all needed");
    if (!borrowed->lock_queue != !borrowed->unlock_queue)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "`lock_queue` and `unlock_queue` go together");
    if (borrowed->api_version && borrowed->api_version < GPUCORE_VK_API_VERSION_1_2)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "the instance must be made for Vulkan 1.2 or later");
    driver->instance = (gpucore_VkInstance)borrowed->instance;
    driver->keeps_instance = 1;
    return GPUCORE_OK;
}

static gpucore_status gpucore_vk_survey(gpucore_survey *survey) {
    gpucore_vk_driver *driver = GPUCORE_NEW(gpucore_vk_driver, 1);
    if (!driver) return GPUCORE_FAIL_HOST_MEMORY();
    survey->driver = driver;
    GPUCORE_TRY(gpucore_vk_open_loader(&driver->api));
    const gpucore_native_device *borrowed = survey->borrowed;
    GPUCORE_TRY(borrowed ? gpucore_vk_borrow_instance(driver, borrowed) : gpucore_vk_create_instance(driver));
    const char *missing = gpucore_vk_bind_instance(&driver->api, driver->instance);
    if (missing) return GPUCORE_FAIL(GPUCORE_ERROR_NO_DEVICE, "the loader has no %s; update it to Vulkan 1.2", missing);

    gpucore_VkPhysicalDevice devices[GPUCORE_MAX_ADAPTERS];
    uint32_t count = GPUCORE_MAX_ADAPTERS;
    int32_t result = driver->api.vkEnumeratePhysicalDevices(driver->instance, &count, devices);
    if (result < 0 || !count)
        return GPUCORE_FAIL(GPUCORE_ERROR_NO_DEVICE,
                            "no Vulkan driver has a device (vkEnumeratePhysicalDevices gave %d); " GPUCORE_VK_ADVICE,
                            (int)result);
    for (uint32_t i = 0; i < count; i++) {
        gpucore_vk_facts facts;
        int is_borrowed = borrowed && borrowed->physical_device == devices[i];
        gpucore_status status = gpucore_vk_examine(&driver->api, devices[i], is_borrowed ? borrowed : NULL, &facts);
        if (is_borrowed || status == GPUCORE_ERROR_MEMORY) GPUCORE_TRY(status);
        if (status != GPUCORE_OK) continue;
        gpucore_vk_describe(&driver->api, &facts, gpucore_survey_next(survey));
        survey->count++;
    }
    if (!survey->count) return GPUCORE_FAIL(GPUCORE_ERROR_NO_DEVICE, "%s; try a newer driver", gpucore_last_error());
    return GPUCORE_OK;
}

static void gpucore_vk_release_driver(void *handle) {
    gpucore_vk_driver *driver = (gpucore_vk_driver *)handle;
    if (driver->instance && !driver->keeps_instance && driver->api.vkDestroyInstance)
        driver->api.vkDestroyInstance(driver->instance, NULL);
    gpucore_free(driver);
}

GPUCORE_INTERNAL void gpucore_vulkan_backend(gpucore_backend *backend) {
    backend->survey = gpucore_vk_survey;
    backend->release_driver = gpucore_vk_release_driver;
    gpucore_vk_fill_devices(backend);
    gpucore_vk_fill_memory(backend);
    gpucore_vk_fill_queues(backend);
    gpucore_vk_fill_events(backend);
    gpucore_vk_fill_transfers(backend);
    gpucore_vk_fill_kernels(backend);
}
