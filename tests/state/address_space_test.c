/* Which binary an address is found in. None of them exists, so each name is object+offset. */
#include "tests/support/user_script.h"

#define DUMP "lttng_ust_statedump:bin_info memsz=0x100 "
#define DLOPEN "lttng_ust_dl:dlopen memsz=0x100 "
#define NAMES "SELECT name FROM spans"

static void a_dump_names_the_calls_before_it_and_a_load_does_not(void **state)
{
    (void)state;
    struct db *db = index_script(USER_SPACE "0 cpu0 mark ctx.vpid=5 ctx.vtid=5;"
                                            "1 cpu0 " ENTER "0x1010;"
                                            "1 cpu0 " LEAVE "0x1010;"
                                            "2 cpu0 " ENTER "0x2010;"
                                            "2 cpu0 " LEAVE "0x2010;"
                                            "3 cpu0 lttng_ust_statedump:start;"
                                            "4 cpu0 " DUMP "baddr=0x1000 path=/no/app;"
                                            "5 cpu0 " DLOPEN "baddr=0x2000 path=/no/a.so;"
                                            "6 cpu0 " ENTER "0x1010;"
                                            "6 cpu0 " LEAVE "0x1010;"
                                            "7 cpu0 " ENTER "0x2010;"
                                            "7 cpu0 " LEAVE "0x2010;"
                                            "8 cpu0 " ENTER "0x2100;"
                                            "8 cpu0 " LEAVE "0x2100;");
    expect_rows(db, NAMES, "app+0x10; 0x2010; app+0x10; a.so+0x10; 0x2100");
    expect_rows(db, "SELECT count(*) FROM frames WHERE name = 'app+0x10'", "1");
}

static void a_library_stays_until_its_last_dlclose(void **state)
{
    (void)state;
    struct db *db =
        index_script(USER_SPACE "0 cpu0 " DUMP "baddr=0x1000 path=/no/c.so ctx.vpid=5 ctx.vtid=5;"
                                "1 cpu0 " DLOPEN "baddr=0x1000 path=/no/c.so;"
                                "1 cpu0 lttng_ust_dl:dlclose baddr=0x1000;"
                                "1 cpu0 " ENTER "0x1001;"
                                "1 cpu0 " LEAVE "0x1001;"
                                "2 cpu0 " DLOPEN "baddr=0x2000 path=/no/a.so;"
                                "2 cpu0 " DLOPEN "baddr=0x2000 path=/no/a.so;"
                                "3 cpu0 lttng_ust_dl:dlclose baddr=0x2000;"
                                "4 cpu0 " ENTER "0x2002;"
                                "4 cpu0 " LEAVE "0x2002;"
                                "5 cpu0 lttng_ust_dl:dlclose baddr=0x2000;"
                                "6 cpu0 " ENTER "0x2003;"
                                "6 cpu0 " LEAVE "0x2003;"
                                "7 cpu0 " DLOPEN "baddr=0x2000 path=/no/b.so;"
                                "8 cpu0 " ENTER "0x2002;"
                                "8 cpu0 " LEAVE "0x2002;");
    expect_rows(db, NAMES, "c.so+0x1; a.so+0x2; 0x2003; b.so+0x2");
}

static void a_mapping_replaces_only_what_it_covers(void **state)
{
    (void)state;
    struct db *db =
        index_script(USER_SPACE "0 cpu0 " DUMP "baddr=0x1000 path=/no/a.so ctx.vpid=5 ctx.vtid=5;"
                                "1 cpu0 lttng_ust_lib:load baddr=0x1040 memsz=0x40 path=/no/b.so;"
                                "2 cpu0 " ENTER "0x103f;"
                                "2 cpu0 " LEAVE "0x103f;"
                                "3 cpu0 " ENTER "0x1040;"
                                "3 cpu0 " LEAVE "0x1040;"
                                "4 cpu0 " ENTER "0x107f;"
                                "4 cpu0 " LEAVE "0x107f;"
                                "5 cpu0 " ENTER "0x1080;"
                                "5 cpu0 " LEAVE "0x1080;");
    expect_rows(db, NAMES, "a.so+0x3f; b.so+0x0; b.so+0x3f; a.so+0x80");
}

static void a_fork_copies_the_mappings_and_an_exec_ends_them(void **state)
{
    (void)state;
    struct db *db = index_kernel_and_user(
        "0 cpu0 sw 0>5; 20 cpu0 fork 5>6; 30 cpu0 sw 5>6 R; 50 cpu0 exec 6 /no/other;"
        "70 cpu0 sw 6>5; 100 cpu0 mark",
        USER_SPACE "10 cpu0 " DUMP "baddr=0x1000 path=/no/app ctx.vpid=5 ctx.vtid=5;"
                   "40 cpu0 mark ctx.vpid=6 ctx.vtid=6;"
                   "41 cpu0 " ENTER "0x1001;"
                   "41 cpu0 " LEAVE "0x1001;"
                   "60 cpu0 " ENTER "0x1002;"
                   "60 cpu0 " LEAVE "0x1002;"
                   "80 cpu0 mark ctx.vpid=5 ctx.vtid=5;"
                   "100 cpu0 " ENTER "0x1003;"
                   "100 cpu0 " LEAVE "0x1003;");
    expect_rows(db, "SELECT pid, name FROM spans", "6|app+0x1; 6|0x1002; 5|app+0x3");
}

static void a_missing_binary_gives_one_warning(void **state)
{
    (void)state;
    struct db *db =
        index_script(USER_SPACE "0 cpu0 " DUMP "baddr=0x1000 path=/no/app ctx.vpid=5 ctx.vtid=5;"
                                "1 cpu0 " ENTER "0x1001;"
                                "1 cpu0 " LEAVE "0x1001;"
                                "2 cpu0 " ENTER "0x1002;"
                                "2 cpu0 " LEAVE "0x1002;"
                                "3 cpu0 " DUMP "baddr=0x5000 path=/no/app ctx.vpid=6 ctx.vtid=6;"
                                "4 cpu0 " ENTER "0x5003;"
                                "4 cpu0 " LEAVE "0x5003;");
    const char *warnings = buffer_string(&db->warnings);
    expect_contains(warnings, "/no/app");
    assert_string_equal(strchr(warnings, '\n'), "\n");
    expect_rows(db, "SELECT kind FROM data_issues", "missing_symbols");
    expect_rows(db, "SELECT DISTINCT has_symbol, object FROM frames", "0|/no/app");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_dump_names_the_calls_before_it_and_a_load_does_not),
        cmocka_unit_test(a_library_stays_until_its_last_dlclose),
        cmocka_unit_test(a_mapping_replaces_only_what_it_covers),
        cmocka_unit_test(a_fork_copies_the_mappings_and_an_exec_ends_them),
        cmocka_unit_test(a_missing_binary_gives_one_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
