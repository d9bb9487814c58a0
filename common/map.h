/*
 * Hash maps to pointers: `struct map` from integers, `struct text_map` from text. Both start as
 * all zeros. Values are never NULL and stay their owner's.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/text.h"

struct map_slot {
    uint64_t key;
    void *value; /* NULL in a free slot */
};

struct map {
    struct map_slot *slots;
    size_t capacity; /* zero or a power of two */
    size_t count;
};

/* Its low bits depend on all of the key's. */
static inline size_t map_hash(uint64_t key)
{
    return (size_t)(((key ^ key >> 32) * UINT64_C(0x9e3779b97f4a7c15)) >> 32);
}

static inline size_t map_home(const struct map *map, uint64_t key)
{
    return map_hash(key) & (map->capacity - 1);
}

static inline void *map_get(const struct map *map, uint64_t key)
{
    if (map->count == 0) {
        return NULL;
    }
    size_t at = map_home(map, key);
    while (map->slots[at].value && map->slots[at].key != key) {
        at = (at + 1) & (map->capacity - 1);
    }
    return map->slots[at].value;
}

void map_put(struct map *map, uint64_t key, void *value);

/* Returns the value that was there, if any. */
void *map_remove(struct map *map, uint64_t key);

/* Gives each value in turn and then NULL. `*cursor` starts at 0; the map must not change. */
void *map_next(const struct map *map, size_t *cursor);

/* The `count` entries in the order of their keys. The caller frees it. */
struct map_slot *map_sorted(const struct map *map);

/* Passes each value to `free_value`, unless that is NULL, and leaves the map empty. */
void map_free(struct map *map, void (*free_value)(void *));

/* Keeps its own copy of each key. */
struct text_map {
    struct map by_hash;
};

void *text_map_get(const struct text_map *map, struct text key);
void text_map_put(struct text_map *map, struct text key, void *value);

struct text_pair {
    struct text key; /* the map's own copy */
    void *value;
};

/* Every entry, in the order of `compare`, which is as for qsort(). The caller frees it. */
struct text_pair *text_map_sorted(const struct text_map *map,
                                  int (*compare)(const void *, const void *), size_t *count);

/* The same, in no order. */
struct text_pair *text_map_pairs(const struct text_map *map, size_t *count);

void text_map_free(struct text_map *map, void (*free_value)(void *));
