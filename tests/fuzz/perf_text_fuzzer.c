/* What perf script prints. */
#include "common/memory.h"
#include "tests/fuzz/fuzz.h"

static const char *const seeds[] = {
    "# ========\n# hostname : box\n# os release : 6.1.0\n# arch : x86_64\n"
    " sh 0/0 [000] 0.000000: PERF_RECORD_COMM: sh:10/10\n"
    " swapper 0/0 [000] 5.000000: sched:sched_switch: prev_comm=swapper/0 prev_pid=0 "
    "prev_prio=120 prev_state=R ==> next_comm=sh next_pid=10 next_prio=120\n"
    "\tffffffff810d47be schedule+0x1e ([kernel.kallsyms])\n\n"
    " sh 10/10 [000] 5.000010: raw_syscalls:sys_enter: NR 0 (3, 0, 8, 0, 0, 0)\n"
    " sh 10/10 [000] 5.000020: PERF_RECORD_LOST lost 4\n"
    " sh 10/10 [000] 5.000030: syscalls:sys_exit_read: 0xfffffffffffffff5\n"
    " sh 10/10 [000] 5.000035: sched:sched_waking: comm=a pid=11 prio=120 target_cpu=001\n"
    " :-1 10/-1 [000] 5.000040: sched:sched_switch: sh:10 [120] X ==> swapper/0:0 [120]\n",

    "my app  20 160.821830:    1003009 cpu-clock:pH: \n"
    "\tffffffff819a01e1 walk+0x111 ([kernel.kallsyms])\n"
    "  lib/tree.c:12\n"
    "\t    7fb3d11b9ad7 f(int (*)())+0x2 (inlined)\n"
    "\t    7fb3d11b9ad7 [unknown] (/lib/a (deleted))\n\n"
    "my app  20 160.821840:    7 cycles:u:            401000 main+0x4 (/bin/app)\n"
    "        21 160.821850: cpu/mem-loads/:     7ffd0000 [unknown] ([stack])           401000 "
    "main (/bin/app)\n"
    "my app  20 160.821860: 1 mem:0x1000:w: \n\t401000 mai",

    " sh 1 [000] 1.0: sched:sched_switch: prev_comm=sh prev_pid=10 prev_prio=120 prev_state=S "
    "==> next_comm=a next_pid=11 next_prio=120\n"
    " a 2 [000] 2.0: sched:sched_process_fork: comm=a pid=11 child_comm=a child_pid=12\n",
};

void fuzz_make_seeds(void)
{
    for (size_t i = 0; i < COUNT_OF(seeds); i++) {
        fuzz_add_seed(text_of(seeds[i]));
    }
}

bool fuzz_try(struct text input)
{
    return fuzz_trace(fuzz_write_file(input));
}
