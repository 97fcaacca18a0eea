#include "backends/backend.h"

#include <stdio.h>
#include <string.h>

#include "src/base/thread.h"

GPUCORE_INTERNAL const char *gpucore_backend_name(int number) {
    static const char names[GPUCORE_BACKEND_COUNT][8] = {"cuda", "hip", "opencl", "vulkan"};
    return names[number];
}

GPUCORE_INTERNAL int gpucore_backend_fill(int number, gpucore_backend *backend) {
    switch (1 << number) {
#if GPUCORE_BACKENDS & GPUCORE_BACKENDS_CUDA
    case GPUCORE_BACKENDS_CUDA: gpucore_cuda_backend(backend); return 1;
#endif
#if GPUCORE_BACKENDS & GPUCORE_BACKENDS_HIP
    case GPUCORE_BACKENDS_HIP: gpucore_hip_backend(backend); return 1;
#endif
#if GPUCORE_BACKENDS & GPUCORE_BACKENDS_OPENCL
    case GPUCORE_BACKENDS_OPENCL: gpucore_opencl_backend(backend); return 1;
#endif
#if GPUCORE_BACKENDS & GPUCORE_BACKENDS_VULKAN
    case GPUCORE_BACKENDS_VULKAN: gpucore_vulkan_backend(backend); return 1;
#endif
    default: return 0;
    }
}

GPUCORE_INTERNAL gpucore_adapter *gpucore_survey_next(gpucore_survey *survey) {
    if (survey->count == GPUCORE_MAX_ADAPTERS) return NULL;
    gpucore_adapter *adapter = &survey->adapters[survey->count];
    memset(adapter, 0, sizeof *adapter);
    adapter->info.name = adapter->name;
    adapter->info.vendor = adapter->vendor;
    adapter->info.driver = adapter->driver;
    adapter->info.pci_address = adapter->pci_address;
    adapter->info.index = survey->count;
    return adapter;
}

GPUCORE_INTERNAL void gpucore_adapter_locate(gpucore_adapter *adapter, unsigned domain, unsigned bus, unsigned device,
                                             unsigned function) {
    snprintf(adapter->pci_address, sizeof adapter->pci_address, "%04x:%02x:%02x.%x", domain & 0xffffff, bus & 0xff,
             device & 0x1f, function & 7);
}

GPUCORE_INTERNAL void gpucore_adapter_share_stack(gpucore_adapter *adapter, int threads_per_stack) {
    adapter->stack_bytes = gpucore_usual_stack_bytes() / 4 * 3; /* the rest is the driver's own */
    adapter->threads_per_stack = threads_per_stack;
}
