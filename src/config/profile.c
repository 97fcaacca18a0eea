/* Finding a device's profile among those in profiles/. */
#include "src/config/profile.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const gpucore_profile_headings[] = {"", "for vendor ", "for family ", "for architecture ",
                                                       "for device "};

typedef struct gpucore_profile_name {
    char text[256];
} gpucore_profile_name;

static const char *gpucore_amd_family_name(const gpucore_device_traits *traits) {
    int generation = gpucore_amd_matrix_generation(traits);
    if (generation > 0 && generation < 11) return "cdna";
    if (generation == 12 || traits->bf16.subgroup.m) return "rdna4";
    if (generation == 11 || traits->f16.subgroup.m) return "rdna3";
    return traits->wave_size == 64 ? "gcn" : traits->wave_size == 32 ? "rdna2" : NULL;
}

/* Vulkan and OpenCL name no architecture, but its waves and its matrix units tell the family. NULL if it is unknown. */
static const char *gpucore_family_name(gpucore_hardware hardware) {
    const gpucore_device_traits *traits = hardware.traits;
    if (hardware.info->kind == GPUCORE_DEVICE_CPU) return NULL;
    if (hardware.info->name && strncmp(hardware.info->name, "Apple ", 6) == 0)
        return "apple"; /* under Honeykrisp its vendor is Mesa */
    if (traits->xmx_lanes) return traits->xmx_lanes == 8 ? "xe-hpg" : "xe2";
    const char *vendor = hardware.info->vendor ? hardware.info->vendor : "";
    if (strncmp(vendor, "Intel", 5) == 0 && !traits->f16.subgroup.m) return "xe-lp";
    return strcmp(vendor, "AMD") == 0 ? gpucore_amd_family_name(traits) : NULL;
}

/* Empty if it is unknown. A CPU is not taken for one of its vendor's GPUs. */
static gpucore_profile_name gpucore_name_at_level(gpucore_hardware hardware, gpucore_profile_level level) {
    const gpucore_device_traits *traits = hardware.traits;
    const char *known = hardware.info->name;
    if (level == GPUCORE_PROFILE_FAMILY) known = gpucore_family_name(hardware);
    if (level == GPUCORE_PROFILE_ARCHITECTURE) known = traits->amd_target;
    if (level == GPUCORE_PROFILE_VENDOR) known = traits->ptx_level ? "NVIDIA" : hardware.info->vendor;
    if (level == GPUCORE_PROFILE_VENDOR && hardware.info->kind == GPUCORE_DEVICE_CPU) known = NULL;
    gpucore_profile_name name;
    if (level == GPUCORE_PROFILE_ARCHITECTURE && traits->ptx_level)
        snprintf(name.text, sizeof name.text, "sm_%d", traits->ptx_level);
    else
        snprintf(name.text, sizeof name.text, "%s", known ? known : "");
    return name;
}

GPUCORE_INTERNAL int gpucore_hardware_is(gpucore_hardware hardware, const char *name) {
    const char *family = gpucore_family_name(hardware);
    if (strncmp(name, "sm_", 3) == 0) return hardware.traits->ptx_level == strtol(name + 3, NULL, 10);
    return family && strcmp(family, name) == 0;
}

static int gpucore_is_profile_heading(const char *line) { return line && strncmp(line, "for ", 4) == 0; }

/* Drivers follow a vendor's name with "Corporation" and the like, so its start is enough. */
static int gpucore_profile_file_is_for(const gpucore_embedded_file *file, gpucore_profile_level level,
                                       const char *name) {
    const char *heading = gpucore_profile_headings[level];
    if (level == GPUCORE_PROFILE_DEFAULT) return !gpucore_is_profile_heading(file->lines[0]);
    for (const char *const *line = file->lines; gpucore_is_profile_heading(*line); line++) {
        if (strncmp(*line, heading, strlen(heading)) != 0) continue;
        const char *wanted = *line + strlen(heading);
        if (strncmp(name, wanted, strlen(wanted) + (level != GPUCORE_PROFILE_VENDOR)) == 0) return 1;
    }
    return 0;
}

GPUCORE_INTERNAL gpucore_profile gpucore_profile_from(const gpucore_embedded_file *files, gpucore_hardware hardware,
                                                      gpucore_profile_level last) {
    gpucore_profile profile;
    memset(&profile, 0, sizeof profile);
    for (int level = GPUCORE_PROFILE_DEFAULT; level <= (int)last; level++) {
        gpucore_profile_name name = gpucore_name_at_level(hardware, (gpucore_profile_level)level);
        for (const gpucore_embedded_file *file = files; file->path; file++) {
            if (!gpucore_profile_file_is_for(file, (gpucore_profile_level)level, name.text)) continue;
            /* The tests see that every line can be read. */
            for (const char *const *line = file->lines; *line; line++)
                if (!gpucore_is_profile_heading(*line)) (void)gpucore_profile_read(&profile, *line);
        }
    }
    return profile;
}

GPUCORE_INTERNAL gpucore_profile gpucore_shipped_profile(gpucore_hardware hardware) {
    return gpucore_profile_from(gpucore_profile_files(), hardware, GPUCORE_PROFILE_DEVICE);
}

GPUCORE_INTERNAL int64_t gpucore_compute_units(gpucore_hardware hardware, const gpucore_profile *profile) {
    return hardware.info->compute_units > 0 ? hardware.info->compute_units
                                            : gpucore_larger((int64_t)profile->unit.count, 1);
}

GPUCORE_INTERNAL void gpucore_profile_print_file(gpucore_hardware hardware, const gpucore_profile *profile,
                                                 gpucore_text *text) {
    int has_architecture = gpucore_name_at_level(hardware, GPUCORE_PROFILE_ARCHITECTURE).text[0] != '\0';
    gpucore_profile_level level = has_architecture ? GPUCORE_PROFILE_ARCHITECTURE : GPUCORE_PROFILE_DEVICE;
    gpucore_text_format(text, "%s%s\n# Fitted by `gpucore calibrate` on %s: %s (%s).\n",
                        gpucore_profile_headings[level], gpucore_name_at_level(hardware, level).text,
                        hardware.info->backend, hardware.info->name, hardware.info->driver);
    gpucore_profile_print(*profile, gpucore_profile_from(gpucore_profile_files(), hardware, GPUCORE_PROFILE_FAMILY),
                          "\n", text);
}
