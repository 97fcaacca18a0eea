#include "src/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "src/base/clock.h"
#include "src/base/hash.h"
#include "src/base/win32.h"

#ifdef _WIN32

#include <direct.h>
#include <io.h>
#include <process.h>
#include <share.h>
#include <sys/utime.h>

static int gpucore_is_separator(char character) { return character == '/' || character == '\\'; }
static int gpucore_folder_create_one(const char *path) { return _mkdir(path) == 0; }
static void gpucore_folder_remove_empty(const char *path) { _rmdir(path); }
static uint64_t gpucore_process_number(void) { return (uint64_t)_getpid(); }

/* Windows neither replaces nor removes a file that is open, as it may be for a moment in a reader, a virus scanner or
 * a child process. After a failure, this says whether to try again. */
static int gpucore_file_wait_if_busy(int *tries) {
    const unsigned long access_denied = 5, sharing_violation = 32, error = GetLastError();
    if ((error != access_denied && error != sharing_violation) || ++*tries > 1000) return 0;
    Sleep(1);
    return 1;
}

static int gpucore_file_replace(const char *from, const char *to) {
    const unsigned long replace_existing = 1;
    for (int tries = 0; !MoveFileExA(from, to, replace_existing);)
        if (!gpucore_file_wait_if_busy(&tries)) return 0;
    return 1;
}

static void gpucore_file_remove(const char *path) {
    int tries = 0;
    while (!DeleteFileA(path) && gpucore_file_wait_if_busy(&tries)) continue;
}

static const char *gpucore_temporary_root(void) {
    const char *root = gpucore_environment("TEMP");
    return root ? root : ".";
}

GPUCORE_INTERNAL int gpucore_file_examine(const char *path, gpucore_file_facts *facts) {
    struct _stat64 status;
    if (_stat64(path, &status) != 0) return 0;
    facts->size = (uint64_t)status.st_size;
    facts->modified = status.st_mtime;
    facts->is_folder = (status.st_mode & _S_IFDIR) != 0;
    facts->is_special = !facts->is_folder && !(status.st_mode & _S_IFREG);
    facts->has_other_names = status.st_nlink > 1;
    facts->is_private = 1; /* it inherits the access list of the user's profile */
    facts->is_public = 0;
    gpucore_path full;
    const char *name = _fullpath(full.text, path, sizeof full.text) ? _strlwr(full.text) : path;
    facts->identity = gpucore_hash(0, name, strlen(name));
    return 1;
}

/* Only an open file tells its final name, so a link that leads nowhere gets an empty target. */
GPUCORE_INTERNAL int gpucore_path_follow_links(gpucore_path *path) {
    const unsigned long missing = 0xffffffff, reparse_point = 0x400, attributes = GetFileAttributesA(path->text);
    if (attributes == missing || !(attributes & reparse_point)) return 1;
    int file = _open(path->text, _O_CREAT | _O_RDONLY | _O_NOINHERIT, _S_IREAD | _S_IWRITE);
    if (file < 0) return 0;
    unsigned long length = GetFinalPathNameByHandleA((void *)_get_osfhandle(file), path->text, sizeof path->text, 0);
    _close(file);
    errno = ENAMETOOLONG;
    return length && length < sizeof path->text;
}

static int gpucore_file_may_be_replaced(const char *path) {
    const int may_write = 2;
    return _access(path, may_write) == 0 || errno == ENOENT;
}

/* Its access list comes from its folder. */
static int gpucore_file_settle(const char *draft, const char *original) {
    (void)original;
    int file = _open(draft, _O_RDWR | _O_NOINHERIT), is_settled = file >= 0 && _commit(file) == 0;
    if (file >= 0) _close(file);
    return is_settled;
}

/* Only trying would tell. */
GPUCORE_INTERNAL int gpucore_folder_is_closed(const char *path) {
    (void)path;
    return 0;
}

GPUCORE_INTERNAL void gpucore_file_touch(const char *path) { _utime(path, NULL); }

GPUCORE_INTERNAL int gpucore_file_lock(const char *path) {
    for (int tries = 0; tries < 10000; tries++) {
        int lock = _sopen(path, _O_CREAT | _O_RDWR | _O_NOINHERIT, _SH_DENYRW, _S_IREAD | _S_IWRITE);
        if (lock >= 0 || errno != EACCES) return lock;
        Sleep(1);
    }
    return -1;
}

GPUCORE_INTERNAL void gpucore_file_unlock(int lock) { _close(lock); }

GPUCORE_INTERNAL void gpucore_folder_visit(const char *path, gpucore_folder_visitor visit, void *context) {
    gpucore_path pattern;
    struct _finddata_t entry;
    intptr_t search = gpucore_path_format(&pattern, "%s/*", path) ? _findfirst(pattern.text, &entry) : -1;
    if (search == -1) return;
    for (int more = 1; more; more = _findnext(search, &entry) == 0)
        if (entry.name[0] != '.') visit(context, path, entry.name);
    _findclose(search);
}

#else

#include <dirent.h>
#include <sys/file.h>
#include <unistd.h>
#include <utime.h>

#if defined(__APPLE__) && !defined(LOCK_EX) /* the user's _POSIX_C_SOURCE hides these */
enum { LOCK_EX = 2, LOCK_UN = 8 };
#ifdef __cplusplus
extern "C" int flock(int, int);
#else
int flock(int, int);
#endif
#endif

static int gpucore_is_separator(char character) { return character == '/'; }
static int gpucore_folder_create_one(const char *path) { return mkdir(path, S_IRWXU) == 0; }
static void gpucore_folder_remove_empty(const char *path) { rmdir(path); }
static uint64_t gpucore_process_number(void) { return (uint64_t)getpid(); }
static int gpucore_file_replace(const char *from, const char *to) { return rename(from, to) == 0; }
static void gpucore_file_remove(const char *path) { remove(path); }

static const char *gpucore_temporary_root(void) {
    const char *root = gpucore_environment("TMPDIR");
    return root ? root : "/tmp";
}

GPUCORE_INTERNAL int gpucore_file_examine(const char *path, gpucore_file_facts *facts) {
    struct stat status;
    if (stat(path, &status) != 0) return 0;
    facts->size = (uint64_t)status.st_size;
    facts->modified = status.st_mtime;
    facts->is_folder = S_ISDIR(status.st_mode);
    facts->is_special = !facts->is_folder && !S_ISREG(status.st_mode);
    facts->has_other_names = status.st_nlink > 1;
    facts->is_private = status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH));
    facts->is_public = (status.st_mode & S_IWOTH) != 0;
    const uint64_t place[] = {(uint64_t)status.st_dev, (uint64_t)status.st_ino};
    facts->identity = gpucore_hash(0, place, sizeof place);
    return 1;
}

GPUCORE_INTERNAL int gpucore_path_follow_links(gpucore_path *path) {
#ifndef __cplusplus /* strict C99 hides it */
    extern ssize_t readlink(const char *, char *, size_t);
#endif
    const int most_links = 40; /* as in Linux */
    for (int links = 0; links <= most_links; links++) {
        const gpucore_path named = *path;
        gpucore_path target;
        ssize_t length = readlink(named.text, target.text, sizeof target.text);
        if (length <= 0) return 1;
        const char *last_separator = strrchr(named.text, '/');
        int folder_length = last_separator && target.text[0] != '/' ? (int)(last_separator + 1 - named.text) : 0;
        errno = ENAMETOOLONG;
        if (!gpucore_path_format(path, "%.*s%.*s", folder_length, named.text, (int)length, target.text)) return 0;
    }
    errno = ELOOP;
    return 0;
}

static int gpucore_file_may_be_replaced(const char *path) { return access(path, W_OK) == 0 || errno == ENOENT; }

/* Some file systems have no modes, and some can't be synchronised. */
static int gpucore_file_settle(const char *draft, const char *original) {
    struct stat status;
    int file = open(draft, O_WRONLY), is_settled = file >= 0 && (fsync(file) == 0 || errno == EINVAL);
    if (file >= 0) close(file);
    if (is_settled && stat(original, &status) == 0) chmod(draft, status.st_mode & 0777);
    return is_settled;
}

GPUCORE_INTERNAL int gpucore_folder_is_closed(const char *path) {
    gpucore_path nearest;
    gpucore_path_format(&nearest, "%s", path);
    for (; nearest.text[0]; gpucore_path_to_parent(&nearest)) {
        if (access(nearest.text, W_OK | X_OK) == 0) return 0;
        if (errno != ENOENT) return 1;
    }
    return access(path[0] == '/' ? "/" : ".", W_OK | X_OK) != 0;
}

GPUCORE_INTERNAL void gpucore_file_touch(const char *path) { utime(path, NULL); }

GPUCORE_INTERNAL int gpucore_file_lock(const char *path) {
    int lock = open(path, O_CREAT | O_RDONLY, 0666);
    while (lock >= 0 && flock(lock, LOCK_EX) != 0) {
        if (errno == EINTR) continue;
        close(lock);
        return -1;
    }
    return lock;
}

/* Closing alone would leave it with a child that was forked meanwhile. */
GPUCORE_INTERNAL void gpucore_file_unlock(int lock) {
    flock(lock, LOCK_UN);
    close(lock);
}

GPUCORE_INTERNAL void gpucore_folder_visit(const char *path, gpucore_folder_visitor visit, void *context) {
    DIR *folder = opendir(path);
    if (!folder) return;
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder))
        if (entry->d_name[0] != '.') visit(context, path, entry->d_name);
    closedir(folder);
}

#endif

GPUCORE_INTERNAL int gpucore_path_format(gpucore_path *path, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path->text, sizeof path->text, format, arguments);
    va_end(arguments);
    if (length >= 0 && (size_t)length < sizeof path->text) return 1;
    path->text[0] = '\0';
    return 0;
}

GPUCORE_INTERNAL void gpucore_path_to_parent(gpucore_path *path) {
    size_t length = strlen(path->text);
    while (length && !gpucore_is_separator(path->text[length - 1])) length--;
    path->text[length ? length - 1 : 0] = '\0';
}

GPUCORE_INTERNAL const char *gpucore_environment(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

GPUCORE_INTERNAL uint64_t gpucore_file_size(const char *path) {
    gpucore_file_facts facts;
    return gpucore_file_examine(path, &facts) ? facts.size : 0;
}

GPUCORE_INTERNAL int gpucore_file_read(const char *path, gpucore_text *contents) {
    FILE *file = fopen(path, "rb");
    if (!file) return 0;
    char chunk[8192];
    while (!feof(file) && !ferror(file) && !contents->failed)
        gpucore_text_append_bytes(contents, chunk, fread(chunk, 1, sizeof chunk, file));
    int complete = !ferror(file) && !contents->failed;
    fclose(file);
    return complete;
}

GPUCORE_INTERNAL int gpucore_file_write(const char *path, const void *data, size_t size) {
    FILE *file = fopen(path, "wb");
    if (!file) return 0;
    int complete = fwrite(data, 1, size, file) == size;
    return fclose(file) == 0 && complete;
}

/* Differs between processes, between threads (by their stacks) and between calls. */
static unsigned long long gpucore_unique_number(void) {
    uint64_t parts[3] = {gpucore_process_number(), gpucore_microseconds(), 0};
    parts[2] = (uintptr_t)parts;
    return gpucore_hash(0, parts, sizeof parts);
}

static int gpucore_path_of_target(gpucore_path *target, const char *path) {
    errno = ENAMETOOLONG;
    return gpucore_path_format(target, "%s", path) && gpucore_path_follow_links(target);
}

GPUCORE_INTERNAL int gpucore_file_publish(const char *path, const void *data, size_t size) {
    gpucore_path target, draft;
    if (!gpucore_path_of_target(&target, path) ||
        !gpucore_path_format(&draft, "%s.%016llx.tmp", target.text, gpucore_unique_number()))
        return 0;
    if (gpucore_file_write(draft.text, data, size) && gpucore_file_replace(draft.text, target.text)) return 1;
    remove(draft.text);
    return 0;
}

/* Renaming would leave a file's other names with the old contents. It is still the way out if writing fails. */
static int gpucore_file_take_draft(const char *path, const char *draft, const void *data, size_t size) {
    gpucore_file_facts facts;
    if (!gpucore_file_examine(path, &facts) || !facts.has_other_names || !gpucore_file_write(path, data, size) ||
        !gpucore_file_settle(path, path))
        return gpucore_file_replace(draft, path);
    remove(draft);
    return 1;
}

/* The draft's name is always the same, so each writer clears away what a killed one left. */
GPUCORE_INTERNAL int gpucore_file_rewrite(const char *path, const void *data, size_t size) {
    gpucore_path target, draft;
    if (!gpucore_path_of_target(&target, path) || !gpucore_path_format(&draft, "%s.draft", target.text) ||
        !gpucore_file_may_be_replaced(target.text))
        return 0;
    remove(draft.text);
    if (gpucore_file_write(draft.text, data, size) && gpucore_file_settle(draft.text, target.text) &&
        gpucore_file_take_draft(target.text, draft.text, data, size))
        return 1;
    int cause = errno;
    remove(draft.text);
    errno = cause;
    return 0;
}

GPUCORE_INTERNAL int gpucore_folder_create(const char *path) {
    gpucore_path prefix;
    for (int length = 1; path[0] && path[length - 1]; length++) {
        if (path[length] && !gpucore_is_separator(path[length])) continue;
        if (gpucore_path_format(&prefix, "%.*s", length, path)) gpucore_folder_create_one(prefix.text);
    }
    gpucore_file_facts facts;
    return gpucore_file_examine(path, &facts) && facts.is_folder;
}

GPUCORE_INTERNAL int gpucore_folder_create_temporary(gpucore_path *path) {
    return gpucore_path_format(path, "%s/gpucore-%016llx", gpucore_temporary_root(), gpucore_unique_number()) &&
           gpucore_folder_create_one(path->text);
}

static void gpucore_folder_remove_file(void *context, const char *folder, const char *name) {
    (void)context;
    gpucore_path path;
    if (gpucore_path_format(&path, "%s/%s", folder, name)) gpucore_file_remove(path.text);
}

GPUCORE_INTERNAL void gpucore_folder_remove(const char *path) {
    gpucore_folder_visit(path, gpucore_folder_remove_file, NULL);
    gpucore_folder_remove_empty(path);
}
