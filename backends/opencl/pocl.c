/* What PoCL needs of the host, and doesn't report. */
#include "backends/opencl/opencl.h"

GPUCORE_INTERNAL void gpucore_pocl_describe(gpucore_adapter *adapter) {
    gpucore_lang_device_set_driver(&adapter->traits.language, GPUCORE_LANG_DRIVER_POCL, 0);
    adapter->traits.language.shuffles_subgroups = 0; /* it makes them of barriers */
    if (adapter->info.kind == GPUCORE_DEVICE_CPU) gpucore_adapter_share_stack(adapter, 0);
}

static void gpucore_pocl_cache_folder(gpucore_path *folder) {
    const char *named = gpucore_environment("POCL_CACHE_DIR"), *keeps = gpucore_environment("POCL_KERNEL_CACHE");
    const char *caches = gpucore_environment("XDG_CACHE_HOME"), *home = gpucore_environment("HOME");
    const char *own = keeps && strcmp(keeps, "0") == 0 ? "pocl/uncached" : "pocl/kcache";
    if (named)
        gpucore_path_format(folder, "%s", named);
    else if (caches || !home)
        gpucore_path_format(folder, "%s/%s", caches ? caches : "/tmp", own);
    else
        gpucore_path_format(folder, "%s/.cache/%s", home, own);
}

GPUCORE_INTERNAL gpucore_status gpucore_pocl_check_folder(void) {
    gpucore_path folder;
    gpucore_pocl_cache_folder(&folder);
    if (!gpucore_folder_is_closed(folder.text)) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_IO,
                        "PoCL can't write to its cache folder, %s; set POCL_CACHE_DIR to a writable one", folder.text);
}
