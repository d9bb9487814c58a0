/* A database that anyone may have made, and the files that came with it. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/io.h"
#include "common/memory.h"
#include "common/sql.h"
#include "shell/session/database.h"
#include "tests/support/console.h"
#include "tests/support/every_command.h"
#include "tests/support/growth.h"
#include "tests/support/packing.h"
#include "tests/support/profiled.h"
#include "tests/support/scene.h"

#define COUNTING "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "
#define JOURNAL_MAGIC "\xd9\xd5\x05\xf9\x20\xa1\x63\xd7"
#define NOBODY 65534

/* second_part() can be appended to it. */
static const char *planted(const char *sql)
{
    static const struct db *db;
    db = db ? db : index_trace(first_part());
    return edited_copy(db->path, sql);
}

static void expect_success(struct outcome run, const char *line)
{
    if (run.status != 0) {
        fail_msg("%s: status %d: %s", line, run.status, run.err);
    }
}

/* A sanitizer also ends a program with 1. */
static void expect_answer_or_error(struct outcome run, const char *line)
{
    if (run.status > 1 || (run.status == 1 && !*run.err) || strstr(run.err, "out of memory") ||
        strstr(run.err, "Sanitizer") || strstr(run.err, "runtime error") ||
        strchr(run.err, '\033')) {
        fail_msg("%s: status %d: %s", line, run.status, run.err);
    }
}

static void triggers_and_foreign_keys_do_not_fire(void **state)
{
    (void)state;
    const char *path =
        planted("CREATE TABLE fired (thread_id REFERENCES threads (id) ON DELETE SET NULL);"
                "INSERT INTO fired SELECT id FROM threads WHERE tid = 10;"
                "CREATE TRIGGER a AFTER INSERT ON notes BEGIN DELETE FROM fired; END;"
                "CREATE TRIGGER b AFTER INSERT ON cpu_slice_rows BEGIN DELETE FROM fired; END");
    run_every_writer(path, second_part(), expect_success);
    expect_rows(open_database(path), "SELECT count(thread_id) FROM fired, notes", "1");
}

static void expect_no_module(struct outcome run, const char *line)
{
    if (run.status != 1 || !strstr(run.err, "no such module")) {
        fail_msg("%s: status %d: %s", line, run.status, run.err);
    }
}

/* SQL that puts a virtual table in the place of a table, whatever modules SQLite has here. */
static const char *as_virtual(const char *table, const char *module)
{
    return formatted("DROP TABLE %s; PRAGMA writable_schema = ON; INSERT INTO sqlite_schema VALUES"
                     " ('table', '%s', '%s', 0, 'CREATE VIRTUAL TABLE %s USING %s');",
                     table, table, table, table, module);
}

static void virtual_tables_run_no_module(void **state)
{
    (void)state;
    const char *path = planted(as_virtual("trace", "fts4 (dur)"));
    expect_no_module(tracelite("info", path), "info");
    run_every_writer(path, second_part(), expect_no_module);
    path = planted(as_virtual("cpu_summary", "cpu_usage"));
    expect_failure(tracelite("query", path, "SELECT * FROM cpu_usage(10)"), 1, "cannot be stored");
}

static void stored_sql_reaches_neither_code_nor_helpers(void **state)
{
    (void)state;
    const char *path = planted("CREATE VIEW a AS SELECT * FROM cpu_usage(10);"
                               "CREATE VIEW b AS SELECT fmt_stack(1, 0);"
                               "DROP TABLE notes; CREATE TABLE notes (ts, dur, text,"
                               " c AS (lower('x')) STORED); PRAGMA writable_schema = ON;"
                               "UPDATE sqlite_schema SET sql = replace(sql, 'STORED', 'STORED,"
                               " d DEFAULT (load_extension(''x''))') WHERE name = 'notes'");
    expect_failure(tracelite("query", path, "SELECT * FROM a"), 1, "unsafe use");
    expect_failure(tracelite("query", path, "SELECT * FROM b"), 1, "unsafe use");
    expect_failure(tracelite("note", path, "a remark"), 1, "load_extension");

    path = planted("CREATE TABLE g (a, b AS (lower(a))); INSERT INTO g VALUES ('x');"
                   "PRAGMA writable_schema = ON; UPDATE sqlite_schema"
                   " SET sql = replace(sql, 'lower', 'load_extension') WHERE name = 'g'");
    expect_failure(tracelite("query", path, "SELECT b FROM g"), 1, "malformed database schema");
}

static void ctrl_c_stops_a_view_that_never_ends(void **state)
{
    (void)state;
    const char *path = planted("DROP TABLE stack_rows; CREATE VIEW stack_rows AS " COUNTING
                               "SELECT -i AS id, 0 AS parent_id, 1 AS frame_id FROM n");
    setenv("XDG_STATE_HOME", scratch_path("state"), 1);
    struct console *console = console_start(80, "shell", path);
    static const char *const uses[] = {"fmt_stack(1, 0)", "* FROM call_tree('{\"1\":1}')"};
    for (size_t i = 0; i < COUNT_OF(uses); i++) {
        console_await(console, "tracelite> ");
        console_type(console, formatted("SELECT %s;\r", uses[i]));
        console_await(console, "Ctrl-C cancels");
        console_type(console, "\003");
        console_await(console, "cancelled");
    }
    console_await(console, "tracelite> ");
    console_type(console, ".quit\r");
    console_close(console);

    console = console_start(80, "query", path, "SELECT 'begun'; SELECT max(id) FROM stack_rows");
    console_await(console, "begun");
    console_type(console, "\003");
    assert_int_equal(console_close(console), 128 + SIGINT);
}

static void an_append_reads_no_view(void **state)
{
    (void)state;
    const char *path = planted("DROP TABLE event_types; CREATE VIEW event_types AS " COUNTING
                               "SELECT i AS table_name FROM n");
    expect_failure(tracelite_with((struct setting){.is_capped = true}, "index", second_part(),
                                  "--append", "-o", path),
                   1, "a view stands in for its table event_types");
}

static void names_stay_names(void **state)
{
    (void)state;
    const char *marker = scratch_path("written.db");
    const char *attack = formatted("\"; ATTACH ''%s'' AS w; CREATE TABLE w.t (a); --", marker);
    const char *path = planted(formatted(
        "CREATE TABLE \"../up\" (a); CREATE TABLE \"a\033[2J\" (\"b\033[2J\");"
        "INSERT INTO event_types VALUES (90, 'up', 1, '../up'), (91, '%s', 1, 'event_%s');"
        "INSERT INTO event_layouts VALUES (90, 91, 'x', '{}');"
        "UPDATE event_rows SET layout_id = 90 WHERE ts = 100;"
        "UPDATE relation_counts SET name = '%s' WHERE name = 'signals';"
        "UPDATE capabilities SET name = '%s' WHERE name = 'signals'",
        attack, attack, attack, attack));
    run_every_reader(path, expect_answer_or_error);
    run_every_writer(path, second_part(), expect_answer_or_error);
    assert_int_equal(access(marker, F_OK), -1);
    assert_int_equal(access(scratch_path("up.csv"), F_OK), -1);
    assert_int_equal(access(scratch_path("out/___up.csv"), F_OK), 0);
}

/* A hot journal with no pages, which ends with the name of a super-journal. */
static void write_journal(const char *path, const char *super_journal)
{
    uint8_t bytes[2048] = JOURNAL_MAGIC;
    uint32_t sum = 0;
    size_t length = strlen(super_journal);
    for (size_t i = 0; i < length; i++) {
        sum += (uint32_t)super_journal[i];
    }
    const uint32_t head[] = {0, 0, htobe32(1000), htobe32(512), htobe32(4096)};
    const uint32_t tail[] = {htobe32((uint32_t)length), htobe32(sum)};
    memcpy(bytes + 8, head, sizeof head);
    uint8_t *end = bytes + sizeof bytes;
    memmove(end - sizeof(uint64_t), bytes, sizeof(uint64_t));
    memcpy(end - 16, tail, sizeof tail);
    for (size_t i = 0; i < length; i++) {
        (end - 16 - length)[i] = (uint8_t)super_journal[i];
    }
    write_test_file(formatted("%s-journal", path), bytes, sizeof bytes);
}

static void expect_journal_refused(struct outcome run, const char *line)
{
    if (run.status != 1 || !strstr(run.err, "names another file")) {
        fail_msg("%s: status %d: %s", line, run.status, run.err);
    }
}

static void a_journal_deletes_no_other_file(void **state)
{
    (void)state;
    const char *path = planted("");
    const char *precious = scratch_path("precious");
    write_test_file(precious, "mine", 4);
    write_journal(path, precious);
    run_every_reader(path, expect_journal_refused);
    run_every_writer(path, second_part(), expect_journal_refused);
    expect_success(tracelite("index", second_part(), "--force", "-o", path), "--force");
    assert_string_equal(file_text(precious), "mine");
}

static void side_files_lead_nowhere_else(void **state)
{
    (void)state;
    static const char *const suffixes[] = {"-journal", "-wal", "-shm"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        const char *path = planted("PRAGMA journal_mode = WAL");
        const char *side = formatted("%s%s", path, suffixes[i]);
        assert_int_equal(symlink(scratch_path("elsewhere"), side), 0);
        expect_failure(tracelite("note", path, "a remark"), 1, "not a regular file");
        assert_true(unlink(side) == 0 && mkfifo(side, 0600) == 0);
        expect_failure(tracelite("info", path), 1, "not a regular file");
    }
    assert_int_equal(access(scratch_path("elsewhere"), F_OK), -1);
}

static void gzip_data_expands_only_so_far(void **state)
{
    (void)state;
    enum {
        AT_PAGE_COUNT = 28,
        MEBIBYTES = 400,
    };
    struct error error;
    struct buffer bytes = {0};
    const char *path = planted("");
    assert_true(read_file(path, SIZE_MAX, &bytes, &error));
    bytes.data[AT_PAGE_COUNT] = 0x7f;
    write_test_file(path, bytes.data, bytes.length);
    const char *packed = gzipped(path);
    assert_true(truncate(path, 0) == 0 && truncate(path, 1 << 20) == 0 &&
                rename(path, scratch_path("zeros")) == 0);
    bytes.length = 0;
    assert_true(read_file(gzipped(scratch_path("zeros")), SIZE_MAX, &bytes, &error));
    FILE *file = fopen(packed, "ae");
    for (int i = 0; file && i < MEBIBYTES; i++) {
        assert_int_equal(fwrite(bytes.data, bytes.length, 1, file), 1);
    }
    assert_true(file && fclose(file) == 0);
    buffer_free(&bytes);
    expect_failure(tracelite_with((struct setting){.is_capped = true}, "info", packed), 1,
                   "limit of 64 MiB plus 200 times its size");
}

static void the_header_chooses_no_setting(void **state)
{
    (void)state;
    expect_output(tracelite("query", planted("PRAGMA default_cache_size = 100000000"),
                            "SELECT * FROM pragma_cache_size, pragma_cell_size_check"),
                  "cache_size,cell_size_check\n-2000,1\n");
}

/* Root may write anywhere, so a child gives that up first. */
static bool opens_unprivileged(const char *folder, const char *name, const char *cause)
{
    pid_t child = fork();
    if (child == 0) {
        if (chdir(folder) != 0 || (geteuid() == 0 && setuid(NOBODY) != 0)) {
            _exit(2);
        }
        struct error error;
        int64_t switches = 0;
        sqlite3 *db = database_open(name, &error);
        bool is_read = db && sql_integer(db, &switches, &error, "SELECT count(*) FROM events");
        _exit(cause ? is_read || !strstr(error.message, cause) : switches != 3);
    }
    return await_program(child) == 0;
}

static void a_read_only_folder_needs_no_side_files(void **state)
{
    (void)state;
    const char *folder = scratch_path("read-only");
    assert_true(mkdir(folder, 0755) == 0 && chmod(scratch_path("."), 0711) == 0);
    const char *changed = planted("PRAGMA journal_mode = WAL");
    sqlite3 *writer = connect_and_run(changed, "DELETE FROM threads");
    const char *copies[] = {
        copy_of_file(planted(""), "read-only/plain.db"),
        copy_of_file(planted("PRAGMA journal_mode = WAL"), "read-only/wal.db"),
        copy_of_file(changed, "read-only/changed.db"),
        copy_of_file(formatted("%s-wal", changed), "read-only/changed.db-wal"),
    };
    sqlite3_close(writer);
    for (size_t i = 0; i < COUNT_OF(copies); i++) {
        assert_int_equal(chmod(copies[i], 0444), 0);
    }
    assert_int_equal(chmod(folder, 0555), 0);
    bool is_read =
        opens_unprivileged(folder, "plain.db", NULL) && opens_unprivileged(folder, "wal.db", NULL);
    bool is_explained = opens_unprivileged(folder, "changed.db", "copy the two");
    assert_int_equal(chmod(folder, 0700), 0);
    assert_true(is_read);
    assert_true(is_explained);
    assert_int_equal(entries_in(folder), COUNT_OF(copies));
}

/* Gives some cells odd values. Most rounds spare `trace`, so that commands get further. */
static const char *spoilt(const char *loose, uint64_t seed)
{
    static const char *const values[] = {
        "NULL",
        "NULL",
        "-1",
        "0.5",
        "'text'",
        "x'00ff'",
        "-1e999",
        "4294967297",
        "9223372036854775807",
        "-9223372036854775808",
    };
    struct error error;
    struct buffer sql = {0};
    bool spoils_trace = seed % 3 == 0;
    sqlite3_stmt *column =
        sql_prepare(open_database(loose)->sql, &error,
                    "SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c"
                    " WHERE t.type = 'table' AND (%d OR t.name <> 'trace')",
                    spoils_trace);
    uint64_t rarity = 1 + seed % 5;
    while (sqlite3_step(column) == SQLITE_ROW) {
        if (random_below(&seed, rarity) == 0) {
            buffer_printf(&sql, "UPDATE %s SET \"%s\" = %s WHERE rowid %% 3 = %d;",
                          sql_text(column, 0), sql_text(column, 1),
                          values[random_below(&seed, COUNT_OF(values))],
                          (int)random_below(&seed, 3));
        }
    }
    sqlite3_finalize(column);
    const char *path = edited_copy(loose, formatted("BEGIN; %s COMMIT", buffer_string(&sql)));
    buffer_free(&sql);
    return path;
}

/* $STRANGER_ROUNDS asks for a longer search. */
static void absurd_values_give_answers_or_errors(void **state)
{
    (void)state;
    const char *loose[] = {loosened_copy(scene()->path), loosened_copy(profiled_program())};
    run_every_reader(edited_copy(loose[1], "UPDATE strings SET text = NULL"),
                     expect_answer_or_error);
    const char *setting = getenv("STRANGER_ROUNDS");
    for (uint64_t seed = 0; seed < (setting ? strtoull(setting, NULL, 10) : 3); seed++) {
        run_every_reader(spoilt(loose[seed % 2], seed), expect_answer_or_error);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(triggers_and_foreign_keys_do_not_fire),
        cmocka_unit_test(virtual_tables_run_no_module),
        cmocka_unit_test(stored_sql_reaches_neither_code_nor_helpers),
        cmocka_unit_test(ctrl_c_stops_a_view_that_never_ends),
        cmocka_unit_test(an_append_reads_no_view),
        cmocka_unit_test(names_stay_names),
        cmocka_unit_test(a_journal_deletes_no_other_file),
        cmocka_unit_test(side_files_lead_nowhere_else),
        cmocka_unit_test(gzip_data_expands_only_so_far),
        cmocka_unit_test(the_header_chooses_no_setting),
        cmocka_unit_test(a_read_only_folder_needs_no_side_files),
        cmocka_unit_test(absurd_values_give_answers_or_errors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
