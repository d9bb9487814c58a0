#include "common/map.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

static struct map_slot *find_slot(const struct map *map, uint64_t key)
{
    size_t at = map_home(map, key);
    while (map->slots[at].value && map->slots[at].key != key) {
        at = (at + 1) & (map->capacity - 1);
    }
    return &map->slots[at];
}

static void grow(struct map *map)
{
    struct map old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : 16;
    map->slots = xcalloc(map->capacity, sizeof *map->slots);
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.slots[i].value) {
            *find_slot(map, old.slots[i].key) = old.slots[i];
        }
    }
    free(old.slots);
}

void map_put(struct map *map, uint64_t key, void *value)
{
    if (map->count * 2 >= map->capacity) {
        grow(map);
    }
    struct map_slot *slot = find_slot(map, key);
    map->count += !slot->value;
    *slot = (struct map_slot){key, value};
}

void *map_remove(struct map *map, uint64_t key)
{
    void *value = map_get(map, key);
    if (!value) {
        return NULL;
    }
    /* Later entries of the same run move back, so that no search ends early at the hole. */
    size_t mask = map->capacity - 1;
    size_t hole = (size_t)(find_slot(map, key) - map->slots);
    for (size_t at = (hole + 1) & mask; map->slots[at].value; at = (at + 1) & mask) {
        if (((at - map_home(map, map->slots[at].key)) & mask) >= ((at - hole) & mask)) {
            map->slots[hole] = map->slots[at];
            hole = at;
        }
    }
    map->slots[hole].value = NULL;
    map->count--;
    return value;
}

void *map_next(const struct map *map, size_t *cursor)
{
    while (*cursor < map->capacity) {
        void *value = map->slots[(*cursor)++].value;
        if (value) {
            return value;
        }
    }
    return NULL;
}

static int compare_keys(const void *left, const void *right)
{
    const struct map_slot *a = left;
    const struct map_slot *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

struct map_slot *map_sorted(const struct map *map)
{
    struct map_slot *sorted = xcalloc(map->count, sizeof *sorted);
    size_t count = 0;
    for (size_t i = 0; i < map->capacity; i++) {
        if (map->slots[i].value) {
            sorted[count++] = map->slots[i];
        }
    }
    qsort(sorted, count, sizeof *sorted, compare_keys);
    return sorted;
}

void map_free(struct map *map, void (*free_value)(void *))
{
    size_t cursor = 0;
    for (void *value; free_value && (value = map_next(map, &cursor));) {
        free_value(value);
    }
    free(map->slots);
    *map = (struct map){0};
}

struct text_entry {
    struct text_entry *same_hash;
    void *value;
    size_t length;
    char key[];
};

static uint64_t hash_text(struct text text)
{
    const uint64_t multiplier = UINT64_C(0xff51afd7ed558ccd);
    uint64_t hash = text.length;
    size_t at = 0;
    for (uint64_t word; text.length - at >= sizeof word; at += sizeof word) {
        memcpy(&word, text.data + at, sizeof word);
        hash = (hash ^ word) * multiplier;
        hash ^= hash >> 32;
    }
    uint64_t rest = 0;
    for (; at < text.length; at++) {
        rest = rest << 8 | (uint8_t)text.data[at];
    }
    hash = (hash ^ rest) * multiplier;
    return hash ^ hash >> 32;
}

static struct text_entry *find_entry(struct text_entry *entry, struct text key)
{
    while (entry && !text_equals((struct text){entry->key, entry->length}, key)) {
        entry = entry->same_hash;
    }
    return entry;
}

void *text_map_get(const struct text_map *map, struct text key)
{
    struct text_entry *entry = find_entry(map_get(&map->by_hash, hash_text(key)), key);
    return entry ? entry->value : NULL;
}

void text_map_put(struct text_map *map, struct text key, void *value)
{
    uint64_t hash = hash_text(key);
    struct text_entry *first = map_get(&map->by_hash, hash);
    struct text_entry *entry = find_entry(first, key);
    if (!entry) {
        entry = xmalloc(sizeof *entry + key.length);
        entry->same_hash = first;
        entry->length = key.length;
        if (key.length) {
            memcpy(entry->key, key.data, key.length);
        }
        map_put(&map->by_hash, hash, entry);
    }
    entry->value = value;
}

struct text_pair *text_map_pairs(const struct text_map *map, size_t *count)
{
    ARRAY(struct text_pair) pairs = {0};
    size_t cursor = 0;
    for (const struct text_entry *entry; (entry = map_next(&map->by_hash, &cursor));) {
        for (; entry; entry = entry->same_hash) {
            *ARRAY_ADD(pairs) = (struct text_pair){{entry->key, entry->length}, entry->value};
        }
    }
    *count = pairs.count;
    return pairs.items;
}

struct text_pair *text_map_sorted(const struct text_map *map,
                                  int (*compare)(const void *, const void *), size_t *count)
{
    struct text_pair *pairs = text_map_pairs(map, count);
    if (*count > 0) {
        qsort(pairs, *count, sizeof *pairs, compare);
    }
    return pairs;
}

void text_map_free(struct text_map *map, void (*free_value)(void *))
{
    size_t cursor = 0;
    for (struct text_entry *entry; (entry = map_next(&map->by_hash, &cursor));) {
        while (entry) {
            struct text_entry *next = entry->same_hash;
            if (free_value) {
                free_value(entry->value);
            }
            free(entry);
            entry = next;
        }
    }
    map_free(&map->by_hash, NULL);
}
