/* Tensors to and from DLPack, whose structs are declared here under the prefix. tests/abi checks them. */
#include <string.h>

#include "src/ops/ops.h"

enum { GPUCORE_kDLInt = 0, GPUCORE_kDLUInt = 1, GPUCORE_kDLFloat = 2, GPUCORE_kDLBfloat = 4, GPUCORE_kDLComplex = 5 };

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

/* Since DLPack 0.8 and 1.0, which are newer than the header that tests/abi has. The test against PyTorch covers them.
 */
enum { GPUCORE_DLPACK_BOOL = 6, GPUCORE_DLPACK_MAJOR = 1, GPUCORE_DLPACK_READ_ONLY = 1 };

typedef struct gpucore_DLManagedTensorVersioned {
    uint32_t major, minor;
    void *manager_ctx;
    void (*deleter)(struct gpucore_DLManagedTensorVersioned *self);
    uint64_t flags;
    gpucore_DLTensor dl_tensor;
} gpucore_DLManagedTensorVersioned;

/* For a type that isn't quantised. */
static gpucore_DLDataType gpucore_dlpack_type_of(gpucore_type type) {
    gpucore_DLDataType described = {GPUCORE_kDLFloat, (uint8_t)(8 * gpucore_type_size(type)), 1};
    gpucore_number_kind kind = gpucore_type_facts_of(type)->kind;
    if (kind == GPUCORE_NUMBER_SIGNED) described.code = GPUCORE_kDLInt;
    if (kind == GPUCORE_NUMBER_UNSIGNED) described.code = GPUCORE_kDLUInt;
    if (kind == GPUCORE_NUMBER_BFLOAT) described.code = GPUCORE_kDLBfloat;
    if (kind == GPUCORE_NUMBER_COMPLEX) described.code = GPUCORE_kDLComplex;
    if (kind == GPUCORE_NUMBER_BOOL) described.code = GPUCORE_DLPACK_BOOL;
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
    gpucore_reach reach = gpucore_tensor_reach(view);
    if (theirs.device_type == GPUCORE_kDLCPU || theirs.device_type == GPUCORE_kDLCUDAHost ||
        theirs.device_type == GPUCORE_kDLROCMHost) {
        view->host = (void *)((uintptr_t)given->data - (uintptr_t)reach.before);
        view->offset = (size_t)(given->byte_offset + reach.before);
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
    uint64_t offset = given->byte_offset;
    if (gpucore_dlpack_has_pointers(ours)) {
        uint64_t first = (uintptr_t)given->data + offset;
        native.address = (first - reach.before) / GPUCORE_CHUNK_BYTES * GPUCORE_CHUNK_BYTES;
        native.handle = NULL;
        offset = first - native.address;
    }
    if (!gpucore_reach_fits(reach, offset, SIZE_MAX))
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "its byte_offset and strides lead outside any memory");
    view->offset = reach.after ? (size_t)offset : 0;
    return gpucore_buffer_adopt(device, &native, view->offset + (size_t)reach.after, &view->buffer);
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

GPUCORE_API gpucore_status gpucore_tensor_from_dlpack_versioned(gpucore_device *device, const void *dl_managed_tensor,
                                                                gpucore_tensor *tensor) {
    GPUCORE_REQUIRE(tensor);
    memset(tensor, 0, sizeof *tensor);
    GPUCORE_REQUIRE(dl_managed_tensor);
    const gpucore_DLManagedTensorVersioned *given = (const gpucore_DLManagedTensorVersioned *)dl_managed_tensor;
    if (given->major != GPUCORE_DLPACK_MAJOR)
        return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "%s: it is of DLPack %u.%u, and gpucore reads version %d",
                            __func__, (unsigned)given->major, (unsigned)given->minor, GPUCORE_DLPACK_MAJOR);
    GPUCORE_TRY(gpucore_tensor_from_dlpack(device, &given->dl_tensor, tensor));
    tensor->is_read_only = (given->flags & GPUCORE_DLPACK_READ_ONLY) != 0;
    return GPUCORE_OK;
}

/* ---- To DLPack ---- */

/* Either form's manager_ctx. */
typedef struct gpucore_export {
    gpucore_DLManagedTensor plain;
    gpucore_DLManagedTensorVersioned versioned;
    gpucore_loan loan;
    int64_t shape[GPUCORE_MAX_RANK], strides[GPUCORE_MAX_RANK];
} gpucore_export;

static void gpucore_export_end(void *made) {
    gpucore_loan_end(&((gpucore_export *)made)->loan);
    gpucore_free(made);
}

static void gpucore_export_delete(gpucore_DLManagedTensor *managed) {
    if (managed) gpucore_export_end(managed->manager_ctx);
}

static void gpucore_export_delete_versioned(gpucore_DLManagedTensorVersioned *managed) {
    if (managed) gpucore_export_end(managed->manager_ctx);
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

static gpucore_status gpucore_dlpack_export(const gpucore_tensor *tensor, int is_versioned, void **managed) {
    GPUCORE_TRY(gpucore_check_tensor_anywhere(tensor, "tensor"));
    GPUCORE_TRY(gpucore_check_unquantised(tensor, "tensor"));
    if (tensor->is_read_only && !is_versioned)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "tensor is read-only, which only the versioned form can say");
    gpucore_export *made = GPUCORE_NEW(gpucore_export, 1);
    if (!made) return GPUCORE_FAIL_HOST_MEMORY();

    gpucore_DLTensor *described = is_versioned ? &made->versioned.dl_tensor : &made->plain.dl_tensor;
    gpucore_dlpack_locate(tensor, described);
    described->ndim = tensor->rank;
    described->dtype = gpucore_dlpack_type_of(tensor->type);
    described->shape = (int64_t *)memcpy(made->shape, tensor->shape, sizeof made->shape);
    described->strides = (int64_t *)memcpy(made->strides, tensor->strides, sizeof made->strides);
    made->plain.manager_ctx = made->versioned.manager_ctx = made;
    made->plain.deleter = gpucore_export_delete;
    made->versioned.deleter = gpucore_export_delete_versioned;
    made->versioned.major = GPUCORE_DLPACK_MAJOR;
    made->versioned.flags = tensor->is_read_only ? (uint64_t)GPUCORE_DLPACK_READ_ONLY : 0;
    if (tensor->buffer) gpucore_loan_begin(&made->loan, tensor->buffer);
    *managed = is_versioned ? (void *)&made->versioned : (void *)&made->plain;
    return GPUCORE_OK;
}

GPUCORE_API gpucore_status gpucore_tensor_to_dlpack(gpucore_tensor tensor, void **dl_managed_tensor) {
    GPUCORE_REQUIRE(dl_managed_tensor);
    *dl_managed_tensor = NULL;
    return gpucore_operation_end(__func__, gpucore_dlpack_export(&tensor, 0, dl_managed_tensor));
}

GPUCORE_API gpucore_status gpucore_tensor_to_dlpack_versioned(gpucore_tensor tensor, void **dl_managed_tensor) {
    GPUCORE_REQUIRE(dl_managed_tensor);
    *dl_managed_tensor = NULL;
    return gpucore_operation_end(__func__, gpucore_dlpack_export(&tensor, 1, dl_managed_tensor));
}
