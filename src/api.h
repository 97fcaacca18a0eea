/* The public interface. Its comments are the reference.
 *
 * Fill an options struct with designated initialisers (in C++, from `{}`): zero is always the default, and a NULL
 * options pointer means all defaults. Destroying NULL does nothing. A call that fails returns a status and leaves a
 * message in gpucore_last_error(). A device, its buffers and its kernels may be used from any number of threads;
 * a queue, an event, a graph or a device set, by one at a time. A handle that is used with another device than its own
 * is refused, unless the call says that it takes one. So is one that was destroyed, for as long as its device is open;
 * calls with no status treat it as NULL, so destroying it again does nothing.
 */
#ifndef GPUCORE_API_H
#define GPUCORE_API_H

#include <stddef.h>
#include <stdint.h>

#include "src/build.h"

#define GPUCORE_VERSION_MAJOR 1
#define GPUCORE_VERSION_MINOR 0
#define GPUCORE_VERSION_PATCH 0
#define GPUCORE_VERSION_STRING "1.0.0"

#ifdef __cplusplus
extern "C" {
#endif

/* Each part uses only those before it. */
/* clang-format off */
#include "src/api/runtime.h"
#include "src/api/kernels.h"
#include "src/api/tensors.h"
#include "src/api/operations.h"
#include "src/api/map.h"
#include "src/api/attention.h"
#include "src/api/indexing.h"
#include "src/api/random.h"
#include "src/api/training.h"
#include "src/api/device_sets.h"
#include "src/api/interop.h"
#include "src/api/tuning.h"
/* clang-format on */

#ifdef __cplusplus
}
#endif

#endif
