/* Hashing, and a table built on it. */
#ifndef GPUCORE_BASE_HASH_H
#define GPUCORE_BASE_HASH_H

#include "src/api.h"

/* Quick and well mixed, but no defence against an adversary. Pass one result as the next seed to hash pieces. */
GPUCORE_INTERNAL uint64_t gpucore_hash(uint64_t seed, const void *bytes, size_t size);

/* From keys of any bytes, which it copies, to pointers. All zero is empty. */
typedef struct gpucore_table {
    struct gpucore_table_entry **buckets;
    size_t bucket_count, entry_count;
} gpucore_table;

GPUCORE_INTERNAL void *gpucore_table_find(const gpucore_table *table, const void *key, size_t key_size);
/* Adds or replaces. Gives 0 when memory runs out. */
GPUCORE_INTERNAL int gpucore_table_put(gpucore_table *table, const void *key, size_t key_size, void *value);
GPUCORE_INTERNAL void gpucore_table_free(gpucore_table *table);

#endif
