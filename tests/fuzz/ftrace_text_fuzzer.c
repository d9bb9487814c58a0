/* ftrace's text, as tracefs, trace-cmd report, atrace and systrace give it. */
#include <zlib.h>

#include "common/memory.h"
#include "tests/fuzz/fuzz.h"

static const char scheduler[] =
    "# tracer: nop\n#\n# entries-in-buffer/entries-written: 9/12   #P:2\n"
    "  <idle>-0 (-----) [000] d..2. 5.000000: sched_switch: prev_comm=swapper/0 prev_pid=0 "
    "prev_prio=120 prev_state=R ==> next_comm=sh next_pid=10 next_prio=120\n"
    "  sh-10 (   10) [000] ..... 5.000001: sys_enter: NR 56 (3, 7ffd00001000, 8, 0, 0, 0)\n"
    "  sh-10 (   10) [000] ..... 5.000002: task_newtask: pid=11 comm=sh clone_flags=100 "
    "oom_score_adj=0\n"
    "  sh-10 (   10) [000] ..... 5.000003: sched_process_fork: comm=sh pid=10 child_comm=sh "
    "child_pid=11\n"
    "  sh-10 (   10) [000] dN.2. 5.000004: sched_wakeup_new: comm=sh pid=11 prio=120 "
    "target_cpu=001\n"
    "  sh-10 (   10) [000] ..... 5.000005: sys_exit: NR 56 = 11\n"
    "##### CPU 1 buffer started ####\n"
    "  <...>-11 (   11) [001] ..... 5.000006: sched_process_exec: filename=/a pid=11 old_pid=11\n"
    "CPU:0 [LOST 7 EVENTS]\n"
    "  a-11 (   11) [001] ..... 5.000007: sched_process_exit: comm=a pid=11 prio=120\n"
    "  sh-10 (   10) [000] d..2. 5.000008: sched_switch: prev_comm=sh prev_pid=10 prev_prio=120 "
    "prev_state=D ==> next_comm=swapper/0 next_pid=0 next_prio=120\n";

static const char devices[] =
    "dd-7 [001] 1.000001: sys_read(fd: 3, buf: 8000, count: 8)\n"
    "dd-7 [001] 1.000001: sys_openat(dfd: 9, filename: 8 \"/a\", flags: O_RDWR, mode: 0644)\n"
    "dd-7 [001] 1.000001: sys_write(fd: 3, buf: 0x10 (68:69, ...) \"hi\"..., count: 0x10)\n"
    "dd-7 [001] 1.000002: block_rq_issue: 8,0 R 4096 () 64 + 8 [dd]\n"
    "dd-7 [001] d.h1 1.000003: irq_handler_entry: irq=9 name=ahci\n"
    "dd-7 [001] d.h1 1.000004: irq_handler_exit: irq=9 ret=handled\n"
    "dd-7 [001] ..s1 1.000005: softirq_entry: vec=4 [action=BLOCK]\n"
    "dd-7 [001] ..s1 1.000006: block_rq_complete: 8,0 R () 64 + 8 be,0,4 [-5]\n"
    "dd-7 [001] 1.000007: sys_read -> 0xfffffff5\n"
    "dd-7 [001] 1.000008: schedule <-do_idle\n"
    "dd-7 [001] 1.000009: <stack trace>\n => schedule+0x1/0x9 <ffffffff81000010>\n => do_idle\n"
    "dd-7 [001] 1.000010: <user stack trace>\n => /bin/dd[+0x10] <0000000000401000>\n"
    "dd-7 [001] 1.000011: tracing_mark_write: B|7|draw\n"
    "dd-7 [001] 1.000012: tracing_mark_write: E|7\n"
    "not an event\n"
    "dd-7 [001] 1.000013: other: comm=a pid=1 b pid=2 at=0x10 p=0000000012345678 why=two words";

static const char report[] =
    "version = 6\nCPU 1 is empty\ncpus=2\n"
    " <idle>-0 [000] 5.000000000: sched_switch:   swapper/0:0 [120] R ==> sh:10 [120]\n"
    " sh-10 [000] 5.000010000: sys_enter_read:  fd: 0x00000003, buf: 0x8000\n"
    " sh-10 [000] 5.000020000: (+41) sched_wakeup: a:11 [120] success=1 CPU:001\n"
    "b: CPU:0 [7 EVENTS DROPPED]\n"
    "b:               sh-10    [000] 5.000030000: other: comm=ARRAY[73, 68, 00, 7f]\n"
    " sh-10 [000] 5.000035000: kernel_stack: <stack trace >\n=> schedule (ffffffff81000010)\n"
    "b:       sh-10   0d..2 5.000040000: sched_switch: sh:10 [120] W ==> swapper/0:0 [120]\n";

static const char page[] = "<!DOCTYPE html>\n<!-- BEGIN TRACE -->\n<script>var data = \"\\\n"
                           "# tracer: nop\\n\\\n"
                           "a-1 [000] 1.0: cpu_idle: state=1 cpu_id=0\\n\\\n"
                           "\\n\";\n</script>\n";

static const char terminal[] = "\033]0;title\a\033[1;32m$\033[0m cat trace\r\n"
                               "a-1 [000] 1,5: \033[01;31m\033[Ktick\033[m\033[K: n=1\r\n";

static const char utf16[] = "\xff\xfe"
                            "a\0-\0\x31\0 \0[\0\x30\0]\0 \0\x31\0.\0\x30\0:\0 \0t\0:\0\r\0\n\0";

static void add_compressed_by_atrace(const char *text)
{
    char packed[sizeof devices] = "TRACE:\n";
    const size_t start = strlen(packed);
    uLongf length = sizeof packed - start;
    fuzz_check(compress((Bytef *)packed + start, &length, (const Bytef *)text, strlen(text)) ==
               Z_OK);
    fuzz_add_seed((struct text){packed, start + length});
}

void fuzz_make_seeds(void)
{
    const char *const seeds[] = {scheduler, devices, report, page, terminal};
    for (size_t i = 0; i < COUNT_OF(seeds); i++) {
        fuzz_add_seed(text_of(seeds[i]));
    }
    fuzz_add_seed((struct text){utf16, sizeof utf16 - 1});
    add_compressed_by_atrace(devices);
}

bool fuzz_try(struct text input)
{
    return fuzz_trace(fuzz_write_file(input));
}
