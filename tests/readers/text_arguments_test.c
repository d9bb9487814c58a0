/* The arguments of named system calls, as Linux 6.19 and later print them. */
#include "tests/support/program.h"

#define AT(time, event) " sh-10 [000] ..... 5.0000" #time ": " event "\n"
#define SWITCH_IN                                                                                \
    " <idle>-0 [000] d..2. 5.000000: sched_switch: prev_comm=swapper/0 prev_pid=0 prev_prio=120" \
    " prev_state=R ==> next_comm=sh next_pid=10 next_prio=120\n"

static struct db *index_lines(const char *lines)
{
    static int count;
    const char *path = scratch_path(formatted("text%d", count++));
    const char *text = formatted("# tracer: nop\n#\n" SWITCH_IN "%s", lines);
    write_test_file(path, text, strlen(text));
    return index_trace(path, .arch = "x86_64");
}

static void each_form_gives_the_fields_of_the_binary_event(void **state)
{
    (void)state;
    static const char *const forms[][2] = {
        {"sys_openat(dfd: 4294967196, filename: 4096 \"/a\", flags: O_RDWR|O_CREAT, mode: 0644)",
         "{'dfd':4294967196,'filename':4096,'__filename_val':'/a','flags':'O_RDWR|O_CREAT',"
         "'mode':420}"},
        {"sys_enter_openat: dfd: 0x10, filename: 0x1000 \"/a\", flags: O_RDONLY, mode: 0000",
         "{'dfd':16,'filename':4096,'__filename_val':'/a','flags':'O_RDONLY','mode':0}"},
        {"sys_openat(dfd: 10, filename: 1000, flags: 80000, mode: 0)",
         "{'dfd':16,'filename':4096,'flags':524288,'mode':0}"},
        {"sys_link(oldname: 0x10 \"a\", b\", newname: 0x20 \"\")",
         "{'oldname':16,'__oldname_val':'a\\', b','newname':32,'__newname_val':''}"},
        {"sys_write(fd: 3, buf: 0x10 (00:01), count: 2)",
         "{'fd':3,'buf':16,'__buf_val':'00:01','count':2}"},
        {"sys_write(fd: 3, buf: 0x10 (22:2c:20:61:3a, ...) \"\", a:\"..., count: 0x10)",
         "{'fd':3,'buf':16,'__buf_val':'22:2c:20:61:3a, ...','count':16}"},
        {"sys_enter_write: fd: 0x00000003, buf: 0x10 ({0x3,0x0}), count: 0x00000002",
         "{'fd':3,'buf':16,'__buf_val':'{0x3,0x0}','count':2}"},
        {"sys_write(fd: 3, buf: 0x10 (61:62:63) \"a)",
         "{'text':'fd: 3, buf: 0x10 (61:62:63) \\'a'}"},
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        expect_rows(index_lines(formatted(AT(10, "%s"), forms[i][0])),
                    "SELECT replace(fields, '\"', '''') FROM events WHERE ts > 0", forms[i][1]);
    }
}

static struct db *index_open_and_read(const char *name, const char *before)
{
    const char *open =
        formatted(AT(10, "sys_openat(dfd: 4294967196, filename: 8 \"%s\", flags: O_RDONLY)"), name);
    return index_lines(formatted("%s%s%s%s%s", before, open, AT(20, "sys_openat -> 0x3"),
                                 AT(30, "sys_read(fd: 3, buf: 0x10, count: 8)"),
                                 AT(40, "sys_read -> 0x8")));
}

static void a_whole_string_is_a_path(void **state)
{
    (void)state;
    const char *paths = "SELECT name, fd, path FROM syscalls";
    struct db *db = index_open_and_read("/etc/hosts", "");
    expect_rows(db, paths, "openat|3|/etc/hosts; read|3|/etc/hosts");
    expect_rows(db, "SELECT available FROM capabilities WHERE name = 'file_io'", "1");
    expect_rows(index_open_and_read("/etc/ho...", ""), paths, "openat|3|NULL; read|3|NULL");
    expect_rows(index_open_and_read("", ""), paths, "openat|3|NULL; read|3|NULL");
    expect_rows(index_open_and_read("/\xd1.x", ""), paths, "openat|3|NULL; read|3|NULL");
}

static void a_descriptor_outlives_an_exec_by_its_flags(void **state)
{
    (void)state;
    static const char *const lines[] = {
        AT(10, "sys_openat(dfd: 9, filename: 8 \"/a\", flags: O_WRONLY|O_CREAT, mode: 0600)"),
        AT(11, "sys_openat -> 0x3"),
        AT(12, "sys_openat(dfd: 9, filename: 8 \"/b\", flags: O_RDONLY|O_CLOEXEC)"),
        AT(13, "sys_openat -> 0x4"),
        AT(14, "sched_process_exec: filename=/bin/x pid=10 old_pid=10"),
        AT(15, "sys_newfstatat(dfd: 3, filename: 8 \"\", statbuf: 8, flag: 0x1000)"),
        AT(16, "sys_newfstatat -> 0x0"),
        AT(17, "sys_fsync(fd: 4)"),
    };
    const char *text = "";
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        text = formatted("%s%s", text, lines[i]);
    }
    expect_rows(index_lines(text), "SELECT fd, path FROM syscalls WHERE name <> 'openat'",
                "3|/a; 4|NULL");
}

static void numbered_calls_have_no_paths(void **state)
{
    (void)state;
    struct db *db = index_open_and_read("/etc/hosts", AT(01, "sys_enter: NR 39 (0, 0, 0, 0, 0, 0)")
                                                          AT(02, "sys_exit: NR 39 = 10"));
    expect_contains(query_rows(db, "SELECT missing_events FROM capabilities"
                                   " WHERE name = 'file_io' AND NOT available"),
                    "syscalls:* in place of raw_syscalls:*");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_form_gives_the_fields_of_the_binary_event),
        cmocka_unit_test(a_whole_string_is_a_path),
        cmocka_unit_test(a_descriptor_outlives_an_exec_by_its_flags),
        cmocka_unit_test(numbered_calls_have_no_paths),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
