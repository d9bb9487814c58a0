#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "common/io.h"
#include "common/sql.h"
#include "common/temporary.h"
#include "common/text.h"
#include "shell/extract/redacted.h"
#include "tests/support/extracts.h"
#include "tests/support/profiled.h"
#include "tests/support/scene.h"

enum {
    /* Shorter text turns up by chance among the numbers. */
    SHORTEST_SOUGHT = 5,
};

/* Every secret text holds "zq". */
static const char story[] =
    "@host zqhost; @kernel 6.1.0-zqbuild; @channel zqchannel; @name 10 zqshell; @name 20 zqapp;"
    "@context procname:comm; 0 cpu0 dump 10 10 ctx.procname=zqcontext; 0 cpu0 sw 0>10;"
    "1 cpu0 lttng_statedump_block_device dev=8388608 diskname=zqdisk;"
    "2 cpu0 lttng_statedump_network_interface name=zqeth address_ipv4:u32=3232263515;"
    "5 cpu0 fork 10>20; 6 cpu0 sw 10>20; 7 cpu0 exec 20 /home/zquser/app;"
    "10 cpu0 enter openat dfd=-100 filename=/zqdata; 11 cpu0 leave openat 3;"
    "12 cpu0 enter read fd=3 buf=140737351234567 count=9000000; 13 cpu0 leave read 8000000;"
    "14 cpu0 enter mmap; 15 cpu0 leave mmap 140737351234567;"
    "16 cpu0 enter futex uaddr=94558123456789 op=0; 17 cpu0 leave futex 0;"
    "18 cpu0 enter connect fd=4 v4addr=[192,168,111,91] dport=48879; 19 cpu0 leave connect -111;"
    "20 cpu0 enter clone parent_tid=140737351234567; 21 cpu0 leave clone -11;"
    "22 cpu0 call zqcall 0; 30 cpu0 irq 9 zqdriver; 31 cpu0 irq_end 9;"
    "32 cpu0 block_rq_issue dev=8388608 sector=64 nr_sector=8 rwbs=1;"
    "33 cpu0 block_rq_complete dev=8388608 sector=64 nr_sector=8 rwbs=1;"
    "40 cpu0 printk_console msg:text='zq on fire'; 41 cpu0 module_load name=zqmodule;"
    "42 cpu0 sched_stat_runtime tid=20 runtime=77 zqfield=31415926535 mode=[122,113,33];"
    "50 cpu0 zqshop:zqsale zqcard=4111111111111111 count=27182818284 zqwho=zqapp;"
    "51 cpu0 zqshop:zqprice zqamount:f64=1234.5625 zqbytes=[122,113,33] zqwho=zqapp;"
    "60..70 cpu0 lose 3 events; 80 cpu0 sw 20>10; 90 cpu0 mark";

static const int64_t secret_numbers[] = {3232263515,  140737351234567,  94558123456789,
                                         31415926535, 4111111111111111, 27182818284};

/* What another program, or a later version, might have added. */
static const char additions[] =
    "CREATE TABLE zqtable (zqcolumn); INSERT INTO zqtable VALUES ('zqvalue');"
    "CREATE VIEW zqview AS SELECT 'zqtext'; CREATE INDEX zqindex ON threads (name);"
    "ALTER TABLE threads ADD COLUMN zqowner DEFAULT 'zqme';"
    "ALTER TABLE event_sched_switch ADD COLUMN zqextra DEFAULT 'zqmore';"
    "UPDATE threads SET vtid = 'zqmisplaced'; UPDATE processes SET vpid = CAST('zqblob' AS BLOB);"
    "UPDATE trace SET tracer = 'zqtracer 1.0', start_time = 'zqtime';"
    "UPDATE capabilities SET how_to_record = 'ssh zqserver';"
    "UPDATE data_issues SET detail = 'in /zqfolder'; INSERT INTO state_names VALUES (99, "
    "'zqstate');"
    "INSERT INTO notes VALUES (5, 0, 'zq was here');"
    "UPDATE event_syscall_entry_connect SET v4addr = '{\"saddr\":[192,168,111,91],"
    "\"zqkey\":[{\"comm\":\"zqapp\",\"zqip\":3232263515}],\"fd\":4}'";

static const char *planted(void)
{
    static const char *path;
    if (!path) {
        path = index_script(story, .output = scratch_path("zqfile.db"))->path;
        sqlite3 *db = NULL;
        struct error error;
        assert_int_equal(sqlite3_open(path, &db), SQLITE_OK);
        if (!sql_run(db, &error, "%s", additions)) {
            fail_msg("%s", error.message);
        }
        sqlite3_close(db);
    }
    return path;
}

/* Gunzipped, if it is gzipped. */
static struct buffer contents(const char *path)
{
    enum {
        STEP = 1 << 16,
        SQLITE_VERSION_AT = 96,
    };
    struct buffer bytes = {0};
    gzFile file = gzopen(path, "rb");
    assert_non_null(file);
    for (int length; (length = gzread(file, buffer_reserve(&bytes, STEP), STEP)) > 0;) {
        bytes.length += (size_t)length;
    }
    assert_int_equal(gzclose(file), Z_OK);
    /* The header gives 3.46.1 as a number that spells "zq". */
    if (text_starts_with((struct text){bytes.data, bytes.length}, "SQLite format 3")) {
        memset(bytes.data + SQLITE_VERSION_AT, 0, sizeof(uint32_t));
    }
    return bytes;
}

static bool holds(const struct buffer *bytes, const char *text)
{
    return bytes->data && memmem(bytes->data, bytes->length, text, strlen(text));
}

/* As SQLite stores it, or written out. */
static bool holds_number(const struct buffer *bytes, int64_t number)
{
    uint64_t big_endian = __builtin_bswap64((uint64_t)number);
    return memmem(bytes->data, bytes->length, (char *)&big_endian + 2, 6) ||
           holds(bytes, formatted("%lld", (long long)number)) ||
           holds(bytes, formatted("%llx", (long long)number));
}

static void expect_secrets(const char *path, bool are_there)
{
    static const char *const texts[] = {"zq", "192,168", "122,113", "1234.56"};
    struct buffer bytes = contents(path);
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        if (holds(&bytes, texts[i]) != are_there) {
            fail_msg("wrong about %s in %s", texts[i], path);
        }
    }
    for (size_t i = 0; i < COUNT_OF(secret_numbers); i++) {
        if (holds_number(&bytes, secret_numbers[i]) != are_there) {
            fail_msg("wrong about %lld in %s", (long long)secret_numbers[i], path);
        }
    }
    buffer_free(&bytes);
}

static void no_planted_secret_is_left(void **state)
{
    (void)state;
    expect_secrets(extracted(planted())->path, true);
    expect_secrets(extracted(planted(), "--redact")->path, false);
    expect_secrets(extracted(planted(), "--redact", "--pid=20", "--events=zqshop*")->path, false);
    const char *packed = scratch_path("zqpacked.db.gz");
    assert_int_equal(tracelite("extract", planted(), "--redact", "-o", packed).status, 0);
    expect_secrets(packed, false);
    /* No flag for a name or a comment, and no time. */
    struct buffer raw = {0};
    struct error error;
    assert_true(read_file(packed, 1 << 20, &raw, &error));
    assert_memory_equal(raw.data, "\x1f\x8b\x08\0\0\0\0\0", 8);
    buffer_free(&raw);
}

static void an_original_has_one_stand_in_everywhere(void **state)
{
    (void)state;
    struct db *db = extracted(planted(), "--redact");
    expect_rows(db, "SELECT name, process_name FROM threads WHERE tid = 10", "thread-2|thread-2");
    expect_rows(db, "SELECT path, args ->> 'filename' FROM syscalls WHERE name = 'openat'",
                "/path-2|/path-2");
    expect_rows(db, "SELECT name, ret FROM syscalls WHERE name IN ('read', 'connect')",
                "read|8000000; connect|-111");
    expect_rows(db,
                "SELECT s.ret > 9e9, s.ret = r.buf, s.ret = e.ret, r.count FROM syscalls s,"
                " event_syscall_entry_read r, event_syscall_exit_mmap e WHERE s.name = 'mmap'",
                "1|1|1|9000000");
    expect_rows(db,
                "SELECT address = format('0x%x', uaddr) FROM lock_waits, event_syscall_entry_futex",
                "1");
    expect_rows(db,
                "SELECT count(*) FROM events, json_tree(fields) WHERE atom = (SELECT next_comm"
                " FROM event_sched_switch WHERE next_tid = 20) AND ts IN (18, 50, 51)",
                "3");
    expect_rows(db, "SELECT args ->> '$.v4addr.fd' FROM syscalls WHERE name = 'connect'", "4");
    expect_rows(db,
                "SELECT name, table_name FROM events JOIN event_types USING (name) WHERE ts = 50",
                "other_3|event_other_3");
    expect_rows(db, "SELECT device, operation FROM block_requests", "disk-1|write");
    expect_rows(db, "SELECT ts, text FROM notes", "5|note-1");
    expect_contains(tracelite("info", db->path).out, "--redact");
}

static void stand_ins_owe_nothing_to_the_text(void **state)
{
    (void)state;
#define NAMED(name) "@host " name "; @name 7 " name "; 0 cpu0 sw 0>7; 9 cpu0 exec 7 /" name
    expect_same_relations(extracted(index_script(NAMED("one"))->path, "--redact"),
                          extracted(index_script(NAMED("another"))->path, "--redact"), "''");
}

static void add_texts_of(struct db *db, const char *table, const char *column)
{
    query_rows(db, formatted("INSERT OR IGNORE INTO originals SELECT \"%s\" FROM %s"
                             " WHERE typeof(\"%s\") = 'text'",
                             column, table, column));
}

static void gather_originals(struct db *db)
{
    static const char *const places[][2] = {
        {"threads", "name"}, {"thread_names", "name"}, {"processes", "exe"},
        {"strings", "text"}, {"device_names", "name"}, {"trace", "hostname"},
        {"trace", "kernel"}, {"trace", "source"},      {"data_issues", "detail"},
    };
    query_rows(db, "CREATE TEMP TABLE originals (text PRIMARY KEY)");
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        add_texts_of(db, places[i][0], places[i][1]);
    }
    struct error error;
    sqlite3_stmt *column =
        sql_prepare(db->sql, &error,
                    "SELECT table_name, c.name FROM event_types, pragma_table_info(table_name) c"
                    " WHERE type = 'TEXT' AND c.name NOT IN ('fildes', 'vtids')");
    while (sqlite3_step(column) == SQLITE_ROW) {
        add_texts_of(db, sql_text(column, 0), sql_text(column, 1));
    }
    sqlite3_finalize(column);
}

/* Gives how many texts were sought. */
static int expect_no_original(struct db *whole, struct db *redacted)
{
    struct buffer bytes = contents(redacted->path);
    /* The words that any file may hold. */
    struct buffer ours = contents(SOURCE_FOLDER "/shell/extract/vocabulary.txt");
    buffer_append_string(&ours, query_rows(redacted, "SELECT sql FROM sqlite_schema"));
    gather_originals(whole);
    struct error error;
    sqlite3_stmt *original =
        sql_prepare(whole->sql, &error,
                    "SELECT text FROM originals WHERE length(text) >= %d AND text NOT GLOB 'SIG*'",
                    SHORTEST_SOUGHT);
    int sought = 0;
    while (sqlite3_step(original) == SQLITE_ROW) {
        const char *text = sql_text(original, 0);
        if (!holds(&ours, text) && ++sought && holds(&bytes, text)) {
            fail_msg("'%s' is left", text);
        }
    }
    sqlite3_finalize(original);
    buffer_free(&bytes);
    buffer_free(&ours);
    return sought;
}

static void no_string_of_a_real_trace_is_left(void **state)
{
    (void)state;
    struct db *whole = open_database(workload_database());
    struct db *redacted = extracted(whole->path, "--redact");
    assert_true(expect_no_original(whole, redacted) > 200);
    expect_rows(redacted, "SELECT name FROM thread_names WHERE name NOT GLOB 'thread-[1-9]*'", "");
    expect_rows(redacted, "SELECT name FROM event_types WHERE name GLOB 'other*'", "");
    expect_analyses_run(whole->path, redacted->path, "1063");
}

/* This fails if a column or a word of the program's own is missing from the vocabulary. */
static void what_is_harmless_is_unchanged(void **state)
{
    (void)state;
    struct db *plain = extracted(scene()->path, "--events=none");
    struct db *redacted = extracted(scene()->path, "--events=none", "--redact");
    query_rows(redacted, formatted("ATTACH '%s' AS plain", plain->path));
    struct error error;
    sqlite3_stmt *column = sql_prepare(
        plain->sql, &error,
        "SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c"
        " WHERE t.type = 'table' AND c.name <> 'is_redacted' AND (c.type = 'INTEGER'"
        " OR t.name IN ('capabilities', 'syscall_names', 'error_names', 'syscall_summary'))");
    while (sqlite3_step(column) == SQLITE_ROW) {
        const char *table = sql_text(column, 0);
        const char *name = sql_text(column, 1);
        expect_rows(redacted,
                    formatted("SELECT \"%s\" FROM main.%s EXCEPT SELECT \"%s\" FROM plain.%s", name,
                              table, name, table),
                    "");
    }
    assert_int_equal(sqlite3_finalize(column), SQLITE_OK);
    expect_rows(redacted, "SELECT DISTINCT name FROM interrupts", "BLOCK; interrupt-1");
    expect_rows(redacted, "SELECT action, name FROM modules", "load|module-1; get|module-1");
}

static void expect_no_code(const char *path)
{
    static const int64_t addresses[] = {0x55aa11223310, 0x55aa11223330, 0x7f1234561000,
                                        0x7f1234567000};
    struct buffer bytes = contents(path);
    assert_false(holds(&bytes, "zq") || holds(&bytes, "171,205,239") || holds(&bytes, "abcdef") ||
                 holds(&bytes, "112233") || holds(&bytes, "287453968"));
    for (size_t i = 0; i < COUNT_OF(addresses); i++) {
        assert_false(holds_number(&bytes, addresses[i]));
    }
    buffer_free(&bytes);
}

static const char *marked_by_ftrace(void)
{
    const char *path = scratch_path("marked.txt");
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    fputs("# tracer: nop\n app-5 [000] .... 1.000001: tracing_mark_write: B|5|zqdraw\n"
          " app-5 [000] .... 1.000009: tracing_mark_write: E|5\n",
          file);
    assert_int_equal(fclose(file), 0);
    return index_trace(path)->path;
}

static void no_name_or_address_of_code_is_left(void **state)
{
    (void)state;
    const char *paths[] = {
        profiled_program(),
        marked_by_ftrace(),
        index_script("@context callstack_user:sequence; 0 cpu0 sw 0>5 ctx.callstack_user=[1,2];"
                     "5 cpu0 sw 5>0 ctx.callstack_user=[0x11223310,0x11223330];"
                     "9 cpu0 mark")
            ->path,
        index_script("@userspace; @context vtid vpid ip; 0 cpu0 lttng_ust_statedump:bin_info"
                     " baddr=0x55aa11220000 memsz=65536 path=/zq/app ctx.vtid=5 ctx.vpid=5;"
                     "1 cpu0 lttng_ust_statedump:build_id baddr=0x55aa11220000"
                     " build_id=[171,205,239];"
                     "2 cpu0 lttng_ust_libc:malloc size=8 ptr=0x7f1234561000"
                     " ctx.ip=0x55aa11223310")
            ->path,
    };
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        struct db *db = extracted(paths[i], "--redact");
        expect_rows(db, "SELECT count(*) > 0, count(line) FROM frames", "1|0");
        expect_no_code(db->path);
        const char *page = scratch_path(formatted("code-%zu.html", i));
        assert_int_equal(tracelite("report", paths[i], "--redact", "-o", page).status, 0);
        expect_no_code(page);
    }
}

static void real_profiles_lose_their_names_and_keep_our_words(void **state)
{
    (void)state;
    const char *perf = unpack_recording("perf-cpu-clock");
    unpack_recording("gprofng");
    const char *traces[] = {formatted("%s/perf.data", perf), scratch_path("clock"),
                            scratch_path("heap"), scratch_path("io"), scratch_path("sync")};
    static const char *const ours[] = {
        "SELECT DISTINCT kind FROM data_issues ORDER BY 1",
        "SELECT DISTINCT name, error FROM syscalls ORDER BY 1, 2",
        "SELECT DISTINCT event, unit FROM samples ORDER BY 1, 2",
        "SELECT format FROM trace",
        "SELECT name FROM event_types WHERE name NOT LIKE '%map%' AND name NOT LIKE 'other%'",
    };
    for (size_t i = 0; i < COUNT_OF(traces); i++) {
        struct db *whole = index_trace(traces[i]);
        struct db *redacted = extracted(whole->path, "--redact");
        assert_true(expect_no_original(whole, redacted) > 10);
        for (size_t j = 0; j < COUNT_OF(ours); j++) {
            expect_rows(redacted, ours[j], query_rows(whole, ours[j]));
        }
        expect_rows(redacted, "SELECT count(*) FROM resume_point", "0");
    }
}

static void a_function_has_one_stand_in(void **state)
{
    (void)state;
    const char *path = edited_copy(
        profiled_program(), "INSERT INTO frames (id, name, has_symbol, object, is_kernel) VALUES"
                            " (90, 'zqmain', 1, '[kernel]', 1), (91, '[unknown]', 0, '[zq]', 1);"
                            "UPDATE stack_rows SET frame_id = 88 + depth WHERE depth > 1");
    struct db *db = extracted(path, "--redact");
    expect_rows(db, "SELECT text FROM stacks WHERE depth = 3",
                "function-2;function-3;function-2;[unknown]");
    expect_rows(db, "SELECT object = '[kernel]' FROM frames WHERE is_kernel", "1; 0");
    expect_rows(db, "SELECT DISTINCT substr(event, 1, 6), unit FROM samples",
                "cpu-cl|ns; other_|count");
}

static void advice_stays_readable(void **state)
{
    (void)state;
    const char *paths[] = {profiled_program(), marked_by_ftrace()};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        expect_rows(extracted(paths[i], "--redact"), "SELECT * FROM capabilities",
                    query_rows(open_database(paths[i]), "SELECT * FROM capabilities"));
    }
}

static void a_redacted_copy_is_temporary(void **state)
{
    (void)state;
    struct error error;
    char *copy = redacted_copy(planted(), &(struct window_settings){"10", "50"}, &error);
    assert_non_null(copy);
    const char *path = formatted("%s", copy);
    expect_secrets(path, false);
    expect_rows(open_database(path), "SELECT from_ts, to_ts, kept_events FROM trace", "10|50|none");
    temporary_remove(copy);
    assert_int_not_equal(access(path, F_OK), 0);
    assert_null(redacted_copy(scratch_path("absent.db"), NULL, &error));
    expect_contains(error.message, "absent.db");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_planted_secret_is_left),
        cmocka_unit_test(an_original_has_one_stand_in_everywhere),
        cmocka_unit_test(stand_ins_owe_nothing_to_the_text),
        cmocka_unit_test(no_string_of_a_real_trace_is_left),
        cmocka_unit_test(what_is_harmless_is_unchanged),
        cmocka_unit_test(no_name_or_address_of_code_is_left),
        cmocka_unit_test(real_profiles_lose_their_names_and_keep_our_words),
        cmocka_unit_test(a_function_has_one_stand_in),
        cmocka_unit_test(advice_stays_readable),
        cmocka_unit_test(a_redacted_copy_is_temporary),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
