#include "tests/support/profiled.h"

#include "common/memory.h"
#include "common/sql.h"

#define CALL(ts, address) #ts " cpu0 lttng_ust_cyg_profile:func_entry addr=" #address ";"
#define RETURN(ts, address) #ts " cpu0 lttng_ust_cyg_profile:func_exit addr=" #address ";"
#define MALLOC(ts, address, size) #ts " cpu0 lttng_ust_libc:malloc ptr=" #address " size=" #size ";"
#define FREE(ts, address) #ts " cpu0 lttng_ust_libc:free ptr=" #address ";"
#define LOCK(ts, step) \
#ts " cpu0 lttng_ust_pthread:pthread_mutex_lock_" #step " mutex=0x7f1234567000;"

/* It sleeps from 62 to 70, and then waits for the CPU until 75. */
static const char kernel[] = "@name 5 zqapp; 0 cpu0 dump 5 5; 0 cpu0 sw 0>5; 62 cpu0 sw 5>0;"
                             "70 cpu0 waking 5; 75 cpu0 sw 0>5; 100 cpu0 mark";

/* main runs from 10 to 90. It calls walk, which calls itself and so leaf, and then calls leaf. */
// clang-format off
static const char program[] =
    "@userspace; @context vtid vpid; 0 cpu0 app:start ctx.vtid=5 ctx.vpid=5;"
    RETURN(5, 0x55aa11223330)
    CALL(10, 0x55aa11223310)
        CALL(20, 0x55aa11223320)
            MALLOC(22, 0x7f1234561000, 100)
            CALL(25, 0x55aa11223320)
                CALL(30, 0x55aa11223330)
                    MALLOC(32, 0x7f1234562000, 1000)
                RETURN(40, 0x55aa11223330)
            RETURN(45, 0x55aa11223320)
        RETURN(50, 0x55aa11223320)
        FREE(55, 0x7f1234562000)
        CALL(60, 0x55aa11223330)
            LOCK(61, req) LOCK(76, acq)
            MALLOC(78, 0x7f1234563000, 30)
        RETURN(80, 0x55aa11223330)
    RETURN(90, 0x55aa11223310);
// clang-format on

/* What symbols and a profiler would have added. Samples are taken in the innermost span. */
static const char additions[] =
    "UPDATE frames SET has_symbol = 1, object = '/zq/app', file = '/zq/app.c', line = 7,"
    " name = CASE substr(address, -2) WHEN '10' THEN 'zqmain' WHEN '20' THEN 'zqwalk'"
    " ELSE 'zqleaf' END;"
    "INSERT INTO strings VALUES (901, 'cpu-clock'), (902, 'ns'), (903, 'zqmisses'), (904, 'count');"
    "WITH taken (at, event_id, weight) AS (VALUES (15, 901, 10), (27, 901, 10), (35, 901, 10),"
    " (79, 901, 10), (95, 901, 10), (36, 903, 7))"
    " INSERT INTO sample_rows SELECT at, 0, 0, (SELECT id FROM threads WHERE tid = 5), event_id,"
    " weight, event_id + 1, (SELECT stack_id FROM span_rows WHERE at BETWEEN ts AND ts + dur"
    " ORDER BY depth DESC) FROM taken;"
    "UPDATE relation_counts SET count = 6 WHERE name = 'samples';"
    "UPDATE capabilities SET available = 1, missing_events = NULL, how_to_record = NULL"
    " WHERE name = 'samples'";

const char *edited_copy(const char *path, const char *sql)
{
    static int count;
    const char *copy = scratch_path(formatted("edited-%d.db", ++count));
    query_rows(open_database(path), formatted("VACUUM INTO '%s'", copy));
    sqlite3 *db = NULL;
    struct error error;
    assert_int_equal(sqlite3_open(copy, &db), SQLITE_OK);
    if (!sql_run(db, &error, "%s", sql)) {
        fail_msg("%s", error.message);
    }
    sqlite3_close(db);
    return copy;
}

const char *loosened_copy(const char *path)
{
    return edited_copy(
        path, query_rows(open_database(path),
                         "SELECT group_concat(format('CREATE TEMP TABLE t AS SELECT * FROM %s;"
                         " DROP TABLE %s; CREATE TABLE %s AS SELECT * FROM t; DROP TABLE t;',"
                         " name, name, name), '') FROM sqlite_schema"
                         " WHERE type = 'table' AND name NOT GLOB 'sqlite_*'"));
}

const char *profiled_program(void)
{
    static const char *path;
    if (!path) {
        const char *traces[] = {write_script(kernel), write_script(program)};
        const struct index_options options = {
            .traces = traces, .trace_count = COUNT_OF(traces), .checkpoint_every = 4};
        path = edited_copy(index_with(options, program)->path, additions);
    }
    return path;
}
