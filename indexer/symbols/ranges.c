#include "indexer/symbols/ranges.h"

#include <stdlib.h>
#include <string.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

void ranges_add(struct ranges *ranges, struct range range)
{
    if (range.start < range.end) {
        *ARRAY_ADD(*ranges) = range;
    }
}

/* As in perf: the fewest leading underscores, and then the longest. */
static int compare_names(const char *a, const char *b)
{
    int order = COMPARE(strspn(a, "_"), strspn(b, "_"));
    order = order ? order : COMPARE(strcspn(b, "@"), strcspn(a, "@"));
    return order ? order : strcmp(a, b);
}

static int compare_ranges(const void *left, const void *right)
{
    const struct range *a = left;
    const struct range *b = right;
    int order = COMPARE(a->start, b->start);
    order = order ? order : COMPARE(b->end, a->end);
    order = order ? order : COMPARE(a->rank, b->rank);
    order = order ? order : compare_names(a->name ? a->name : "", b->name ? b->name : "");
    return order ? order : COMPARE(a->number, b->number);
}

/* Goes outwards from the last of `count` ranges. Gives 1 + an index, or 0. */
static size_t holder_among(const struct range *items, size_t count, uint64_t address)
{
    while (count > 0 && items[count - 1].end <= address) {
        count = items[count - 1].outer;
    }
    return count;
}

void ranges_sort(struct ranges *ranges)
{
    if (ranges->count == 0) {
        return;
    }
    struct range *items = ranges->items;
    qsort(items, ranges->count, sizeof *items, compare_ranges);
    size_t kept = 1;
    for (size_t i = 1; i < ranges->count; i++) {
        if (items[i].start != items[kept - 1].start) {
            items[i].outer = holder_among(items, kept, items[i].start);
            items[kept++] = items[i];
        }
    }
    ranges->count = kept;
}

const struct range *ranges_find(const struct ranges *ranges, uint64_t address)
{
    size_t low = 0;
    size_t high = ranges->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (ranges->items[middle].start <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    size_t holder = holder_among(ranges->items, low, address);
    return holder ? &ranges->items[holder - 1] : NULL;
}
