/* Files and folders. A function that returns int gives 1 for success, and leaves the last error alone. */
#ifndef GPUCORE_BASE_FILE_H
#define GPUCORE_BASE_FILE_H

#include "src/base/text.h"

typedef struct gpucore_path {
    char text[1024];
} gpucore_path;

/* A path that doesn't fit becomes empty, which names no file. */
GPUCORE_INTERNAL int gpucore_path_format(gpucore_path *path, const char *format, ...) GPUCORE_PRINTF(2);
/* Drops the last component. */
GPUCORE_INTERNAL void gpucore_path_to_parent(gpucore_path *path);
/* While it names a symbolic link, makes it name the link's target, which needn't exist. After a failure, as for a loop,
 * errno has the cause. */
GPUCORE_INTERNAL int gpucore_path_follow_links(gpucore_path *path);

/* NULL if the variable is unset or empty. */
GPUCORE_INTERNAL const char *gpucore_environment(const char *name);

typedef struct gpucore_file_facts {
    uint64_t size;
    int64_t modified;  /* seconds since 1970 */
    uint64_t identity; /* the same for every path to one file */
    int is_folder;
    int is_special;      /* a device, a pipe or a socket */
    int has_other_names; /* hard links */
    int is_private;      /* this user owns it, and no other may write to it */
    int is_public;       /* any user may write to it */
} gpucore_file_facts;

GPUCORE_INTERNAL int gpucore_file_examine(const char *path, gpucore_file_facts *facts);
/* 0 if it can't be examined. */
GPUCORE_INTERNAL uint64_t gpucore_file_size(const char *path);
GPUCORE_INTERNAL int gpucore_file_read(const char *path, gpucore_text *contents); /* appends */
GPUCORE_INTERNAL int gpucore_file_write(const char *path, const void *data, size_t size);
/* Writes "<path>.<unique>.tmp" and renames it, so that readers see the old contents or the new.
 * A symbolic link stays, and its target is replaced. */
GPUCORE_INTERNAL int gpucore_file_publish(const char *path, const void *data, size_t size);
/* Likewise, for a file that can't be made again, and whose lock the caller holds. It keeps its mode, so a read-only one
 * is refused, and the new contents reach the disk before the old ones go. One with hard links is then
 * overwritten in place. After a failure, errno has the cause. */
GPUCORE_INTERNAL int gpucore_file_rewrite(const char *path, const void *data, size_t size);
GPUCORE_INTERNAL void gpucore_file_touch(const char *path);

/* Waits until no other thread or process holds this file, which it creates. A process's locks end with it.
 * Gives a negative number if it can't. */
GPUCORE_INTERNAL int gpucore_file_lock(const char *path);
GPUCORE_INTERNAL void gpucore_file_unlock(int lock);

/* Makes the missing parents too, each for this user alone. */
GPUCORE_INTERNAL int gpucore_folder_create(const char *path);
GPUCORE_INTERNAL int gpucore_folder_create_temporary(gpucore_path *path);
/* Whether it is known that this user can neither write in the folder nor make it. */
GPUCORE_INTERNAL int gpucore_folder_is_closed(const char *path);
/* Removes the folder and the files directly in it. */
GPUCORE_INTERNAL void gpucore_folder_remove(const char *path);

typedef void (*gpucore_folder_visitor)(void *context, const char *folder, const char *name);
GPUCORE_INTERNAL void gpucore_folder_visit(const char *path, gpucore_folder_visitor visit, void *context);

#endif
