#include "tests/support/random_script.h"

#include "tests/support/transcript.h"
#include "tests/support/user_script.h"

enum {
    FIRST_TID = 10,
    TIDS = 6,
};

/*
 * Scripts are drawn from these. '%' stands
 * for any tid, '$' for a digit from 1 to 4, and '>' first for a switch from the CPU's thread.
 */
static const char *const kernel_events[] = {
    ">%",
    ">% R",
    ">% D",
    ">0",
    ">% X",
    ">% Z",
    "sw %>%",
    ">% prev_state=4096",
    "waking %",
    "wakeup %",
    "wakeup_new %",
    "fork %>%",
    "spawn %>%",
    "exit %",
    "free %",
    "sched_process_fork parent_tid=% child_tid=%",
    "exec % /no/app$",
    "dump % % %",
    "lttng_statedump_process_state tid=% pid=% file_table_address=$",
    "lttng_statedump_process_pid_ns tid=% vtid=$ ns_level=1",
    "lttng_statedump_file_descriptor file_table_address=$ fd=$ filename=/dumped$",
    "enter openat dfd=-100 filename=file$ flags=0x80000",
    "leave openat $",
    "enter chdir filename=/folder$",
    "leave chdir 0",
    "call read fd=$",
    "call close fd=$",
    "call dup $ fildes=$",
    "call write -$",
    "call socket $",
    "call getpid %",
    "enter execve",
    "enter clone clone_flags=0x10600",
    "enter clone clone_flags=0x8000",
    "leave clone %",
    "syscall_entry_unknown id=99$",
    "enter futex uaddr=0x$0 op=0",
    "leave futex 0",
    "enter mmap addr=0 len=100 prot=5 fd=$ offset=0x$000",
    "leave mmap 0x$000",
    "irq $ line$",
    "irq_end $",
    "softirq $",
    "softirq_end $",
    "timer_hrtimer_expire_entry",
    "block_rq_insert dev=1 sector=$ nr_sector=8 rwbs=4",
    "block_rq_issue dev=1 sector=$ nr_sector=8 rwbs=4",
    "block_rq_requeue dev=1 sector=$ nr_sector=8 rwbs=4",
    "block_rq_complete dev=1 sector=$ nr_sector=8 error=0 rwbs=4",
    "lttng_statedump_block_device dev=$ diskname=disk$",
    "printk_console msg=' piece $'",
    "printk_console msg=''",
    "power_cpu_frequency state=$",
    "power_cpu_idle state=$",
};

static const char *const user_events[] = {
    ENTER "0x$01$ call_site=0x$02$",
    ENTER "0x$010",
    LEAVE "0x$01$",
    LEAVE "0x$010",
    "lttng_ust_libc:malloc size=$ ptr=0x$0",
    "lttng_ust_libc:malloc size=$ ptr=0x$0",
    "lttng_ust_libc:realloc size=$ in_ptr=0x$0 ptr=0x$0",
    "lttng_ust_libc:free ptr=0x$0",
    "lttng_ust_pthread:pthread_mutex_lock_req mutex=0x$0",
    "lttng_ust_pthread:pthread_mutex_lock_acq status=0 mutex=0x$0",
    "lttng_ust_statedump:start",
    "lttng_ust_statedump:bin_info baddr=0x$000 memsz=0x100 path=/no/app$ has_build_id=1",
    "lttng_ust_statedump:build_id baddr=0x$000 build_id=[1,$]",
    "lttng_ust_dl:dlopen baddr=0x$000 memsz=0x100 path=/no/lib$.so",
    "lttng_ust_dl:dlclose baddr=0x$000",
};

static int any_tid(struct author *author)
{
    return FIRST_TID + (int)random_below(&author->seed, TIDS);
}

static void write_event(struct author *author, struct buffer *script, int cpu, const char *pattern)
{
    if (*pattern == '>') {
        int next = pattern[1] == '%' ? any_tid(author) : 0;
        buffer_printf(script, "sw %d>%d", author->running[cpu], next);
        author->running[cpu] = next;
        pattern += 2;
    }
    for (; *pattern; pattern++) {
        if (*pattern == '%') {
            buffer_append_integer(script, any_tid(author));
        } else if (*pattern == '$') {
            buffer_append_integer(script, 1 + (int64_t)random_below(&author->seed, 4));
        } else {
            buffer_append_char(script, *pattern);
        }
    }
}

static void write_statement(struct author *author, int ts)
{
    int cpu = (int)random_below(&author->seed, RANDOM_SCRIPT_CPUS);
    bool is_user = random_below(&author->seed, 3) == 0;
    struct buffer *script = is_user ? &author->user : &author->kernel;
    if (author->has_losses && random_below(&author->seed, 60) == 0) {
        buffer_printf(script, "%d..%d cpu%d lose 1 %s;", ts, ts + 5, cpu,
                      random_below(&author->seed, 2) ? "events" : "packets");
        return;
    }
    buffer_printf(script, "%d cpu%d ", ts, cpu);
    if (is_user) {
        write_event(author, script, cpu,
                    user_events[random_below(&author->seed, COUNT_OF(user_events))]);
        int tid = author->running[cpu] ? author->running[cpu] : any_tid(author);
        buffer_printf(script, " ctx.vpid=%d ctx.vtid=%d ctx.ip=0x1020;", tid, tid);
    } else {
        write_event(author, script, cpu,
                    kernel_events[random_below(&author->seed, COUNT_OF(kernel_events))]);
        buffer_append_char(script, ';');
    }
}

struct author author_new(uint64_t seed)
{
    struct author author = {.seed = seed, .has_losses = seed % 3 == 0};
    buffer_append_string(&author.user, "@userspace; @context vpid vtid ip;");
    if (seed % 5 == 0) {
        buffer_append_string(&author.kernel,
                             "@context callstack_kernel:sequence callstack_user:sequence;"
                             "0 cpu0 mark ctx.callstack_kernel=[17] ctx.callstack_user=[4112];");
    }
    return author;
}

void author_write(struct author *author, int first_ts, int count)
{
    for (int i = 0; i < count; i++) {
        write_statement(author, first_ts + 10 * i);
    }
}

const char *author_publish(struct author *author)
{
    const char *folder = new_scratch_folder();
    write_script_to(path_in(folder, "kernel"), buffer_string(&author->kernel));
    write_script_to(path_in(folder, "user"), buffer_string(&author->user));
    buffer_free(&author->kernel);
    buffer_free(&author->user);
    return folder;
}
