/* LTTng's callstack contexts, and the mappings that a kernel trace shows in its system calls. */
#include "tests/support/user_script.h"

#define WITH_STACKS "@context callstack_kernel:sequence callstack_user:sequence;"
#define STACKS "SELECT text FROM samples JOIN stacks s ON s.id = stack_id WHERE event = 'probe'"

static void callers_are_taken_within_their_calls(void **state)
{
    (void)state;
    struct db *db = index_script(
        WITH_STACKS "0 cpu0 sw 0>10;"
                    "1 cpu0 probe ctx.callstack_kernel=[17,33] ctx.callstack_user=[48,65];"
                    "2 cpu0 probe ctx.callstack_kernel=[17] ctx.callstack_user=[48,-1];"
                    "3 cpu0 probe ctx.callstack_kernel=[17,-1] ctx.callstack_user=[48,65];");
    expect_rows(db, STACKS,
                "0x40;0x30;[kernel]+0x20;[kernel]+0x10; [unknown];0x30;[kernel]+0x10; "
                "[unknown];[kernel]+0x10");
}

static void a_stack_keeps_its_innermost_4096_frames(void **state)
{
    (void)state;
    struct buffer inner = {0};
    for (int frame = 1; frame < 4096; frame++) {
        buffer_append_string(&inner, "16,");
    }
    struct db *db = index_script(formatted(WITH_STACKS "0 cpu0 probe ctx.callstack_user=[%s33];"
                                                       "1 cpu0 probe ctx.callstack_user=[%s33,49]",
                                           buffer_string(&inner), buffer_string(&inner)));
    buffer_free(&inner);
    expect_rows(db, "SELECT substr(text, 1, 14) FROM (" STACKS " ORDER BY ts)",
                "0x20;0xf;0xf;0; [unknown];0x20");
}

static void a_functions_first_byte_is_its_own_only_under_an_interrupt(void **state)
{
    (void)state;
    static const char table[] = "00001000 T dies\n00001100 T next\n00001200 T do_exit\n"
                                "00001300 T asm_common_interrupt\n00001400 T _etext\n";
    const char *path = scratch_path("kallsyms");
    write_test_file(path, table, strlen(table));
    struct db *db = index_script(WITH_STACKS "0 cpu0 probe ctx.callstack_kernel=[0x1208,0x1100];"
                                             "1 cpu0 probe ctx.callstack_kernel=[0x1308,0x1100];",
                                 .kallsyms = path);
    expect_rows(db, STACKS, "dies;do_exit; next;asm_common_interrupt");
}

static void the_tracers_own_frames_are_left_out(void **state)
{
    (void)state;
    static const char table[] = "00001000 T schedule\n00001100 T __traceiter_sched_switch\n"
                                "00001200 T _etext\n00002000 t reserve\t[lttng_tracer]\n"
                                "00002100 t probe\t[lttng_probe_sched]\n";
    const char *path = scratch_path("kallsyms");
    write_test_file(path, table, strlen(table));
    struct db *db =
        index_script(WITH_STACKS "0 cpu0 probe ctx.callstack_kernel=[0x2008,0x2108,0x1108,0x1008];"
                                 "1 cpu0 probe ctx.callstack_kernel=[0x1008,0x2008];",
                     .kallsyms = path);
    expect_rows(db, STACKS, "schedule; reserve;schedule");
}

/* Thread 10 maps a file as descriptor 3 with these arguments, and then runs at 0x5010. */
static const char *stack_after(const char *arguments, const char *then)
{
    const char *script = formatted(
        WITH_STACKS "0 cpu0 sw 0>10;"
                    "1 cpu0 enter openat dfd=-100 filename=/no/a.so; 2 cpu0 leave openat 3;"
                    "3 cpu0 enter mmap addr=0 len=100 fd=3 offset=0x2000 %s;"
                    "4 cpu0 leave mmap 0x5000; %s; 9 cpu0 probe ctx.callstack_user=[20496];",
        arguments, then);
    return query_rows(index_script(script), STACKS);
}

static void only_a_files_code_is_a_mapping(void **state)
{
    (void)state;
    assert_string_equal(stack_after("prot=5 flags=2", ""), "a.so+0x2010");
    assert_string_equal(stack_after("prot=1 flags=2", ""), "0x5010");
    assert_string_equal(stack_after("prot=5 flags=0x22", ""), "0x5010");
}

static void a_mapping_lasts_until_something_takes_its_place(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"5 cpu0 enter munmap addr=0x5000 len=1", "0x5010"},
        {"5 cpu0 enter munmap addr=0x4000 len=0x1000", "a.so+0x2010"},
        {"5 cpu0 exec 10 /no/b", "0x5010"},
        {"5 cpu0 fork 10>11; 6 cpu0 sw 10>11", "a.so+0x2010"},
        {"5 cpu0 enter mmap len=9 prot=5 fd=7 offset=0; 6 cpu0 leave mmap 0x5000", "0x5010"},
        {"5 cpu0 enter mmap len=9 prot=5 fd=3 offset=0; 6 cpu0 leave mmap -12", "a.so+0x2010"},
        {"5 cpu0 enter mmap2 len=9 prot=5 fd=3 pgoff=7; 6 cpu0 leave mmap2 0x5000", "a.so+0x7010"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(stack_after("prot=5 flags=2", cases[i][0]), cases[i][1]);
    }
}

static void an_event_that_ends_its_own_thread_keeps_its_stack(void **state)
{
    (void)state;
    struct db *db = index_script("@context callstack_user:sequence; 0 cpu0 sw 0>10;"
                                 "5 cpu0 fork 20>10 ctx.callstack_user=[4096]");
    expect_rows(db, "SELECT ts, tid, " STACK_TEXT " FROM samples", "5|10|0x1000");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_event_that_ends_its_own_thread_keeps_its_stack),
        cmocka_unit_test(callers_are_taken_within_their_calls),
        cmocka_unit_test(a_stack_keeps_its_innermost_4096_frames),
        cmocka_unit_test(the_tracers_own_frames_are_left_out),
        cmocka_unit_test(a_functions_first_byte_is_its_own_only_under_an_interrupt),
        cmocka_unit_test(only_a_files_code_is_a_mapping),
        cmocka_unit_test(a_mapping_lasts_until_something_takes_its_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
