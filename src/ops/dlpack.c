/* Tensors to and from DLPack, whose structs are declared here under the prefix. tests/abi checks them. */
#include <string.h>

#include "src/ops/ops.h"

enum {
    GPUCORE_kDLInt = 0,
    GPUCORE_kDLUInt = 1,
    GPUCORE_kDLFloat = 2,
    GPUCORE_kDLBfloat = 4,
    GPUCORE_kDLComplex = 5,
    GPUCORE_kDLBool = 6
};

typedef struct gpucore_DLDevice {
    int32_t device_type, device_id;
} gpucore_DLDevice;

typedef struct gpucore_DLDataType {
    uint8_t code, bits;
    uint16_t lanes;
} gpucore_DLDataType;

typedef struct gpucore_DLTensor {
    void *data;
    gpucore_DLDevice device;
    int32_t ndim;
    gpucore_DLDataType dtype;
    int64_t *shape, *strides;
    uint64_t byte_offset;
} gpucore_DLTensor;

typedef struct gpucore_DLManagedTensor {
    gpucore_DLTensor dl_tensor;
    void *manager_ctx;
    void (*deleter)(struct gpucore_DLManagedTensor *self);
} gpucore_DLManagedTensor;

/* For a type that isn't quantised. */
static gpucore_DLDataType gpucore_dlpack_type_of(gpucore_type type) {
    gpucore_DLDataType described = {GPUCORE_kDLFloat, (uint8_t)(8 * gpucore_type_size(type)), 1};
    gpucore_number_kind kind = gpucore_type_facts_of(type)->kind;
    if (kind == GPUCORE_NUMBER_SIGNED) described.code = GPUCORE_kDLInt;
    if (kind == GPUCORE_NUMBER_UNSIGNED) described.code = GPUCORE_kDLUInt;
    if (kind == GPUCORE_NUMBER_BFLOAT) described.code = GPUCORE_kDLBfloat;
    if (kind == GPUCORE_NUMBER_COMPLEX) described.code = GPUCORE_kDLComplex;
    if (kind == GPUCORE_NUMBER_BOOL) described.code = GPUCORE_kDLBool;
    return described;
}

static gpucore_DLDevice gpucore_dlpack_device_of(const gpucore_device *device) {
    gpucore_DLDevice described = {gpucore_device_traits_of(device)->dlpack_type,
                                  gpucore_device_describe(device)->index};
    return described;
}

/* CUDA's and HIP's data is a pointer. The others' is a handle, which only byte_offset can move. */
static int gpucore_dlpack_has_pointers(gpucore_DLDevice device) {
    return device.device_type == GPUCORE_kDLCUDA || device.device_type == GPUCORE_kDLROCM;
}

/* ---- From DLPack ---- */

static gpucore_status gpucore_dlpack_view(const gpucore_DLTensor *given, gpucore_tensor *view) {
    const gpucore_type_facts *found = NULL;
    for (size_t i = 0; i < GPUCORE_TYPE_COUNT; i++) {
        if (gpucore_types[i].kind == GPUCORE_NUMBER_QUANTISED) continue;
        gpucore_DLDataType described = gpucore_dlpack_type_of(gpucore_types[i].type);
        if (memcmp(&described, &given->dtype, sizeof described) == 0) found = &gpucore_types[i];
    }
    if (!found)
        return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "no gpucore_type has DLPack's code %d, %d bits and %d lanes",
                            given->dtype.code, given->dtype.bits, given->dtype.lanes);
    *view = gpucore_view(NULL, found->type, given->ndim, given->shape);
    for (int i = 0; given->strides && !view->error && i < view->rank; i++)
        if (view->shape[i] > 1) view->strides[i] = given->strides[i];
    const char *fault = gpucore_tensor_fault(view);
    return fault ? GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "it is not a valid view: %s", fault) : GPUCORE_OK;
}

static gpucore_status gpucore_dlpack_import(gpucore_device *device, const gpucore_DLTensor *given,
                                            gpucore_tensor *view) {
    gpucore_DLDevice theirs = given->device, ours = gpucore_dlpack_device_of(device);
    GPUCORE_TRY(gpucore_dlpack_view(given, view));
    if (theirs.device_type == GPUCORE_kDLCPU || theirs.device_type == GPUCORE_kDLCUDAHost ||
        theirs.device_type == GPUCORE_kDLROCMHost) {
        view->host = given->data;
        view->offset = (size_t)given->byte_offset;
        return GPUCORE_OK;
    }
    if (theirs.device_type == GPUCORE_kDLCUDAManaged) theirs.device_type = GPUCORE_kDLCUDA;
    /* OpenCL's and Vulkan's devices have no agreed numbers, so there the handle alone decides. */
    if (theirs.device_type != ours.device_type ||
        (gpucore_dlpack_has_pointers(ours) && theirs.device_id != ours.device_id))
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID,
                            "it belongs to another device (DLPack's type %d, number %d) than %s:#%d (%s)",
                            (int)theirs.device_type, (int)theirs.device_id, gpucore_device_describe(device)->backend,
                            (int)ours.device_id, gpucore_device_describe(device)->name);

    gpucore_native_buffer native = {0, given->data, 0};
    uint64_t offset = given->byte_offset, bytes = gpucore_tensor_bytes(view);
    if (gpucore_dlpack_has_pointers(ours)) {
        uint64_t first = (uintptr_t)given->data + offset;
        offset = first % GPUCORE_CHUNK_BYTES;
        native.address = first - offset;
        native.handle = NULL;
    }
    if (offset > SIZE_MAX - bytes)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "its byte_offset is too large for any memory");
    view->offset = bytes ? (size_t)offset : 0;
    return gpucore_buffer_adopt(device, &native, view->offset + (size_t)bytes, &view->buffer);
}

GPUCORE_API gpucore_status gpucore_tensor_from_dlpack(gpucore_device *device, const void *dl_tensor,
                                                      gpucore_tensor *tensor) {
    GPUCORE_REQUIRE(tensor);
    memset(tensor, 0, sizeof *tensor);
    GPUCORE_REQUIRE(device);
    GPUCORE_REQUIRE(dl_tensor);
    gpucore_tensor view;
    GPUCORE_TRY(
        gpucore_operation_end(__func__, gpucore_dlpack_import(device, (const gpucore_DLTensor *)dl_tensor, &view)));
    *tensor = view;
    return GPUCORE_OK;
}

/* ---- To DLPack ---- */

typedef struct gpucore_export {
    gpucore_DLManagedTensor managed;
    gpucore_loan loan;
    int64_t shape[GPUCORE_MAX_RANK], strides[GPUCORE_MAX_RANK];
} gpucore_export;

static void gpucore_export_delete(gpucore_DLManagedTensor *managed) {
    if (managed) gpucore_loan_end(&((gpucore_export *)managed)->loan);
    gpucore_free(managed);
}

static void gpucore_dlpack_locate(const gpucore_tensor *tensor, gpucore_DLTensor *described) {
    char *host = (char *)(tensor->buffer ? gpucore_buffer_data(tensor->buffer) : tensor->host);
    if (host) {
        described->device.device_type = GPUCORE_kDLCPU;
        described->data = host + tensor->offset;
        return;
    }
    gpucore_native_buffer native = gpucore_buffer_native(tensor->buffer);
    described->device = gpucore_dlpack_device_of(gpucore_buffer_device(tensor->buffer));
    if (gpucore_dlpack_has_pointers(described->device)) {
        described->data = (void *)(uintptr_t)(native.address + tensor->offset);
    } else {
        described->data = native.handle;
        described->byte_offset = native.offset + tensor->offset;
    }
}

GPUCORE_API gpucore_status gpucore_tensor_to_dlpack(gpucore_tensor tensor, void **dl_managed_tensor) {
    GPUCORE_REQUIRE(dl_managed_tensor);
    *dl_managed_tensor = NULL;
    GPUCORE_TRY(gpucore_operation_end(__func__, gpucore_check_tensor_anywhere(&tensor, "tensor")));
    GPUCORE_TRY(gpucore_operation_end(__func__, gpucore_check_unquantised(&tensor, "tensor")));
    gpucore_export *made = GPUCORE_NEW(gpucore_export, 1);
    if (!made) return GPUCORE_FAIL_HOST_MEMORY();

    gpucore_DLTensor *described = &made->managed.dl_tensor;
    gpucore_dlpack_locate(&tensor, described);
    described->ndim = tensor.rank;
    described->dtype = gpucore_dlpack_type_of(tensor.type);
    described->shape = (int64_t *)memcpy(made->shape, tensor.shape, sizeof made->shape);
    described->strides = (int64_t *)memcpy(made->strides, tensor.strides, sizeof made->strides);
    made->managed.deleter = gpucore_export_delete;
    if (tensor.buffer) gpucore_loan_begin(&made->loan, tensor.buffer);
    *dl_managed_tensor = &made->managed;
    return GPUCORE_OK;
}
