/*
 * The helpers, on checkpoints and rows that anyone may have written. An input chooses a database
 * and a window, and is then a list of edits to a copy in memory whose tables take any value.
 */
#include <stdlib.h>

#include "common/guard.h"
#include "common/memory.h"
#include "common/sql.h"
#include "queries/helpers.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/profiled.h"
#include "tests/support/scene.h"

enum {
    MAX_EDITS = 32,
    /* cpu_usage() rightly has as many rows as a trace of any length asks for. */
    MAX_ROWS = 300,
    STEPS_PER_TICK = 10 * 1000,
    MAX_TICKS = 20 * 1000,
};

/* The bytes of an input: these, and then edits. */
enum {
    SUBJECT,
    FROM,
    LENGTH,
    HEAD_BYTES
};

enum {
    KIND,
    TABLE,
    COLUMN,
    ROW,
    VALUE,
    EDIT_BYTES
};

enum edit_kind {
    SET_ODD_VALUE,
    SET_ODD_COLUMN,
    SET_SMALL_NUMBER,
    SET_FROM_OTHER_ROW,
    SHIFT,
    DELETE_ROW,
    REPEAT_ROW,
    EDIT_KINDS
};

static const char *const tables[] = {
    "checkpoints",       "checkpoint_threads",
    "checkpoint_cpus",   "checkpoint_interrupts",
    "checkpoint_spans",  "trace",
    "threads",           "processes",
    "thread_state_rows", "cpu_slice_rows",
    "wakeup_rows",       "syscall_rows",
    "interrupt_rows",    "span_rows",
    "stack_rows",        "frames",
    "sample_rows",       "allocation_rows",
    "lock_wait_rows",    "block_request_rows",
    "event_rows",        "cpu_summary",
    "syscall_summary",   "latency_summary",
    "latency_histogram", "relation_counts",
    "strings",           "status_names",
};

static const char *const odd_values[] = {
    "NULL",
    "0",
    "-1",
    "0.5",
    "-4.5",
    "'text'",
    "''",
    "x'00ff'",
    "1e300",
    "-1e999",
    "4294967297",
    "9223372036854775807",
    "9223372036854775806",
    "-9223372036854775807",
    "-9223372036854775808",
    "4611686018427387904",
};

/* What each helper is given for the arguments that it names. */
static const struct {
    const char *names, *values;
} arguments[] = {
    {"", ""},
    {"a, b", "?1, ?2"},
    {"t", "?1"},
    {"T", "'-1ns'"},
    {"ts", "?1"},
    {"width", "max(1, (?2 - ?1) / 4)"},
    {"thread_id, a, b", "each.id, ?1, ?2"},
    {"process_id", "each.id"},
    {"a, b, event", "?1, ?2, iif(each.id % 2, 'spans', 'cpu-clock')"},
    {"weights", "(SELECT json_group_object(ifnull(id, 0) || '', depth) FROM stack_rows)"},
    {"stack_id, frames", "(SELECT id FROM stack_rows WHERE rowid = each.id), each.id % 3"},
    {"ts, dur, a, b", "?1, ?2, '@0', '-1ns'"},
    {"x, p", "?1, 50"},
    {"x", "?1"},
    {"n", "?1"},
    {"ns", "?1"},
};

static struct subject {
    sqlite3 *db;
    int64_t dur;
    ARRAY(sqlite3_stmt *) questions;
} subjects[2];

static unsigned ticks;

static int tick(void *unused)
{
    (void)unused;
    fuzz_check(++ticks < MAX_TICKS);
    return 0;
}

static void add_question(struct subject *subject, const struct helper_summary *helper)
{
    size_t i = 0;
    while (i < COUNT_OF(arguments) && strcmp(arguments[i].names, helper->arguments) != 0) {
        i++;
    }
    fuzz_check(i < COUNT_OF(arguments));
    const char *ids = strstr(arguments[i].values, "each.") ? "[1,2,3,4,5,6]" : "[1]";
    struct error error;
    sqlite3_stmt *question =
        sql_prepare(subject->db, &error,
                    helper->is_table ? "WITH each (id) AS (SELECT value FROM json_each(%Q))"
                                       " SELECT h.* FROM each CROSS JOIN %s(%s) h"
                                     : "WITH each (id) AS (SELECT value FROM json_each(%Q))"
                                       " SELECT %s(%s) FROM each",
                    ids, helper->name, arguments[i].values);
    fuzz_check(question);
    *ARRAY_ADD(subject->questions) = question;
}

static void load_subject(struct subject *subject, const char *path)
{
    struct error error;
    fuzz_check(sqlite3_open(":memory:", &subject->db) == SQLITE_OK);
    sqlite3_backup *backup =
        sqlite3_backup_init(subject->db, "main", open_database(loosened_copy(path))->sql, "main");
    fuzz_check(sqlite3_backup_step(backup, -1) == SQLITE_DONE);
    sqlite3_backup_finish(backup);
    fuzz_check(guard_connection(subject->db, &error) && helpers_register(subject->db, &error) &&
               sql_run(subject->db, &error, "PRAGMA temp_store = MEMORY") &&
               sql_integer(subject->db, &subject->dur, &error, "SELECT dur FROM trace"));
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        fuzz_check(sql_run(subject->db, &error, "CREATE TEMP TABLE sound_%s AS SELECT * FROM %s",
                           tables[i], tables[i]));
    }
    struct helper_summary helper;
    for (size_t i = 0; helper_summary_at(i, &helper); i++) {
        add_question(subject, &helper);
    }
    sqlite3_progress_handler(subject->db, STEPS_PER_TICK, tick, NULL);
}

static char *new_value(const uint8_t *edit, const char *table, const char *column)
{
    switch (edit[KIND] % EDIT_KINDS) {
    case SET_SMALL_NUMBER:
        return xasprintf("%d", (int8_t)edit[VALUE]);
    case SET_FROM_OTHER_ROW:
        return xasprintf("(SELECT %s FROM %s WHERE rowid = %d)", column, table, edit[VALUE] % 64);
    case SHIFT:
        return xasprintf("%s + %d / 2.0", column, (int8_t)edit[VALUE]);
    default:
        return xstrdup(odd_values[edit[VALUE] % COUNT_OF(odd_values)]);
    }
}

static void apply_edit(sqlite3 *db, const uint8_t *edit)
{
    struct error error;
    const char *table = tables[edit[TABLE] % COUNT_OF(tables)];
    enum edit_kind kind = edit[KIND] % EDIT_KINDS;
    char *row = xasprintf("rowid = 1 + %d %% (SELECT max(rowid) FROM %s)", edit[ROW], table);
    if (kind == DELETE_ROW) {
        fuzz_check(sql_run(db, &error, "DELETE FROM %s WHERE %s", table, row));
    } else if (kind == REPEAT_ROW) {
        fuzz_check(
            sql_run(db, &error, "INSERT INTO %s SELECT * FROM %s WHERE %s", table, table, row));
    } else {
        sqlite3_stmt *all = sql_prepare(db, &error, "SELECT * FROM %s", table);
        const char *column = sqlite3_column_name(all, edit[COLUMN] % sqlite3_column_count(all));
        char *value = new_value(edit, table, column);
        fuzz_check(sql_run(db, &error, "UPDATE %s SET %s = %s WHERE %s", table, column, value,
                           kind == SET_ODD_COLUMN ? "true" : row));
        free(value);
        sqlite3_finalize(all);
    }
    free(row);
}

static void undo_edit(sqlite3 *db, const uint8_t *edit)
{
    struct error error;
    const char *table = tables[edit[TABLE] % COUNT_OF(tables)];
    fuzz_check(sql_run(db, &error, "DELETE FROM %s; INSERT INTO %s SELECT * FROM sound_%s", table,
                       table, table));
}

/* Gives how many of the helpers answered. */
static size_t ask_all(const struct subject *subject, int64_t from, int64_t to)
{
    size_t answered = 0;
    for (size_t i = 0; i < subject->questions.count; i++) {
        sqlite3_stmt *question = subject->questions.items[i];
        bool is_path = strstr(sqlite3_sql(question), "critical_path") != NULL;
        sqlite3_bind_int64(question, 1, from);
        sqlite3_bind_int64(question, 2, to);
        size_t rows = 0;
        for (; rows < MAX_ROWS && sqlite3_step(question) == SQLITE_ROW; rows++) {
            /* Its second column is dur: whatever the file says, a path goes forward. */
            fuzz_check(!is_path || sqlite3_column_int64(question, 1) > 0);
        }
        int status = sqlite3_reset(question);
        fuzz_check(status == SQLITE_OK || status == SQLITE_ERROR);
        answered += status == SQLITE_OK || rows > 0;
    }
    return answered;
}

bool fuzz_try(struct text input)
{
    if (!subjects[0].db) {
        load_subject(&subjects[0], scene()->path);
        load_subject(&subjects[1], profiled_program());
    }
    if (input.length < HEAD_BYTES || input.length > HEAD_BYTES + MAX_EDITS * EDIT_BYTES) {
        return false;
    }
    const uint8_t *head = (const uint8_t *)input.data;
    const uint8_t *end = head + input.length;
    const struct subject *subject = &subjects[head[SUBJECT] % COUNT_OF(subjects)];
    ticks = 0;
    for (const uint8_t *edit = head + HEAD_BYTES; end - edit >= EDIT_BYTES; edit += EDIT_BYTES) {
        apply_edit(subject->db, edit);
    }
    int64_t from = subject->dur * head[FROM] / 200;
    int64_t to = head[LENGTH] == UINT8_MAX ? INT64_MAX : from + subject->dur * head[LENGTH] / 200;
    size_t answered = ask_all(subject, from, to);
    for (const uint8_t *edit = head + HEAD_BYTES; end - edit >= EDIT_BYTES; edit += EDIT_BYTES) {
        undo_edit(subject->db, edit);
    }
    return answered > subject->questions.count / 2;
}

void fuzz_make_seeds(void)
{
    for (uint8_t table = 0; table < (uint8_t)COUNT_OF(tables); table++) {
        for (uint8_t subject = 0; subject < (uint8_t)COUNT_OF(subjects); subject++) {
            const uint8_t seed[] = {subject,
                                    table % 2 ? 0 : 70,
                                    table % 3 ? UINT8_MAX : 90,
                                    table % 2 ? SHIFT : SET_FROM_OTHER_ROW,
                                    table,
                                    0,
                                    3,
                                    1};
            fuzz_add_seed((struct text){(const char *)seed, sizeof seed});
        }
    }
}
