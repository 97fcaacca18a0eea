/* What is particular to NVIDIA's GPUs, whether CUDA or HIP reaches them. */
#include <stdio.h>

#include "backends/module/module.h"

enum {
    GPUCORE_CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 1,
    GPUCORE_CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X = 2, /* y and z follow */
    GPUCORE_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16,
    GPUCORE_CU_DEVICE_ATTRIBUTE_INTEGRATED = 18,
    GPUCORE_CU_DEVICE_ATTRIBUTE_PCI_BUS_ID = 33,
    GPUCORE_CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID = 34,
    GPUCORE_CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE = 38,
    GPUCORE_CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID = 50,
    GPUCORE_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
    GPUCORE_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76,
    GPUCORE_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = 97
};

static int gpucore_nvidia_architecture(gpucore_module_query *query) {
    return 10 * gpucore_module_ask(query, GPUCORE_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
           gpucore_module_ask(query, GPUCORE_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

GPUCORE_INTERNAL gpucore_status gpucore_nvidia_describe(const gpucore_module_driver *driver, gpucore_adapter *adapter) {
    gpucore_module_query query = {&driver->api, adapter->ordinal, 0};
    gpucore_device_info *info = &adapter->info;
    snprintf(adapter->vendor, sizeof adapter->vendor, "NVIDIA");
    snprintf(adapter->driver, sizeof adapter->driver, "CUDA %d.%d", driver->version / 1000,
             driver->version % 1000 / 10);
    int is_integrated = gpucore_module_ask(&query, GPUCORE_CU_DEVICE_ATTRIBUTE_INTEGRATED);
    info->kind = is_integrated ? GPUCORE_DEVICE_INTEGRATED : GPUCORE_DEVICE_DISCRETE;
    info->cache_bytes = (uint64_t)gpucore_module_ask(&query, GPUCORE_CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
    info->max_shared_bytes =
        (size_t)gpucore_module_ask(&query, GPUCORE_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    info->max_threads = gpucore_module_ask(&query, GPUCORE_CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    info->compute_units = gpucore_module_ask(&query, GPUCORE_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    for (int axis = 0; axis < 3; axis++)
        adapter->max_block[axis] = gpucore_module_ask(&query, GPUCORE_CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X + axis);
    gpucore_module_locate(&query, adapter, GPUCORE_CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID,
                          GPUCORE_CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, GPUCORE_CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID);

    adapter->traits.dlpack_type = GPUCORE_kDLCUDA;
    adapter->traits.language.target = GPUCORE_LANG_CUDA;
    gpucore_lang_device_set_driver(&adapter->traits.language, GPUCORE_LANG_DRIVER_NVIDIA, 0);
    adapter->traits.ptx_level = gpucore_nvidia_architecture(&query);
    adapter->traits.wave_size = 32;
    gpucore_find_dot_products(&adapter->traits);
    if (adapter->traits.ptx_level >= 75) info->capabilities |= GPUCORE_CAPABILITY_MATRIX_F16;
    if (adapter->traits.ptx_level >= 80) info->capabilities |= GPUCORE_CAPABILITY_MATRIX_BF16;
    return gpucore_module_check(query.api, query.error, "describing a device");
}

/* The newest architecture that the compiler knows, up to this one. */
static gpucore_status gpucore_nvidia_nearest_known(const gpucore_rtc *rtc, int architecture, int *nearest) {
    int known[256], count = 0;
    if (rtc->api.count_architectures(&count) != 0 || count > (int)GPUCORE_COUNT(known) ||
        rtc->api.list_architectures(known) != 0)
        return GPUCORE_FAIL(GPUCORE_ERROR_NO_DEVICE, "%s doesn't say which GPUs it compiles for", rtc->version);
    *nearest = 0;
    for (int i = 0; i < count; i++)
        if (known[i] <= architecture && known[i] > *nearest) *nearest = known[i];
    if (*nearest) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_NO_DEVICE, "%s no longer compiles for sm_%d; install an older NVRTC",
                        rtc->version, architecture);
}

GPUCORE_INTERNAL const char *gpucore_nvidia_toolkit(void) {
    const char *root = gpucore_environment("CUDA_HOME");
    if (!root) root = gpucore_environment("CUDA_PATH");
    return root ? root : "/usr/local/cuda";
}

GPUCORE_INTERNAL gpucore_status gpucore_nvidia_aim(const gpucore_module_driver *driver, gpucore_adapter *adapter,
                                                   gpucore_rtc *rtc) {
    int major_version = 0, minor_version = 0;
    if (rtc->api.get_version(&major_version, &minor_version) != 0)
        return GPUCORE_FAIL(GPUCORE_ERROR_NO_DEVICE, "NVRTC doesn't give its version");
    snprintf(rtc->version, sizeof rtc->version, "NVRTC %d.%d", major_version, minor_version);
    rtc->tuning_option = "-default-device";
    gpucore_rtc_find_headers(rtc, gpucore_nvidia_toolkit(), "cuda_fp16.h");
    if (driver && major_version > driver->version / 1000)
        return GPUCORE_FAIL(GPUCORE_ERROR_NO_DEVICE,
                            "%s is too new for this CUDA %d.%d driver; update the driver, or install NVRTC %d",
                            rtc->version, driver->version / 1000, driver->version % 1000 / 10, driver->version / 1000);
    if (!driver || !adapter) return GPUCORE_OK;

    gpucore_module_query query = {&driver->api, adapter->ordinal, 0};
    int architecture = gpucore_nvidia_architecture(&query), known = 0;
    GPUCORE_TRY(gpucore_module_check(query.api, query.error, "describing a device"));
    GPUCORE_TRY(gpucore_nvidia_nearest_known(rtc, architecture, &known));
    /* A cubin loads on any driver of the compiler's major version, where PTX needs one at least as new. */
    if (known == architecture) {
        snprintf(rtc->target_option, sizeof rtc->target_option, "-arch=sm_%d%s", known,
                 known == 90 && major_version >= 12 ? "a" : "");
    } else {
        snprintf(rtc->target_option, sizeof rtc->target_option, "-arch=compute_%d", known);
        rtc->api.get_code_size = rtc->api.get_ptx_size;
        rtc->api.get_code = rtc->api.get_ptx;
    }
    int lacks_sm_90a = known == 90 && (architecture != 90 || major_version < 12);
    adapter->traits.ptx_level = lacks_sm_90a ? 89 : known;
    adapter->traits.copies_words = adapter->traits.ptx_level >= 80;
    adapter->traits.has_clusters = adapter->traits.ptx_level >= 90;
    return GPUCORE_OK;
}
