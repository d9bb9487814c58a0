/* Waits for locks, as a library and the kernel see them. */
#include "tests/support/user_script.h"

#define REQUEST "lttng_ust_pthread:pthread_mutex_lock_req mutex="
#define GRANT "lttng_ust_pthread:pthread_mutex_lock_acq status=0 mutex="
#define WAITS "SELECT ts, dur, address, kind, status FROM lock_waits"

static void a_wait_that_both_see_has_one_row(void **state)
{
    (void)state;
    struct db *db = index_kernel_and_user(
        "0 cpu0 sw 0>5; 20 cpu0 enter futex uaddr=0x10 op=0; 40 cpu0 leave futex 0;"
        "60 cpu0 enter futex uaddr=0x20 op=0; 70 cpu0 leave futex 0; 100 cpu0 mark",
        USER_SPACE "5 cpu0 " ENTER "0xa ctx.vpid=5 ctx.vtid=5;"
                   "10 cpu0 " REQUEST "0x10;"
                   "50 cpu0 " GRANT "0x10;"
                   "100 cpu0 " LEAVE "0xa");
    expect_rows(db, WAITS, "10|40|0x10|library|complete; 60|10|0x20|futex|complete");
    expect_rows(db, "SELECT " STACK_TEXT " FROM lock_waits", "0xa; 0xa");
}

static void a_missing_end_gives_no_invented_duration(void **state)
{
    (void)state;
    struct db *db = index_script(USER_SPACE "0 cpu0 " GRANT "0x10 ctx.vpid=5 ctx.vtid=5;"
                                            "10 cpu0 " REQUEST "0x20;"
                                            "20..30 cpu0 lose 1 events;"
                                            "40 cpu0 " REQUEST "0x30;"
                                            "100 cpu0 mark");
    expect_rows(db, WAITS,
                "0|0|0x10|library|no_start; 10|0|0x20|library|lost; 40|60|0x30|library|no_end");
    expect_rows(db, "SELECT available FROM capabilities WHERE name = 'lock_waits'", "1");
}

static void a_futex_wait_takes_the_stack_of_its_switch(void **state)
{
    (void)state;
    struct db *db =
        index_script("@context callstack_user:sequence;"
                     "0 cpu0 sw 0>5 ctx.callstack_user=[0x99]; 10 cpu0 enter futex uaddr=0x10 op=0;"
                     "20 cpu0 sw 5>0 ctx.callstack_user=[0xb0,0xa1];"
                     "30 cpu0 sw 0>5 ctx.callstack_user=[0x99]; 40 cpu0 leave futex 0");
    expect_rows(db, "SELECT " STACK_TEXT " FROM lock_waits", "0xa0;0xb0");
    expect_rows(db, "SELECT tid, event, weight, unit FROM samples WHERE ts = 20",
                "5|sched_switch|1|event");
}

static void other_calls_do_not_make_lock_waits_available(void **state)
{
    (void)state;
    static const char lack[] = "SELECT available, missing_events FROM capabilities"
                               " WHERE name = 'lock_waits'";
    expect_rows(index_script("0 cpu0 sw 0>5; 10 cpu0 call read 0"), lack,
                "0|syscall_entry_*,syscall_exit_*");
    expect_rows(index_script("0 cpu0 sw 0>5; 10 cpu0 call futex 0"), lack, "1|NULL");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wait_that_both_see_has_one_row),
        cmocka_unit_test(a_missing_end_gives_no_invented_duration),
        cmocka_unit_test(a_futex_wait_takes_the_stack_of_its_switch),
        cmocka_unit_test(other_calls_do_not_make_lock_waits_available),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
