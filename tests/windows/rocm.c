/* As much of AMD's runtime, or of hiprtc, as opening a device takes. The test adds the other functions. */
#include <stdio.h>

#ifndef MAJOR
enum { MAJOR, MINOR }; /* for the linter */
#endif

int hipRuntimeGetVersion(int *version) {
    *version = MAJOR * 10000000 + MINOR * 100000;
    return 0;
}

int hipGetDeviceCount(int *count) {
    *count = 1;
    return 0;
}

int hipDeviceGetName(char *name, int size) { return snprintf(name, (size_t)size, "runtime %d.%d", MAJOR, MINOR) < 0; }

int hiprtcVersion(int *major_version, int *minor_version) {
    *major_version = MAJOR;
    *minor_version = MINOR;
    return 0;
}
