/* The types and functions that the backend uses of Vulkan, under the prefix, for 64-bit programs.
 * tests/abi checks all of it against the Khronos headers. */
#ifndef GPUCORE_BACKENDS_VULKAN_API_H
#define GPUCORE_BACKENDS_VULKAN_API_H

#include "backends/vulkan/constants.h"
#include "src/base/library.h"

typedef struct gpucore_VkInstance_T *gpucore_VkInstance;
typedef struct gpucore_VkPhysicalDevice_T *gpucore_VkPhysicalDevice;
typedef struct gpucore_VkDevice_T *gpucore_VkDevice;
typedef struct gpucore_VkQueue_T *gpucore_VkQueue;
typedef struct gpucore_VkSemaphore_T *gpucore_VkSemaphore;
typedef struct gpucore_VkCommandPool_T *gpucore_VkCommandPool;
typedef struct gpucore_VkCommandBuffer_T *gpucore_VkCommandBuffer;
typedef struct gpucore_VkQueryPool_T *gpucore_VkQueryPool;
typedef struct gpucore_VkDeviceMemory_T *gpucore_VkDeviceMemory;
typedef struct gpucore_VkBuffer_T *gpucore_VkBuffer;
typedef struct gpucore_VkImage_T *gpucore_VkImage;
typedef struct gpucore_VkShaderModule_T *gpucore_VkShaderModule;
typedef struct gpucore_VkPipelineLayout_T *gpucore_VkPipelineLayout;
typedef struct gpucore_VkPipelineCache_T *gpucore_VkPipelineCache;
typedef struct gpucore_VkPipeline_T *gpucore_VkPipeline;

/* Stands for any of the feature structs. */
typedef struct gpucore_vk_feature_row {
    uint32_t sType;
    void *pNext;
    uint32_t has[56];
} gpucore_vk_feature_row;

typedef struct gpucore_VkApplicationInfo {
    uint32_t sType;
    const void *pNext;
    const char *pApplicationName;
    uint32_t applicationVersion;
    const char *pEngineName;
    uint32_t engineVersion, apiVersion;
} gpucore_VkApplicationInfo;

typedef struct gpucore_VkInstanceCreateInfo {
    uint32_t sType;
    const void *pNext;
    uint32_t flags;
    const gpucore_VkApplicationInfo *pApplicationInfo;
    uint32_t enabledLayerCount;
    const char *const *ppEnabledLayerNames;
    uint32_t enabledExtensionCount;
    const char *const *ppEnabledExtensionNames;
} gpucore_VkInstanceCreateInfo;

typedef struct gpucore_VkExtensionProperties {
    char extensionName[256];
    uint32_t specVersion;
} gpucore_VkExtensionProperties;

typedef struct gpucore_VkPhysicalDeviceLimits {
    uint32_t unused_1[8];
    uint32_t maxPushConstantsSize, maxMemoryAllocationCount;
    uint32_t unused_2[44];
    uint32_t maxComputeSharedMemorySize, maxComputeWorkGroupCount[3];
    uint32_t maxComputeWorkGroupInvocations, maxComputeWorkGroupSize[3];
    uint32_t unused_3[44];
    float timestampPeriod;
    uint64_t unused_4[9];
} gpucore_VkPhysicalDeviceLimits;

typedef struct gpucore_VkPhysicalDeviceProperties {
    uint32_t apiVersion, driverVersion, vendorID, deviceID, deviceType;
    char deviceName[256];
    uint8_t pipelineCacheUUID[16];
    gpucore_VkPhysicalDeviceLimits limits;
    uint32_t unused[5];
} gpucore_VkPhysicalDeviceProperties;

typedef struct gpucore_VkPhysicalDeviceProperties2 {
    uint32_t sType;
    void *pNext;
    gpucore_VkPhysicalDeviceProperties properties;
} gpucore_VkPhysicalDeviceProperties2;

typedef struct gpucore_VkPhysicalDeviceDriverProperties {
    uint32_t sType;
    void *pNext;
    uint32_t driverID;
    char driverName[256], driverInfo[256];
    uint32_t unused;
} gpucore_VkPhysicalDeviceDriverProperties;

typedef struct gpucore_VkPhysicalDeviceSubgroupProperties {
    uint32_t sType;
    void *pNext;
    uint32_t subgroupSize, supportedStages, supportedOperations, unused;
} gpucore_VkPhysicalDeviceSubgroupProperties;

typedef struct gpucore_VkPhysicalDeviceSubgroupSizeControlProperties {
    uint32_t sType;
    void *pNext;
    uint32_t minSubgroupSize, maxSubgroupSize, maxComputeWorkgroupSubgroups, requiredSubgroupSizeStages;
} gpucore_VkPhysicalDeviceSubgroupSizeControlProperties;

typedef struct gpucore_VkPhysicalDeviceFloatControlsProperties {
    uint32_t sType;
    void *pNext;
    uint32_t denormBehaviorIndependence, unused_1[2];
    uint32_t shaderSignedZeroInfNanPreserveFloat32, shaderSignedZeroInfNanPreserveFloat64;
    uint32_t shaderDenormPreserveFloat16, shaderDenormPreserveFloat32, shaderDenormPreserveFloat64;
    uint32_t unused_2[3], shaderRoundingModeRTEFloat16, unused_3[5];
} gpucore_VkPhysicalDeviceFloatControlsProperties;

typedef struct gpucore_VkPhysicalDeviceMaintenance3Properties {
    uint32_t sType;
    void *pNext;
    uint32_t unused;
    uint64_t maxMemoryAllocationSize;
} gpucore_VkPhysicalDeviceMaintenance3Properties;

typedef struct gpucore_VkPhysicalDeviceMaintenance4Properties {
    uint32_t sType;
    void *pNext;
    uint64_t maxBufferSize;
} gpucore_VkPhysicalDeviceMaintenance4Properties;

typedef struct gpucore_VkPhysicalDeviceShaderSMBuiltinsPropertiesNV {
    uint32_t sType;
    void *pNext;
    uint32_t shaderSMCount, shaderWarpsPerSM;
} gpucore_VkPhysicalDeviceShaderSMBuiltinsPropertiesNV;

typedef struct gpucore_VkPhysicalDeviceShaderCorePropertiesAMD {
    uint32_t sType;
    void *pNext;
    uint32_t shaderEngineCount, shaderArraysPerEngineCount, computeUnitsPerShaderArray, unused[11];
} gpucore_VkPhysicalDeviceShaderCorePropertiesAMD;

typedef struct gpucore_VkPhysicalDevicePCIBusInfoPropertiesEXT {
    uint32_t sType;
    void *pNext;
    uint32_t pciDomain, pciBus, pciDevice, pciFunction;
} gpucore_VkPhysicalDevicePCIBusInfoPropertiesEXT;

typedef struct gpucore_VkCooperativeMatrixPropertiesKHR {
    uint32_t sType;
    void *pNext;
    uint32_t MSize, NSize, KSize, AType, BType, CType, ResultType, saturatingAccumulation, scope;
} gpucore_VkCooperativeMatrixPropertiesKHR;

typedef struct gpucore_VkCooperativeMatrixFlexibleDimensionsPropertiesNV {
    uint32_t sType;
    void *pNext;
    uint32_t MGranularity, NGranularity, KGranularity, AType, BType, CType, ResultType;
    uint32_t saturatingAccumulation, scope, workgroupInvocations;
} gpucore_VkCooperativeMatrixFlexibleDimensionsPropertiesNV;

typedef struct gpucore_VkExtent3D {
    uint32_t width, height, depth;
} gpucore_VkExtent3D;

typedef struct gpucore_VkQueueFamilyProperties {
    uint32_t queueFlags, queueCount, timestampValidBits;
    gpucore_VkExtent3D minImageTransferGranularity;
} gpucore_VkQueueFamilyProperties;

typedef struct gpucore_VkMemoryType {
    uint32_t propertyFlags, heapIndex;
} gpucore_VkMemoryType;

typedef struct gpucore_VkMemoryHeap {
    uint64_t size;
    uint32_t flags;
} gpucore_VkMemoryHeap;

typedef struct gpucore_VkPhysicalDeviceMemoryProperties {
    uint32_t memoryTypeCount;
    gpucore_VkMemoryType memoryTypes[32];
    uint32_t memoryHeapCount;
    gpucore_VkMemoryHeap memoryHeaps[16];
} gpucore_VkPhysicalDeviceMemoryProperties;

typedef struct gpucore_VkPhysicalDeviceMemoryProperties2 {
    uint32_t sType;
    void *pNext;
    gpucore_VkPhysicalDeviceMemoryProperties memoryProperties;
} gpucore_VkPhysicalDeviceMemoryProperties2;

typedef struct gpucore_VkPhysicalDeviceMemoryBudgetPropertiesEXT {
    uint32_t sType;
    void *pNext;
    uint64_t heapBudget[16], heapUsage[16];
} gpucore_VkPhysicalDeviceMemoryBudgetPropertiesEXT;

typedef struct gpucore_VkPhysicalDeviceVulkan13Features {
    uint32_t sType;
    void *pNext;
    uint32_t unused_1[7], subgroupSizeControl, computeFullSubgroups, unused_2[4], shaderIntegerDotProduct, maintenance4;
} gpucore_VkPhysicalDeviceVulkan13Features;

typedef struct gpucore_VkDeviceQueueCreateInfo {
    uint32_t sType;
    const void *pNext;
    uint32_t flags, queueFamilyIndex, queueCount;
    const float *pQueuePriorities;
} gpucore_VkDeviceQueueCreateInfo;

typedef struct gpucore_VkDeviceCreateInfo {
    uint32_t sType;
    const void *pNext;
    uint32_t flags, queueCreateInfoCount;
    const gpucore_VkDeviceQueueCreateInfo *pQueueCreateInfos;
    uint32_t enabledLayerCount;
    const char *const *ppEnabledLayerNames;
    uint32_t enabledExtensionCount;
    const char *const *ppEnabledExtensionNames;
    const void *pEnabledFeatures;
} gpucore_VkDeviceCreateInfo;

typedef struct gpucore_VkBufferCreateInfo {
    uint32_t sType;
    const void *pNext;
    uint32_t flags;
    uint64_t size;
    uint32_t usage, sharingMode, queueFamilyIndexCount;
    const uint32_t *pQueueFamilyIndices;
} gpucore_VkBufferCreateInfo;

typedef struct gpucore_VkMemoryRequirements {
    uint64_t size, alignment;
    uint32_t memoryTypeBits;
} gpucore_VkMemoryRequirements;

typedef struct gpucore_VkMemoryAllocateInfo {
    uint32_t sType;
    const void *pNext;
    uint64_t allocationSize;
    uint32_t memoryTypeIndex;
} gpucore_VkMemoryAllocateInfo;

typedef struct gpucore_VkMemoryAllocateFlagsInfo {
    uint32_t sType;
    const void *pNext;
    uint32_t flags, deviceMask;
} gpucore_VkMemoryAllocateFlagsInfo;

typedef struct gpucore_VkBufferDeviceAddressInfo {
    uint32_t sType;
    const void *pNext;
    gpucore_VkBuffer buffer;
} gpucore_VkBufferDeviceAddressInfo;

typedef struct gpucore_VkBufferCopy {
    uint64_t srcOffset, dstOffset, size;
} gpucore_VkBufferCopy;

typedef struct gpucore_VkMemoryBarrier {
    uint32_t sType;
    const void *pNext;
    uint32_t srcAccessMask, dstAccessMask;
} gpucore_VkMemoryBarrier;

typedef struct gpucore_VkImageCreateInfo {
    uint32_t sType;
    const void *pNext;
    uint32_t flags, imageType, format;
    gpucore_VkExtent3D extent;
    uint32_t mipLevels, arrayLayers, samples, tiling, usage, sharingMode, queueFamilyIndexCount;
    const uint32_t *pQueueFamilyIndices;
    uint32_t initialLayout;
} gpucore_VkImageCreateInfo;

typedef struct gpucore_VkImageFormatProperties {
    gpucore_VkExtent3D maxExtent;
    uint32_t unused_1[3];
    uint64_t unused_2;
} gpucore_VkImageFormatProperties;

typedef struct gpucore_VkImageSubresource {
    uint32_t aspectMask, mipLevel, arrayLayer;
} gpucore_VkImageSubresource;

typedef struct gpucore_VkSubresourceLayout {
    uint64_t offset, size, rowPitch, unused[2];
} gpucore_VkSubresourceLayout;

typedef struct gpucore_VkImageSubresourceRange {
    uint32_t aspectMask, baseMipLevel, levelCount, baseArrayLayer, layerCount;
} gpucore_VkImageSubresourceRange;

typedef struct gpucore_VkImageMemoryBarrier {
    uint32_t sType;
    const void *pNext;
    uint32_t srcAccessMask, dstAccessMask, oldLayout, newLayout, srcQueueFamilyIndex, dstQueueFamilyIndex;
    gpucore_VkImage image;
    gpucore_VkImageSubresourceRange subresourceRange;
} gpucore_VkImageMemoryBarrier;

typedef struct gpucore_VkImageSubresourceLayers {
    uint32_t aspectMask, mipLevel, baseArrayLayer, layerCount;
} gpucore_VkImageSubresourceLayers;

typedef struct gpucore_VkBufferImageCopy {
    uint64_t bufferOffset;
    uint32_t bufferRowLength, bufferImageHeight;
    gpucore_VkImageSubresourceLayers imageSubresource;
    int32_t unused[3];
    gpucore_VkExtent3D imageExtent;
} gpucore_VkBufferImageCopy;

typedef struct gpucore_VkSemaphoreCreateInfo {
    uint32_t sType;
    const void *pNext;
    uint32_t flags;
} gpucore_VkSemaphoreCreateInfo;

typedef struct gpucore_VkSemaphoreTypeCreateInfo {
    uint32_t sType;
    const void *pNext;
    uint32_t semaphoreType;
    uint64_t initialValue;
} gpucore_VkSemaphoreTypeCreateInfo;

typedef struct gpucore_VkSemaphoreWaitInfo {
    uint32_t sType;
    const void *pNext;
    uint32_t flags, semaphoreCount;
    const gpucore_VkSemaphore *pSemaphores;
    const uint64_t *pValues;
} gpucore_VkSemaphoreWaitInfo;

typedef struct gpucore_VkTimelineSemaphoreSubmitInfo {
    uint32_t sType;
    const void *pNext;
    uint32_t waitSemaphoreValueCount;
    const uint64_t *pWaitSemaphoreValues;
    uint32_t signalSemaphoreValueCount;
    const uint64_t *pSignalSemaphoreValues;
} gpucore_VkTimelineSemaphoreSubmitInfo;

typedef struct gpucore_VkSubmitInfo {
    uint32_t sType;
    const void *pNext;
    uint32_t waitSemaphoreCount;
    const gpucore_VkSemaphore *pWaitSemaphores;
    const uint32_t *pWaitDstStageMask;
    uint32_t commandBufferCount;
    const gpucore_VkCommandBuffer *pCommandBuffers;
    uint32_t signalSemaphoreCount;
    const gpucore_VkSemaphore *pSignalSemaphores;
} gpucore_VkSubmitInfo;

typedef struct gpucore_VkCommandPoolCreateInfo {
    uint32_t sType;
    const void *pNext;
    uint32_t flags, queueFamilyIndex;
} gpucore_VkCommandPoolCreateInfo;

typedef struct gpucore_VkCommandBufferAllocateInfo {
    uint32_t sType;
    const void *pNext;
    gpucore_VkCommandPool commandPool;
    uint32_t level, commandBufferCount;
} gpucore_VkCommandBufferAllocateInfo;

typedef struct gpucore_VkCommandBufferBeginInfo {
    uint32_t sType;
    const void *pNext;
    uint32_t flags;
    const void *pInheritanceInfo;
} gpucore_VkCommandBufferBeginInfo;

typedef struct gpucore_VkQueryPoolCreateInfo {
    uint32_t sType;
    const void *pNext;
    uint32_t flags, queryType, queryCount, pipelineStatistics;
} gpucore_VkQueryPoolCreateInfo;

typedef struct gpucore_VkShaderModuleCreateInfo {
    uint32_t sType;
    const void *pNext;
    uint32_t flags;
    size_t codeSize;
    const uint32_t *pCode;
} gpucore_VkShaderModuleCreateInfo;

typedef struct gpucore_VkPushConstantRange {
    uint32_t stageFlags, offset, size;
} gpucore_VkPushConstantRange;

typedef struct gpucore_VkPipelineLayoutCreateInfo {
    uint32_t sType;
    const void *pNext;
    uint32_t flags, setLayoutCount;
    const void *pSetLayouts;
    uint32_t pushConstantRangeCount;
    const gpucore_VkPushConstantRange *pPushConstantRanges;
} gpucore_VkPipelineLayoutCreateInfo;

typedef struct gpucore_VkPipelineCacheCreateInfo {
    uint32_t sType;
    const void *pNext;
    uint32_t flags;
    size_t initialDataSize;
    const void *pInitialData;
} gpucore_VkPipelineCacheCreateInfo;

typedef struct gpucore_VkSpecializationMapEntry {
    uint32_t constantID, offset;
    size_t size;
} gpucore_VkSpecializationMapEntry;

typedef struct gpucore_VkSpecializationInfo {
    uint32_t mapEntryCount;
    const gpucore_VkSpecializationMapEntry *pMapEntries;
    size_t dataSize;
    const void *pData;
} gpucore_VkSpecializationInfo;

typedef struct gpucore_VkPipelineShaderStageRequiredSubgroupSizeCreateInfo {
    uint32_t sType;
    void *pNext;
    uint32_t requiredSubgroupSize;
} gpucore_VkPipelineShaderStageRequiredSubgroupSizeCreateInfo;

typedef struct gpucore_VkPipelineShaderStageCreateInfo {
    uint32_t sType;
    const void *pNext;
    uint32_t flags, stage;
    gpucore_VkShaderModule module;
    const char *pName;
    const gpucore_VkSpecializationInfo *pSpecializationInfo;
} gpucore_VkPipelineShaderStageCreateInfo;

typedef struct gpucore_VkComputePipelineCreateInfo {
    uint32_t sType;
    const void *pNext;
    uint32_t flags;
    gpucore_VkPipelineShaderStageCreateInfo stage;
    gpucore_VkPipelineLayout layout;
    gpucore_VkPipeline basePipelineHandle;
    int32_t basePipelineIndex;
} gpucore_VkComputePipelineCreateInfo;

typedef struct gpucore_vk_instance_api {
    gpucore_any_function (*vkGetInstanceProcAddr)(gpucore_VkInstance, const char *);
    int32_t (*vkCreateInstance)(const gpucore_VkInstanceCreateInfo *, const void *, gpucore_VkInstance *);
    int32_t (*vkEnumerateInstanceExtensionProperties)(const char *, uint32_t *, gpucore_VkExtensionProperties *);
    void (*vkDestroyInstance)(gpucore_VkInstance, const void *);
    int32_t (*vkEnumeratePhysicalDevices)(gpucore_VkInstance, uint32_t *, gpucore_VkPhysicalDevice *);
    int32_t (*vkEnumerateDeviceExtensionProperties)(gpucore_VkPhysicalDevice, const char *, uint32_t *,
                                                    gpucore_VkExtensionProperties *);
    void (*vkGetPhysicalDeviceProperties)(gpucore_VkPhysicalDevice, gpucore_VkPhysicalDeviceProperties *);
    void (*vkGetPhysicalDeviceProperties2)(gpucore_VkPhysicalDevice, gpucore_VkPhysicalDeviceProperties2 *);
    void (*vkGetPhysicalDeviceFeatures2)(gpucore_VkPhysicalDevice, void *);
    void (*vkGetPhysicalDeviceMemoryProperties)(gpucore_VkPhysicalDevice, gpucore_VkPhysicalDeviceMemoryProperties *);
    void (*vkGetPhysicalDeviceMemoryProperties2)(gpucore_VkPhysicalDevice, gpucore_VkPhysicalDeviceMemoryProperties2 *);
    int32_t (*vkGetPhysicalDeviceImageFormatProperties)(gpucore_VkPhysicalDevice, uint32_t, uint32_t, uint32_t,
                                                        uint32_t, uint32_t, gpucore_VkImageFormatProperties *);
    void (*vkGetPhysicalDeviceQueueFamilyProperties)(gpucore_VkPhysicalDevice, uint32_t *,
                                                     gpucore_VkQueueFamilyProperties *);
    int32_t (*vkCreateDevice)(gpucore_VkPhysicalDevice, const gpucore_VkDeviceCreateInfo *, const void *,
                              gpucore_VkDevice *);
    gpucore_any_function (*vkGetDeviceProcAddr)(gpucore_VkDevice, const char *);

    /* These are NULL without their extensions. */
    int32_t (*vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR)(gpucore_VkPhysicalDevice, uint32_t *,
                                                                 gpucore_VkCooperativeMatrixPropertiesKHR *);
    int32_t (*vkGetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV)(
        gpucore_VkPhysicalDevice, uint32_t *, gpucore_VkCooperativeMatrixFlexibleDimensionsPropertiesNV *);
} gpucore_vk_instance_api;

typedef struct gpucore_vk_device_api {
    void (*vkDestroyDevice)(gpucore_VkDevice, const void *);
    void (*vkGetDeviceQueue)(gpucore_VkDevice, uint32_t, uint32_t, gpucore_VkQueue *);
    int32_t (*vkQueueSubmit)(gpucore_VkQueue, uint32_t, const gpucore_VkSubmitInfo *, void *);
    int32_t (*vkCreateSemaphore)(gpucore_VkDevice, const gpucore_VkSemaphoreCreateInfo *, const void *,
                                 gpucore_VkSemaphore *);
    void (*vkDestroySemaphore)(gpucore_VkDevice, gpucore_VkSemaphore, const void *);
    int32_t (*vkWaitSemaphores)(gpucore_VkDevice, const gpucore_VkSemaphoreWaitInfo *, uint64_t);
    int32_t (*vkGetSemaphoreCounterValue)(gpucore_VkDevice, gpucore_VkSemaphore, uint64_t *);
    int32_t (*vkCreateBuffer)(gpucore_VkDevice, const gpucore_VkBufferCreateInfo *, const void *, gpucore_VkBuffer *);
    void (*vkDestroyBuffer)(gpucore_VkDevice, gpucore_VkBuffer, const void *);
    void (*vkGetBufferMemoryRequirements)(gpucore_VkDevice, gpucore_VkBuffer, gpucore_VkMemoryRequirements *);
    int32_t (*vkBindBufferMemory)(gpucore_VkDevice, gpucore_VkBuffer, gpucore_VkDeviceMemory, uint64_t);
    uint64_t (*vkGetBufferDeviceAddress)(gpucore_VkDevice, const gpucore_VkBufferDeviceAddressInfo *);
    int32_t (*vkCreateImage)(gpucore_VkDevice, const gpucore_VkImageCreateInfo *, const void *, gpucore_VkImage *);
    void (*vkDestroyImage)(gpucore_VkDevice, gpucore_VkImage, const void *);
    void (*vkGetImageMemoryRequirements)(gpucore_VkDevice, gpucore_VkImage, gpucore_VkMemoryRequirements *);
    void (*vkGetImageSubresourceLayout)(gpucore_VkDevice, gpucore_VkImage, const gpucore_VkImageSubresource *,
                                        gpucore_VkSubresourceLayout *);
    int32_t (*vkBindImageMemory)(gpucore_VkDevice, gpucore_VkImage, gpucore_VkDeviceMemory, uint64_t);
    int32_t (*vkAllocateMemory)(gpucore_VkDevice, const gpucore_VkMemoryAllocateInfo *, const void *,
                                gpucore_VkDeviceMemory *);
    int32_t (*vkMapMemory)(gpucore_VkDevice, gpucore_VkDeviceMemory, uint64_t, uint64_t, uint32_t, void **);
    void (*vkFreeMemory)(gpucore_VkDevice, gpucore_VkDeviceMemory, const void *);
    int32_t (*vkCreateQueryPool)(gpucore_VkDevice, const gpucore_VkQueryPoolCreateInfo *, const void *,
                                 gpucore_VkQueryPool *);
    void (*vkDestroyQueryPool)(gpucore_VkDevice, gpucore_VkQueryPool, const void *);
    int32_t (*vkGetQueryPoolResults)(gpucore_VkDevice, gpucore_VkQueryPool, uint32_t, uint32_t, size_t, void *,
                                     uint64_t, uint32_t);
    int32_t (*vkCreateShaderModule)(gpucore_VkDevice, const gpucore_VkShaderModuleCreateInfo *, const void *,
                                    gpucore_VkShaderModule *);
    void (*vkDestroyShaderModule)(gpucore_VkDevice, gpucore_VkShaderModule, const void *);
    int32_t (*vkCreatePipelineLayout)(gpucore_VkDevice, const gpucore_VkPipelineLayoutCreateInfo *, const void *,
                                      gpucore_VkPipelineLayout *);
    void (*vkDestroyPipelineLayout)(gpucore_VkDevice, gpucore_VkPipelineLayout, const void *);
    int32_t (*vkCreatePipelineCache)(gpucore_VkDevice, const gpucore_VkPipelineCacheCreateInfo *, const void *,
                                     gpucore_VkPipelineCache *);
    void (*vkDestroyPipelineCache)(gpucore_VkDevice, gpucore_VkPipelineCache, const void *);
    int32_t (*vkGetPipelineCacheData)(gpucore_VkDevice, gpucore_VkPipelineCache, size_t *, void *);
    int32_t (*vkCreateComputePipelines)(gpucore_VkDevice, gpucore_VkPipelineCache, uint32_t,
                                        const gpucore_VkComputePipelineCreateInfo *, const void *,
                                        gpucore_VkPipeline *);
    void (*vkDestroyPipeline)(gpucore_VkDevice, gpucore_VkPipeline, const void *);
    int32_t (*vkCreateCommandPool)(gpucore_VkDevice, const gpucore_VkCommandPoolCreateInfo *, const void *,
                                   gpucore_VkCommandPool *);
    void (*vkDestroyCommandPool)(gpucore_VkDevice, gpucore_VkCommandPool, const void *);
    int32_t (*vkAllocateCommandBuffers)(gpucore_VkDevice, const gpucore_VkCommandBufferAllocateInfo *,
                                        gpucore_VkCommandBuffer *);
    int32_t (*vkBeginCommandBuffer)(gpucore_VkCommandBuffer, const gpucore_VkCommandBufferBeginInfo *);
    int32_t (*vkEndCommandBuffer)(gpucore_VkCommandBuffer);
    void (*vkCmdPipelineBarrier)(gpucore_VkCommandBuffer, uint32_t, uint32_t, uint32_t, uint32_t,
                                 const gpucore_VkMemoryBarrier *, uint32_t, const void *, uint32_t,
                                 const gpucore_VkImageMemoryBarrier *);
    void (*vkCmdCopyBuffer)(gpucore_VkCommandBuffer, gpucore_VkBuffer, gpucore_VkBuffer, uint32_t,
                            const gpucore_VkBufferCopy *);
    void (*vkCmdCopyBufferToImage)(gpucore_VkCommandBuffer, gpucore_VkBuffer, gpucore_VkImage, uint32_t, uint32_t,
                                   const gpucore_VkBufferImageCopy *);
    void (*vkCmdCopyImageToBuffer)(gpucore_VkCommandBuffer, gpucore_VkImage, uint32_t, gpucore_VkBuffer, uint32_t,
                                   const gpucore_VkBufferImageCopy *);
    void (*vkCmdFillBuffer)(gpucore_VkCommandBuffer, gpucore_VkBuffer, uint64_t, uint64_t, uint32_t);
    void (*vkCmdResetQueryPool)(gpucore_VkCommandBuffer, gpucore_VkQueryPool, uint32_t, uint32_t);
    void (*vkCmdWriteTimestamp)(gpucore_VkCommandBuffer, uint32_t, gpucore_VkQueryPool, uint32_t);
    void (*vkCmdBindPipeline)(gpucore_VkCommandBuffer, uint32_t, gpucore_VkPipeline);
    void (*vkCmdPushConstants)(gpucore_VkCommandBuffer, gpucore_VkPipelineLayout, uint32_t, uint32_t, uint32_t,
                               const void *);
    void (*vkCmdDispatch)(gpucore_VkCommandBuffer, uint32_t, uint32_t, uint32_t);
} gpucore_vk_device_api;

/* These give the name of a function that is missing, or NULL. With no instance, the first binds what makes one. */
GPUCORE_INTERNAL const char *gpucore_vk_bind_instance(gpucore_vk_instance_api *api, gpucore_VkInstance instance);
GPUCORE_INTERNAL const char *gpucore_vk_bind_device(gpucore_vk_device_api *api, const gpucore_vk_instance_api *loader,
                                                    gpucore_VkDevice device);

#endif
