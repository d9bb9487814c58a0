#include "indexer/readers/gprofng/sorter.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/io.h"
#include "common/temporary.h"

enum {
    RUN_RECORDS = 128 * 1024,
    HELD_TEXT_BYTES = 8 * 1024 * 1024,
    LENGTH_BITS = 20,
    MAX_TEXT_BYTES = (1 << LENGTH_BITS) - 1,
};

struct spill {
    int fd; /* -1 until it is needed */
    uint64_t bytes;
};

struct sorter {
    ARRAY(struct record) run; /* the last; those before it are full, and spilt */
    struct buffer text;       /* likewise */
    struct spill spilt_runs, spilt_text;
    bool has_failed;
    struct error failure;
};

struct cursor {
    const struct record *next, *end; /* in memory */
    struct record *space;
    uint64_t offset, end_offset; /* of what is still in the file */
};

struct sorted {
    const struct sorter *sorter;
    struct cursor *heap;
    size_t count;
    size_t records_per_read;
    struct record *space;
    bool has_begun;
};

struct sorter *sorter_new(void)
{
    struct sorter *sorter = xcalloc(1, sizeof *sorter);
    sorter->spilt_runs.fd = sorter->spilt_text.fd = -1;
    return sorter;
}

void sorter_free(struct sorter *sorter)
{
    if (sorter->spilt_runs.fd >= 0) {
        close(sorter->spilt_runs.fd);
    }
    if (sorter->spilt_text.fd >= 0) {
        close(sorter->spilt_text.fd);
    }
    free(sorter->run.items);
    buffer_free(&sorter->text);
    free(sorter);
}

static void spill(struct sorter *sorter, struct spill *file, const void *bytes, size_t length)
{
    if (!sorter->has_failed && file->fd < 0) {
        file->fd = temporary_scratch(&sorter->failure);
        sorter->has_failed = file->fd < 0;
    }
    if (!sorter->has_failed && !write_all_at(file->fd, bytes, length, file->bytes)) {
        sorter->has_failed = true;
        error_set_errno(&sorter->failure, "cannot sort its records under $TMPDIR");
    }
    file->bytes += length;
}

static bool read_back(const struct spill *file, void *bytes, size_t length, uint64_t offset,
                      struct error *error)
{
    return read_all_at(file->fd, bytes, length, offset) == (ssize_t)length ||
           error_set_errno(error, "cannot read sorted records back from $TMPDIR");
}

static int compare_records(const void *left, const void *right)
{
    const struct record *a = left;
    const struct record *b = right;
    if (a->ts != b->ts) {
        return a->ts < b->ts ? -1 : 1;
    }
    return (a->order > b->order) - (a->order < b->order);
}

static void sort_run(struct sorter *sorter)
{
    if (sorter->run.count > 1) {
        qsort(sorter->run.items, sorter->run.count, sizeof(struct record), compare_records);
    }
}

void sorter_add(struct sorter *sorter, const struct record *record)
{
    if (sorter->run.count == RUN_RECORDS) {
        sort_run(sorter);
        spill(sorter, &sorter->spilt_runs, sorter->run.items, RUN_RECORDS * sizeof *record);
        sorter->run.count = 0;
    }
    *ARRAY_ADD(sorter->run) = *record;
}

int64_t sorter_keep_text(struct sorter *sorter, struct text text)
{
    size_t length = text.length;
    while (length > MAX_TEXT_BYTES ||
           (length > 0 && length < text.length && (text.data[length] & 0xc0) == 0x80)) {
        length--;
    }
    if (sorter->text.length > HELD_TEXT_BYTES) {
        spill(sorter, &sorter->spilt_text, sorter->text.data, sorter->text.length);
        sorter->text.length = 0;
    }
    uint64_t offset = sorter->spilt_text.bytes + sorter->text.length;
    buffer_append(&sorter->text, text.data, length);
    return length ? (int64_t)(offset << LENGTH_BITS | length) : 0;
}

bool sorter_finish(struct sorter *sorter, struct error *error)
{
    sort_run(sorter);
    return !sorter->has_failed || error_set(error, "%s", sorter->failure.message);
}

uint64_t sorter_count(const struct sorter *sorter)
{
    return sorter->spilt_runs.bytes / sizeof(struct record) + sorter->run.count;
}

bool sorter_append_text(const struct sorter *sorter, int64_t kept, struct buffer *out,
                        struct error *error)
{
    size_t length = (size_t)(kept & MAX_TEXT_BYTES);
    uint64_t offset = (uint64_t)kept >> LENGTH_BITS;
    if (length == 0) {
        return true;
    }
    if (offset >= sorter->spilt_text.bytes) {
        buffer_append(out, sorter->text.data + (offset - sorter->spilt_text.bytes), length);
        return true;
    }
    char *room = buffer_reserve(out, length);
    out->length += length;
    return read_back(&sorter->spilt_text, room, length, offset, error);
}

struct sorted *sorted_open(const struct sorter *sorter)
{
    const uint64_t run_bytes = RUN_RECORDS * sizeof(struct record);
    size_t runs = (size_t)(sorter->spilt_runs.bytes / run_bytes);
    struct sorted *sorted = xcalloc(1, sizeof *sorted);
    sorted->sorter = sorter;
    sorted->records_per_read = RUN_RECORDS / (runs + 64) + 1;
    sorted->space = xcalloc(runs * sorted->records_per_read + 1, sizeof *sorted->space);
    sorted->heap = xcalloc(runs + 1, sizeof *sorted->heap);
    for (size_t i = 0; i < runs; i++) {
        sorted->heap[sorted->count++] = (struct cursor){
            .space = sorted->space + i * sorted->records_per_read,
            .offset = i * run_bytes,
            .end_offset = (i + 1) * run_bytes,
        };
    }
    if (sorter->run.count > 0) {
        sorted->heap[sorted->count++] = (struct cursor){
            .next = sorter->run.items, .end = sorter->run.items + sorter->run.count};
    }
    return sorted;
}

void sorted_close(struct sorted *sorted)
{
    free(sorted->heap);
    free(sorted->space);
    free(sorted);
}

static bool refill(const struct sorted *sorted, struct cursor *cursor, struct error *error)
{
    uint64_t left = (cursor->end_offset - cursor->offset) / sizeof(struct record);
    size_t count = left < sorted->records_per_read ? (size_t)left : sorted->records_per_read;
    if (cursor->next != cursor->end || count == 0) {
        return true;
    }
    uint64_t offset = cursor->offset;
    cursor->offset += count * sizeof(struct record);
    cursor->next = cursor->space;
    cursor->end = cursor->space + count;
    return read_back(&sorted->sorter->spilt_runs, cursor->space, count * sizeof(struct record),
                     offset, error);
}

static void sink(struct sorted *sorted, size_t at)
{
    struct cursor *heap = sorted->heap;
    for (size_t child; (child = 2 * at + 1) < sorted->count; at = child) {
        child += child + 1 < sorted->count &&
                 compare_records(heap[child + 1].next, heap[child].next) < 0;
        if (compare_records(heap[at].next, heap[child].next) <= 0) {
            return;
        }
        struct cursor later = heap[at];
        heap[at] = heap[child];
        heap[child] = later;
    }
}

static bool begin(struct sorted *sorted, struct error *error)
{
    sorted->has_begun = true;
    for (size_t i = sorted->count; i-- > 0;) {
        if (!refill(sorted, &sorted->heap[i], error)) {
            return false;
        }
        sink(sorted, i);
    }
    return true;
}

static bool step(struct sorted *sorted, struct error *error)
{
    struct cursor *first = sorted->heap;
    first->next++;
    if (!refill(sorted, first, error)) {
        return false;
    }
    if (first->next == first->end) {
        *first = sorted->heap[--sorted->count];
    }
    sink(sorted, 0);
    return true;
}

bool sorted_next(struct sorted *sorted, const struct record **record, struct error *error)
{
    bool ok = sorted->count == 0 || (sorted->has_begun ? step : begin)(sorted, error);
    *record = ok && sorted->count > 0 ? sorted->heap->next : NULL;
    return ok;
}
