/* Traces that would make the state large or slow, indexed under caps on memory and time. */
#include "tests/support/program.h"
#include "tests/support/user_script.h"

enum {
    MAX_PHASES = 4,
};

/* '@' stands for a rising time, '#' for 10 + the round, and '+' for the next. */
struct phase {
    int rounds;
    const char *pattern;
};

struct ordeal {
    const char *warning;
    const char *sql, *rows;
    struct phase phases[MAX_PHASES];
};

static const char *spelt_out(const char *head, const struct ordeal *ordeal)
{
    struct buffer text = {0};
    buffer_append_string(&text, head);
    int64_t ts = 0;
    for (const struct phase *phase = ordeal->phases; phase < ordeal->phases + MAX_PHASES; phase++) {
        for (int round = 0; round < phase->rounds; round++) {
            for (const char *at = phase->pattern; *at; at++) {
                if (*at == '@') {
                    buffer_append_integer(&text, ts++);
                } else if (*at == '#' || *at == '+') {
                    buffer_append_integer(&text, 10 + round + (*at == '+'));
                } else {
                    buffer_append_char(&text, *at);
                }
            }
        }
    }
    const char *result = formatted("%s", buffer_string(&text));
    buffer_free(&text);
    return result;
}

static void endure(const char *trace, const struct ordeal *ordeal)
{
    expect_limit(trace, 0, ordeal->warning);
    expect_rows(open_database(scratch_path("capped.db")), ordeal->sql, ordeal->rows);
}

#define LIMITS_PASSED "(SELECT count(*) FROM data_issues WHERE kind = 'past_limit')"

static void scripts_stay_within_the_caps(void **state)
{
    (void)state;
    static const struct ordeal ordeals[] = {
        {"limit of 73 years",
         "SELECT dur, events, kind FROM trace, (SELECT kind FROM data_issues)",
         "5|4|damaged_input",
         {{1, "0 cpu0 mark; 5 cpu0 mark; 3200000000000000000 cpu0 mark;"
              "3200000000000000009 cpu0 mark;"}}},
        {"",
         "SELECT count(*), sum(busy) FROM cpu_summary",
         "200|2000000000000000000",
         {{1, "0 cpu0 sw 0>10; 2000000000000000000 cpu0 sw 10>0;"}}},
        {"",
         "SELECT total_dur, p50_dur FROM syscall_summary",
         "9223372036854775807|2000000000000000000",
         {{10, "0 cpu# sw 0>#; 0 cpu# enter sync;"}, {10, "2000000000000000000 cpu# leave sync;"}}},
        {"limit of 1,024 kinds",
         "SELECT count(*), sum(name IN ('sync', 'syscall_other')) FROM syscall_summary",
         "1026|2",
         {{1, "@ cpu0 sw 0>10;"},
          {10000, "@ cpu0 syscall_entry_unknown id=99#;"},
          {1, "@ cpu0 call sync;"}}},
        {"further ones may be shown as syscall_other",
         "SELECT count(*), sum(name = 'syscall_other') FROM syscall_summary",
         "2048|1",
         {{1, "@ cpu0 sw 0>10;"}, {2100, "@ cpu0 enter c#;"}}},
        {"",
         "SELECT count(*) FROM interrupts WHERE status = 'no_end' AND ts + dur = 8",
         "8",
         {{9, "@ cpu0 irq # a;"}, {1, "@ cpu0 irq_end 18;"}}},
        {"limit of 128 MiB",
         "SELECT count(*), " LIMITS_PASSED " FROM processes",
         "5001|1",
         {{1, "@ cpu0 sw 0>1;"},
          {5000, "@ cpu0 lttng_statedump_file_descriptor pid=1 fd=# filename=/a;"},
          {5000, "@ cpu0 fork 1>#;"}}},
        {"limit of 1,024 descriptors for each event",
         "SELECT quote(path) FROM syscalls WHERE name = 'read'",
         "NULL",
         {{1, "@ cpu0 sw 0>1; @ cpu0 dump 1 1;"},
          {100000, "@ cpu0 lttng_statedump_file_descriptor pid=1 fd=# filename=/a;"},
          {50000, "@ cpu0 call close_range fd=3 max_fd=3 flags=0;"},
          {1, "@ cpu0 call close_range fd=10 max_fd=10 flags=0; @ cpu0 call read fd=10;"}}},
        {"limit of 1,024 descriptors for each event",
         "SELECT " LIMITS_PASSED,
         "1",
         {{1, "@ cpu0 sw 0>1; @ cpu0 dump 1 1;"},
          {100000, "@ cpu0 lttng_statedump_file_descriptor pid=1 fd=# filename=/a;"},
          {50000, "@ cpu0 exec 1 /b;"}}},
        {"limit of 4,096 live threads with one id",
         "SELECT count(*) FROM threads WHERE vtid = 1",
         "60000",
         {{60000,
           "@ cpu0 dump # #;"
           "@ cpu0 lttng_statedump_process_pid_ns tid=# vtid=1 vpid=1 ns_level=1 ns_inum=#;"}}},
        {"",
         "SELECT count(*), count(DISTINCT pid), max(pid) FROM threads",
         "40001|1|5",
         {{40000, "@ cpu0 sched_process_fork parent_tid=# child_tid=+;"},
          {1, "@ cpu0 dump 40010 5;"}}},
        {"",
         "SELECT count(*) FROM block_requests WHERE status = 'no_end'",
         "60000",
         {{1, "@ cpu0 block_rq_complete dev=1 sector=8 nr_sector=8 rwbs=4;"},
          {60000, "@ cpu0 block_rq_issue dev=1 sector=8 nr_sector=8 rwbs=4;"}}},
    };
    for (size_t i = 0; i < COUNT_OF(ordeals); i++) {
        endure(write_script(spelt_out("", &ordeals[i])), &ordeals[i]);
    }
}

static void programs_stay_within_the_caps(void **state)
{
    (void)state;
    static const struct ordeal ordeals[] = {
        {"limit of 65,536 open spans",
         "SELECT max(depth), " LIMITS_PASSED " FROM spans",
         "65535|1",
         {{65537, "@ cpu0 " ENTER "16;"}}},
        {"",
         "SELECT count(*) FROM spans WHERE status = 'no_start'",
         "1",
         {{1, "@ cpu0 " ENTER "1;"}, {4096, "@ cpu0 " ENTER "16;"}, {1, "@ cpu0 " LEAVE "1;"}}},
        {"limit of 65,536 mappings",
         "SELECT " LIMITS_PASSED,
         "1",
         {{65537, "@ cpu0 lttng_ust_lib:load baddr=#0 memsz=1 path=/no/a;"}}},
    };
    for (size_t i = 0; i < COUNT_OF(ordeals); i++) {
        const char *head = USER_SPACE "0 cpu0 mark ctx.vpid=10 ctx.vtid=10;";
        endure(write_script(spelt_out(head, &ordeals[i])), &ordeals[i]);
    }
}

static void many_cpus_have_fewer_buckets(void **state)
{
    (void)state;
#define SWITCH                                                                                    \
    ": sched_switch: prev_comm=a prev_pid=0 prev_prio=1 prev_state=R ==> next_comm=b next_pid=# " \
    "next_prio=1\n"
#define BUCKETS "SELECT count(*), min(busy), max(busy) FROM cpu_summary WHERE cpu = 11"
#define LAST "a-10 [10] ..... 2.000000: tick: n=1\n"
    static const struct ordeal ordeals[] = {
        {"",
         BUCKETS,
         "100|10000000|10000000",
         {{1025, "a-0 [#] ..... 1.000000" SWITCH}, {1, LAST}}},
        {"",
         BUCKETS,
         "10|100000000|100000000",
         {{11000, "a-0 [#] ..... 1.000000" SWITCH}, {1, LAST}}},
    };
    for (size_t i = 0; i < COUNT_OF(ordeals); i++) {
        const char *text = spelt_out("# tracer: nop\n", &ordeals[i]);
        write_test_file(scratch_path("cpus.txt"), text, strlen(text));
        endure(scratch_path("cpus.txt"), &ordeals[i]);
    }
}

static void a_long_line_of_heaps_is_cut(void **state)
{
    (void)state;
    static const struct ordeal forks = {
        .phases = {{1, "@ cpu0 sw 0>10; @ cpu0 dump 10 10; @ cpu0 mark; @ cpu0 mark;"},
                   {300, "@ cpu0 fork #>+;"}}};
    struct db *db =
        index_kernel_and_user(spelt_out("", &forks), USER_SPACE
                              "2 cpu0 lttng_ust_libc:malloc size=1 ptr=16 ctx.vpid=10 ctx.vtid=10");
    expect_contains(buffer_string(&db->warnings), "limit of 256 live ancestors");
}

static void a_path_past_the_limit_is_unknown(void **state)
{
    (void)state;
    struct db *db = index_script(formatted("0 cpu0 sw 0>10; 1 cpu0 enter open filename=/%016383d;"
                                           "2 cpu0 enter open filename=/%016384d",
                                           0, 0));
    expect_rows(db, "SELECT length(path) FROM syscalls ORDER BY ts", "16384; NULL");
}

static void a_long_name_is_cut_and_a_huge_descriptor_is_unknown(void **state)
{
    (void)state;
    struct db *db = index_script(formatted(
        "0 cpu0 sw 0>10 next_comm:string=x%064d;"
        "1 cpu0 call open 2147483647 filename=/a; 2 cpu0 call open 2147483648 filename=/b;"
        "3 cpu0 call read fd=2147483647; 4 cpu0 call read fd=2147483648",
        0));
    expect_rows(db,
                "SELECT length(thread_name), path FROM syscalls WHERE name = 'read' ORDER BY ts",
                "64|/a; 64|NULL");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scripts_stay_within_the_caps),
        cmocka_unit_test(programs_stay_within_the_caps),
        cmocka_unit_test(many_cpus_have_fewer_buckets),
        cmocka_unit_test(a_long_line_of_heaps_is_cut),
        cmocka_unit_test(a_path_past_the_limit_is_unknown),
        cmocka_unit_test(a_long_name_is_cut_and_a_huge_descriptor_is_unknown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
