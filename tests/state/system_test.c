/* Interrupts, disks, modules, the log, signals, counters, and what a trace can answer. */
#include "common/memory.h"
#include "tests/support/database.h"

static void an_interrupts_own_time_leaves_out_those_nested_in_it(void **state)
{
    (void)state;
    struct db *db = index_script("0 cpu0 sw 0>10; 10 cpu0 softirq 3; 20 cpu0 irq 24 eth0;"
                                 "25 cpu0 irq_end 24; 30 cpu1 irq 9 ahci;"
                                 "40 cpu0 x86_irq_vectors_local_timer_entry vector=236;"
                                 "47 cpu0 x86_irq_vectors_local_timer_exit vector=236;"
                                 "50 cpu1 irq_end 9; 60 cpu0 softirq_end 3; 70 cpu1 sw 0>20;");
    expect_rows(db,
                "SELECT cpu, tid, ts, dur, self_dur, kind, number, name FROM interrupts"
                " WHERE status = 'complete' ORDER BY ts",
                "0|10|10|50|38|softirq|3|NET_RX; 0|10|20|5|5|irq|24|eth0; "
                "1|0|30|20|20|irq|9|ahci; 0|10|40|7|7|irq|236|local_timer");
}

static void every_softirq_has_its_name(void **state)
{
    (void)state;
    const char *script = "";
    for (int vec = 0; vec < 10; vec++) {
        script = formatted("%s %d cpu0 softirq %d; %d cpu0 softirq_end %d;", script, vec * 2, vec,
                           vec * 2 + 1, vec);
    }
    expect_rows(index_script(script), "SELECT name FROM interrupts ORDER BY number",
                "HI; TIMER; NET_TX; NET_RX; BLOCK; IRQ_POLL; TASKLET; SCHED; HRTIMER; RCU");
}

static void each_handler_of_a_shared_line_is_an_interrupt(void **state)
{
    (void)state;
    struct db *db = index_script("0 cpu0 irq 11 usb; 2 cpu0 irq_end 11 ret=0; 3 cpu0 irq 11 sound;"
                                 "9 cpu0 irq_end 11;");
    expect_rows(db, "SELECT name, dur FROM interrupts ORDER BY ts", "usb|2; sound|6");
}

static void a_page_fault_is_an_instant(void **state)
{
    (void)state;
    struct db *db = index_script(
        "0 cpu0 sw 0>10; 10 cpu0 x86_exceptions_page_fault_user address=4096 ip=1 error_code=6;"
        "20 cpu0 x86_exceptions_page_fault_kernel address=4096 ip=1 error_code=2; 90 cpu0 mark;");
    expect_rows(db,
                "SELECT tid, ts, dur, kind, name LIKE 'page_fault%' FROM interrupts ORDER BY ts",
                "10|10|0|trap|1; 10|20|0|trap|1");
}

static void an_unpaired_interrupt_is_not_complete(void **state)
{
    (void)state;
    struct db *db = index_script("0 cpu0 mark; 5 cpu0 irq_end 9; 10 cpu0 softirq 1;"
                                 "20 cpu0 irq 9 ahci; 30 cpu0 softirq_end 1; 40 cpu0 irq 7 usb;"
                                 "45 cpu0 irq_end 7; 90 cpu0 mark;");
    expect_rows(db, "SELECT name FROM interrupts WHERE kind = 'irq' AND status = 'complete'",
                "usb");
    expect_rows(db, "SELECT ts + dur <= 30 FROM interrupts WHERE ts = 20", "1");
}

#define VDC "dev:u32=266338336"
#define REQUESTS \
    "SELECT ts, dur, device, sector, bytes, operation, status FROM block_requests ORDER BY ts"

static const char *request(int ts, const char *step, const char *device, int sector, int rwbs)
{
    return formatted("%d cpu0 block_rq_%s %s sector:u64=%d nr_sector:u32=8 %s rwbs:u32=%d;", ts,
                     step, device, sector,
                     strcmp(step, "complete") ? "bytes:u32=4096" : "error:s32=0", rwbs);
}

static void disk_requests_are_matched_by_device_and_sector(void **state)
{
    (void)state;
    struct db *db = index_script(formatted(
        "0 cpu0 lttng_statedump_block_device " VDC " diskname=vdc; %s%s%s%s%s 90 cpu0 mark;",
        request(10, "issue", VDC, 64, 4), request(20, "issue", "dev:u32=8388609", 64, 33),
        request(30, "issue", VDC, 128, 1), request(40, "complete", "dev:u32=8388609", 64, 33),
        request(70, "complete", VDC, 64, 4)));
    expect_rows(db, REQUESTS,
                "10|60|vdc|64|4096|read|complete; 20|20|8:1|64|4096|write|complete; "
                "30|60|vdc|128|4096|write|no_end");
}

static void a_disk_request_belongs_to_the_thread_that_queued_it(void **state)
{
    (void)state;
    struct db *db = index_script(
        formatted("0 cpu0 sw 0>10; %s 15 cpu0 sw 10>20 D; %s 30 cpu0 sw 20>0 I; %s",
                  request(10, "insert", VDC " tid=10", 64, 4),
                  request(25, "issue", VDC " tid=20", 64, 4), request(70, "complete", VDC, 64, 4)));
    expect_rows(db, "SELECT tid, ts, queue_dur, dur, ret FROM block_requests", "10|25|15|45|0");
}

static void a_disk_error_is_named_as_a_call_s_is(void **state)
{
    (void)state;
    struct db *db = index_script(formatted("0 cpu0 sw 0>10; %s %s %s 40 cpu0 block_rq_complete " VDC
                                           " sector:u64=64 nr_sector:u32=8 error:s32=-5 rwbs:u32=4",
                                           request(10, "issue", VDC, 64, 4),
                                           request(20, "complete", VDC, 64, 4),
                                           request(30, "issue", VDC, 64, 4)));
    expect_rows(db, "SELECT ret, error FROM block_requests", "0|NULL; -5|EIO");
}

static void disk_operations_are_named(void **state)
{
    (void)state;
    static const struct {
        int rwbs;
        const char *operation;
    } cases[] = {{12, "read"}, {1 + 512 + 1024, "write"}, {2, "discard"}, {0, "other"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_rows(index_script(request(0, "issue", VDC, 64, cases[i].rwbs)),
                    "SELECT operation FROM block_requests", cases[i].operation);
    }
}

static void a_flush_moves_no_data(void **state)
{
    (void)state;
    struct db *db =
        index_script("0 cpu0 block_rq_issue " VDC " sector=0 nr_sector=0 bytes=0 rwbs=1280;"
                     "40 cpu0 block_rq_complete " VDC " sector=-1 nr_sector=0 error=0 rwbs=1280;");
    expect_rows(db, REQUESTS, "0|40|254:32|NULL|0|flush|complete");
}

static void a_requeued_request_is_one_request(void **state)
{
    (void)state;
    struct db *db = index_script(
        formatted("%s%s%s%s", request(0, "issue", VDC, 64, 4), request(10, "requeue", VDC, 64, 4),
                  request(20, "issue", VDC, 64, 4), request(70, "complete", VDC, 64, 4)));
    expect_rows(db, "SELECT ts + dur, status FROM block_requests", "70|complete");
}

static void a_completion_alone_is_no_complete_request(void **state)
{
    (void)state;
    struct db *db = index_script(formatted("0 cpu0 mark; %s", request(70, "complete", VDC, 64, 4)));
    expect_rows(db, "SELECT * FROM block_requests WHERE status <> 'no_start'", "");
}

static void module_events_are_listed(void **state)
{
    (void)state;
    struct db *db = index_script("0 cpu0 sw 0>10; 1 cpu0 module_request ip=1 wait=1 name=fs-vfat;"
                                 "2 cpu0 module_load taints=0 name=vfat;"
                                 "3 cpu0 module_get ip=1 refcnt=2 name=vfat;"
                                 "4 cpu0 module_put ip=1 refcnt=1 name=vfat;"
                                 "5 cpu0 module_free name=vfat;");
    expect_rows(db, "SELECT tid, action, name, refcount FROM modules ORDER BY ts",
                "10|request|fs-vfat|NULL; 10|load|vfat|NULL; 10|get|vfat|2; 10|put|vfat|1; "
                "10|unload|vfat|NULL");
}

static void kernel_messages_come_from_every_form_of_the_event(void **state)
{
    (void)state;
    static const char *const scripts[] = {
        "0 cpu0 printk_console msg:text='disk on fire';",
        "@tracer 2.5.0; 0 cpu0 console msg:text='disk on fire';",
        "@tracer 2.2.0; 0 cpu0 console msg1:text='disk o' msg2:text='n fire';",
    };
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        expect_rows(index_script(scripts[i]), "SELECT ts, message FROM kernel_messages",
                    "0|disk on fire");
    }
}

static void a_signal_has_its_sender_and_its_target_thread(void **state)
{
    (void)state;
    struct db *db = index_script(
        "0 cpu0 sw 0>10; 1 cpu0 dump 21 20;"
        "10 cpu0 signal_generate sig=15 errno=0 code=0 comm=t21 pid=21 group=1 result=0;"
        "20 cpu0 softirq 8; 21 cpu0 signal_generate sig=14 comm=t10 pid=10;"
        "22 cpu0 softirq_end 8; 30 cpu0 signal_deliver sig=14 errno=0 code=0;");
    expect_rows(db,
                "SELECT s.ts, s.tid, signal, s.name, t.tid FROM signals s"
                " JOIN threads t ON t.id = target_thread_id ORDER BY s.ts",
                "10|10|15|SIGTERM|21; 21|NULL|14|SIGALRM|10");
}

static void counters_describe_the_cpu_that_the_event_names(void **state)
{
    (void)state;
    struct db *db =
        index_script("@cpus 4; 0 cpu0 power_cpu_frequency state:u32=2400000 cpu_id:u32=3;"
                     "10 cpu1 power_cpu_idle state:u32=2 cpu_id:u32=1;"
                     "20 cpu1 power_cpu_idle state:u32=4294967295 cpu_id:u32=1;");
    expect_rows(db, "SELECT ts, cpu, name, value FROM counters ORDER BY ts",
                "0|3|cpu_frequency|2400000; 10|1|cpu_idle|2; 20|1|cpu_idle|-1");
    expect_rows(db, "SELECT cpu FROM events WHERE ts = 0", "0");
}

static const char *missing(const char *event)
{
    return formatted("SELECT count(*) > 0 FROM capabilities WHERE NOT available"
                     " AND missing_events LIKE '%%%s%%'",
                     event);
}

static void capabilities_say_what_was_not_recorded_and_how_to_record_it(void **state)
{
    (void)state;
    struct db *db = index_script("0 cpu0 mark;");
    expect_rows(db, missing("sched_switch"), "1");
    expect_rows(db, missing("sched_wak"), "1");
    expect_rows(db, missing("block_rq_"), "1");
    expect_rows(db, "SELECT name FROM capabilities WHERE available OR missing_events IS NULL", "");
    expect_contains(query_rows(db, "SELECT how_to_record FROM capabilities"
                                   " WHERE missing_events LIKE '%sched_switch%'"),
                    "lttng enable-event");
    expect_contains(query_rows(db, "SELECT how_to_record FROM capabilities"), "--syscall");
}

static void capabilities_follow_the_events_read_and_not_those_kept(void **state)
{
    (void)state;
    struct db *db = index_script("0 cpu0 sw 0>10; 5 cpu0 call sync;", .events = "none");
    expect_rows(db, missing("sched_switch"), "0");
    expect_rows(db, missing("block_rq_"), "1");
    expect_rows(db, "SELECT count(*) > 0, count(missing_events) FROM capabilities WHERE available",
                "1|0");
}

static void entries_alone_do_not_show_how_long_a_thread_is_in_a_call(void **state)
{
    (void)state;
    struct db *db = index_script("0 cpu0 sw 0>10; 5 cpu0 enter sync; 10 cpu0 enter getuid;"
                                 "50 cpu0 sw 10>0 R; 60 cpu0 sw 0>10; 70 cpu0 enter sync;");
    expect_rows(db, "SELECT available FROM capabilities WHERE name = 'syscalls'", "0");
    expect_rows(db, "SELECT syscall FROM thread_states WHERE ts = 50", "NULL");
    expect_rows(db, "SELECT dur, status FROM syscalls WHERE name = 'getuid'", "0|no_end");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_interrupts_own_time_leaves_out_those_nested_in_it),
        cmocka_unit_test(every_softirq_has_its_name),
        cmocka_unit_test(each_handler_of_a_shared_line_is_an_interrupt),
        cmocka_unit_test(a_page_fault_is_an_instant),
        cmocka_unit_test(an_unpaired_interrupt_is_not_complete),
        cmocka_unit_test(disk_requests_are_matched_by_device_and_sector),
        cmocka_unit_test(a_disk_request_belongs_to_the_thread_that_queued_it),
        cmocka_unit_test(a_disk_error_is_named_as_a_call_s_is),
        cmocka_unit_test(disk_operations_are_named),
        cmocka_unit_test(a_flush_moves_no_data),
        cmocka_unit_test(a_requeued_request_is_one_request),
        cmocka_unit_test(a_completion_alone_is_no_complete_request),
        cmocka_unit_test(module_events_are_listed),
        cmocka_unit_test(kernel_messages_come_from_every_form_of_the_event),
        cmocka_unit_test(a_signal_has_its_sender_and_its_target_thread),
        cmocka_unit_test(counters_describe_the_cpu_that_the_event_names),
        cmocka_unit_test(capabilities_say_what_was_not_recorded_and_how_to_record_it),
        cmocka_unit_test(entries_alone_do_not_show_how_long_a_thread_is_in_a_call),
        cmocka_unit_test(capabilities_follow_the_events_read_and_not_those_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
