/* A stand-in for NVML, with one card that draws 200 W and has a slow counter. */
#define _POSIX_C_SOURCE 200809L
#include <string.h>
#include <time.h>

enum { NOT_FOUND = 6, WATTS = 200, TICK_MILLISECONDS = 700 };

int nvmlInit_v2(void) { return 0; }
int nvmlShutdown(void) { return 0; }

int nvmlDeviceGetHandleByPciBusId_v2(const char *address, void **card) {
    static int the_card;
    *card = &the_card;
    return strcmp(address, "0000:3b:00.0") == 0 ? 0 : NOT_FOUND;
}

int nvmlDeviceGetTotalEnergyConsumption(void *card, unsigned long long *millijoules) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    unsigned long long milliseconds = (unsigned long long)now.tv_sec * 1000 + (unsigned long long)now.tv_nsec / 1000000;
    *millijoules = milliseconds / TICK_MILLISECONDS * TICK_MILLISECONDS * WATTS;
    return card ? 0 : NOT_FOUND;
}
