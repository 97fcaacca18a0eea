/* A device's profile: the constants of the cost model. docs/profiles.md describes them and their text. */
#ifndef GPUCORE_CONFIG_PROFILE_H
#define GPUCORE_CONFIG_PROFILE_H

#include "src/base/embedded.h"
#include "src/base/text.h"
#include "src/config/config.h"

/* Of one compute unit. 0 is unknown. */
typedef struct gpucore_unit_facts {
    double count; /* how many a device is taken to have, where its driver doesn't say */
    double registers, threads;
    double held_words;      /* the most of a config that leave a thread enough registers for the rest */
    double one_stage_bytes; /* with this much shared memory or less, only one stage pays; with more, only several do */
} gpucore_unit_facts;

/* These and the next are in cycles of one compute unit. */
typedef struct gpucore_device_costs {
    double memory_bytes;        /* that it gets in a cycle */
    double line_waste;          /* bytes that memory delivers in vain, for each line of a tile */
    double overlap;             /* the slowdown of two equally long things that go on at once */
    double accumulator;         /* to hand one to the epilogue */
    double unaligned_store;     /* times as long as an aligned one */
    double spill;               /* times as long, for loads that run out of registers */
    double cluster_launch;      /* more, to launch clusters */
    double split_k_bytes;       /* of partial sums that the second kernel adds in a cycle */
    double split_k_launch;      /* to launch that kernel */
    double slow_split_k_launch; /* likewise, on a driver that launches slowly */
} gpucore_device_costs;

typedef struct gpucore_engine_costs {
    double rate;      /* multiply-adds in a cycle, of 16-bit operands or into f32 accumulators */
    double fragments; /* the slowdown from reading fragments, times the extent of the tile that shares them */
    double load;      /* to bring in 16 bytes */
    double window;    /* more, if they are an implicit GEMM's input */
    double gather;    /* more for each element that is read alone */
    double transpose; /* more for each element that is transposed on its way */
    double latency;   /* from asking for a K step to having it */
    double tile;      /* to begin and end a tile */
    double store;     /* for each byte of results */
    double launch;    /* to begin and end the kernel */
} gpucore_engine_costs;

typedef struct gpucore_profile {
    gpucore_unit_facts unit;
    gpucore_device_costs device;
    gpucore_engine_costs engines[GPUCORE_ENGINE_COUNT][2]; /* plain, and in its variant */
} gpucore_profile;

/* ---- As rows of named constants, and as text (profile_text.c) ---- */

enum { GPUCORE_ROW_UNIT, GPUCORE_ROW_DEVICE, GPUCORE_ROW_ENGINES };
enum { GPUCORE_PROFILE_ROWS = GPUCORE_ROW_ENGINES + 2 * GPUCORE_ENGINE_COUNT };

/* NULL past the row's last. */
GPUCORE_INTERNAL double *gpucore_profile_constant(gpucore_profile *profile, int row, size_t position);
/* Sets the constants that the text gives. Its rows end with a line or with ';'. A failure may have set some. */
GPUCORE_INTERNAL gpucore_status gpucore_profile_read(gpucore_profile *profile, const char *text);
/* Appends the rows in which it differs from `base`, each followed by `end`. */
GPUCORE_INTERNAL void gpucore_profile_print(gpucore_profile profile, gpucore_profile base, const char *end,
                                            gpucore_text *text);

/* ---- The shipped ones (profile.c) ---- */

/* Each level's profile gives only what differs from those before it. */
typedef enum gpucore_profile_level {
    GPUCORE_PROFILE_DEFAULT,
    GPUCORE_PROFILE_VENDOR,
    GPUCORE_PROFILE_FAMILY,
    GPUCORE_PROFILE_ARCHITECTURE,
    GPUCORE_PROFILE_DEVICE
} gpucore_profile_level;

GPUCORE_INTERNAL const gpucore_embedded_file *gpucore_profile_files(void); /* profiles/ */
/* What these files say of the device, up to this level. */
GPUCORE_INTERNAL gpucore_profile gpucore_profile_from(const gpucore_embedded_file *files, gpucore_hardware hardware,
                                                      gpucore_profile_level last);
GPUCORE_INTERNAL gpucore_profile gpucore_shipped_profile(gpucore_hardware hardware);
/* The name is a family's, or one of NVIDIA's architectures. */
GPUCORE_INTERNAL int gpucore_hardware_is(gpucore_hardware hardware, const char *name);
GPUCORE_INTERNAL int64_t gpucore_compute_units(gpucore_hardware hardware, const gpucore_profile *profile);
/* Appends the text of a file in profiles/, for the device's architecture or, if that is unknown, for itself. */
GPUCORE_INTERNAL void gpucore_profile_print_file(gpucore_hardware hardware, const gpucore_profile *profile,
                                                 gpucore_text *text);

#endif
