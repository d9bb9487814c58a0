/*
 * A SQLite b-tree built bottom-up from rows in key order, several times faster than INSERT.
 *
 * One thread adds rows, and full leaves collect in a page_run. Another gives the run to the
 * page_file, which numbers and writes its pages and builds the levels above them. So the file's
 * bytes depend on the order of the runs, and not on how the threads were scheduled.
 */
#pragma once

#include "common/memory.h"
#include "indexer/store/bulk/record.h"

enum tree_kind {
    TREE_ROWID, /* an ordinary table */
    TREE_KEYED, /* an index, or a table without a rowid */
};

enum {
    /* Bytes that may be written at tree_next_cell(). */
    TREE_CELL_ROOM = 1024,
    /* The most integers whose record has a one-byte size. */
    MAX_KEYED_COLUMNS = 14,
};

/* The end of a long row, which goes to overflow pages when its leaf is full. */
struct overflow {
    size_t link;   /* where in `cells` the first page's number belongs */
    size_t length; /* of its part of `overflow_bytes` */
};

/* An interior page that is being filled from its end. */
struct level {
    uint8_t *page;
    size_t count;
    size_t content; /* the offset of the newest cell */
};

struct tree {
    enum tree_kind kind;
    size_t page_size;
    uint64_t rows; /* but for the `count` in the open leaf */

    /* The open leaf. Its cells are packed forwards, and moved to a page's end when it is full. */
    uint8_t *cells;
    uint16_t *offsets;
    size_t count;
    size_t used;
    size_t room; /* left for cells and their offsets */
    int64_t last_rowid;
    ARRAY(struct overflow) overflows;
    struct buffer overflow_bytes;

    /* The page_file's part. */
    ARRAY(struct level) levels;
    uint32_t root; /* once its last leaf is written */
};

struct run_page {
    struct tree *tree; /* NULL for an overflow page */
    size_t key_length; /* of its part of `keys`; 0 for the tree's last leaf */
};

/* A place in a run's bytes that needs the number of one of its pages. */
struct page_link {
    size_t offset;
    size_t page;
};

/* Finished pages of any trees, not yet numbered. Starts as all zeros. */
struct page_run {
    struct buffer bytes;
    ARRAY(struct run_page) pages;
    struct buffer keys; /* what divides each leaf from the next */
    ARRAY(struct page_link) links;
};

void page_run_free(struct page_run *run);

/* Freed by tree_free(), once the page_file has had all its pages. */
struct tree *tree_new(enum tree_kind kind, size_t page_size);
void tree_free(struct tree *tree);

/* A row of a TREE_ROWID, of any length. */
void tree_add_record(struct tree *tree, struct page_run *run, int64_t rowid, struct text record);

/* Keeps bytes free in the open leaf, so that a row inserted there later need not split it. */
void tree_leave_room(struct tree *tree, size_t bytes);

/* Follows the last row. */
void tree_close(struct tree *tree, struct page_run *run);

/* A short cell can be encoded in place here, and then added by tree_commit_cell(). */
static inline uint8_t *tree_next_cell(const struct tree *tree)
{
    return tree->cells + tree->used;
}

void tree_turn_page(struct tree *tree, struct page_run *run, size_t next_cell_size);

static ALWAYS_INLINE void tree_commit_cell(struct tree *tree, struct page_run *run, size_t size,
                                           int64_t rowid)
{
    if (size + sizeof(uint16_t) > tree->room) {
        tree_turn_page(tree, run, size);
    }
    tree->offsets[tree->count++] = (uint16_t)tree->used;
    tree->used += size;
    tree->room -= size + sizeof(uint16_t);
    tree->last_rowid = rowid;
}

/*
 * A row of a TREE_KEYED: from 2 to MAX_KEYED_COLUMNS integers, each of which may be NULL_INTEGER.
 * It never overflows, so it must take under a fifth of a page. Fastest with a constant `count`.
 */
static ALWAYS_INLINE void tree_add_integers(struct tree *tree, struct page_run *run,
                                            const int64_t *columns, size_t count)
{
    uint8_t *cell = tree_next_cell(tree);
    uint8_t *end = cell + 2 + count;
    cell[1] = (uint8_t)(1 + count);
#pragma GCC unroll 14
    for (size_t i = 0; i < count; i++) {
        end = put_integer_or_null(cell + 2 + i, end, columns[i]);
    }
    cell[0] = (uint8_t)(end - cell - 1);
    tree_commit_cell(tree, run, (size_t)(end - cell), 0);
}
