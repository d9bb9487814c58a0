#include "tests/support/program.h"

static const char script[] = "0 cpu0 sw 0>10; 0 cpu1 sw 0>20;"
                             "10 cpu1 enter poll; 20 cpu1 sw 20>30;"
                             "30 cpu1 enter fsync fd=3; 40 cpu1 sw 30>40 D;"
                             "45 cpu1 call getpid 40; 50 cpu1 sw 40>0 R+;"
                             "100 cpu0 enter read fd=3; 110 cpu0 softirq 3;"
                             "120 cpu0 irq 11 virtio0-input; 130 cpu0 irq_end 11;"
                             "140 cpu0 softirq_end 3; 150 cpu0 leave read 1;"
                             "190 cpu1 sw 0>40; 200 cpu0 sw 10>0";

static const char *path;

static void a_person_sees_cpus_and_then_the_busiest_threads(void **state)
{
    (void)state;
    expect_output(
        tracelite("state", path, "125", "--format", "table"),
        "cpu  tid  thread_name  since  mode_stack\n"
        "---  ---  -----------  -----  --------------------------------------------------------\n"
        "  0   10  t10              0  user > syscall read > softirq NET_RX > irq virtio0-input\n"
        "  1    0  swapper/1       50  kernel\n"
        "\n"
        "tid  thread_name  state      cpu  since  mode_stack\n"
        "---  -----------  --------  ----  -----  "
        "--------------------------------------------------------\n"
        " 10  t10          running      0      0  "
        "user > syscall read > softirq NET_RX > irq virtio0-input\n"
        " 40  t40          runnable     1     50  user\n"
        " 30  t30          blocked   NULL     40  user > syscall fsync\n"
        " 20  t20          sleeping  NULL     20  user > syscall poll\n");
}

static void a_program_gets_one_result(void **state)
{
    (void)state;
    expect_contains(tracelite("state", path, "135").out,
                    ",running,0,softirq,read,user > syscall read > softirq NET_RX,");
    expect_contains(tracelite("state", path, "-50ns").out, ",running,0,user,,user,");
    const char *json = tracelite("state", path, "125", "--format", "json").out;
    expect_contains(json, "[{\"kind\":\"cpu\",\"cpu\":0,");
    expect_contains(json, "{\"kind\":\"thread\",");
    assert_string_equal(strchr(json, ']'), "]\n");
}

static void what_a_loss_hides_is_unknown(void **state)
{
    (void)state;
    const char *lossy = index_script("0 cpu0 sw 0>10; 5 cpu0 call getpid 10;"
                                     "50..90 cpu0 lose 3 events; 100 cpu0 sw 10>0")
                            ->path;
    struct outcome run = tracelite("state", lossy, "70", "--format", "table");
    expect_contains(run.err, "overlaps lost data");
    expect_contains(run.out, "unknown (lost data)");
    assert_null(strstr(run.out, "user"));
}

static void without_switches_no_cpu_is_listed_and_births_tell_who_lives(void **state)
{
    (void)state;
    const char *profile = index_script("0 cpu0 dump 10 10; 5 cpu0 fork 10>20; 30 cpu1 fork 10>30;"
                                       "40 cpu0 exec 20 /bin/a; 50 cpu0 mark")
                              ->path;
    struct outcome run = tracelite("state", profile, "20", "--format", "table");
    expect_contains(run.err, "does not show what any CPU was doing");
    assert_ptr_equal(strstr(run.out, "tid  thread_name  state"), run.out);
    expect_contains(run.out, "\n 20 ");
    assert_null(strstr(run.out, "\n 30 "));
    assert_null(strstr(tracelite("state", profile, "20").out, "\ncpu,"));
}

static void the_instant_must_be_in_the_file(void **state)
{
    (void)state;
    expect_failure(tracelite("state", path, "soon"), 2, "soon");
    expect_failure(tracelite("state", path, "1s"), 1, "outside");
    expect_failure(tracelite("state", index_script(script, .from = "100")->path, "50"), 1,
                   "all that --from and --to kept");
}

int main(void)
{
    path = index_script(script)->path;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_person_sees_cpus_and_then_the_busiest_threads),
        cmocka_unit_test(a_program_gets_one_result),
        cmocka_unit_test(what_a_loss_hides_is_unknown),
        cmocka_unit_test(without_switches_no_cpu_is_listed_and_births_tell_who_lives),
        cmocka_unit_test(the_instant_must_be_in_the_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
