/* The stream files of a kernel and a user-space trace, under metadata such as LTTng writes. */
#include <sys/stat.h>

#include "tests/fuzz/fuzz.h"
#include "tests/support/database.h"
#include "tests/support/script.h"
#include "tests/support/transcript.h"

#define REQUEST " dev:u32=1 sector:u64=8 nr_sector:u32=8 rwbs:u32=4"

static const char kernel_script[] =
    "@recording kernel; @channel c; @packets_per_file 2;"
    "@context tid:s32 callstack_kernel:sequence;"
    "0 cpu0 dump 10 10 1; 1 cpu0 lttng_statedump_file_descriptor pid:s32=10 fd:s32=3 filename=/a;"
    "2 cpu0 sw 0>10; 3 cpu0 call openat 4 dfd:s32=-100 filename=/b flags:s32=0 ctx.tid=10;"
    "4 cpu1 sw 0>11; 5 cpu0 fork 10>12; 6 cpu0 wakeup_new 12; 7 cpu0 packet;"
    "8 cpu0 enter read fd:u32=4; 9 cpu0 block_rq_issue" REQUEST "; 10 cpu0 sw 10>12 D;"
    "11 cpu1 irq 9 disk ctx.tid=11; 12 cpu1 block_rq_complete" REQUEST " error:s32=0;"
    "13 cpu1 waking 10 ctx.callstack_kernel=[16,32]; 14 cpu1 irq_end 9; 15 cpu1 packet 3;"
    "16 cpu1 softirq 1; 17 cpu1 softirq_end 1; 18 cpu0 exec 12 /c ctx.tid=12; 19 cpu0 packet;"
    "20 cpu0 enter futex uaddr:u64=64 op:s32=0; 21 cpu0 exit 12; 22 cpu0 sw 12>10 X;"
    "23 cpu0 leave read 5 ctx.tid=10; 24 cpu0 free 12; 25 cpu0 sw 10>0;"
    "26 cpu1 signal_generate sig:s32=9 pid:s32=10; 27 cpu1 power_cpu_idle state:u32=2 cpu_id:u32=1;"
    "28 cpu1 other r:f64=1.5 t:text=ab a:array=[1,2] f:clone_flags=17";

static const char user_script[] =
    "@recording user; @channel c; @userspace; @compact_headers; @context vpid:s32 vtid:s32;"
    "3 cpu0 lttng_ust_statedump:bin_info baddr=4096 memsz=256 path=/c ctx.vpid=10 ctx.vtid=10;"
    "4 cpu0 lttng_ust_cyg_profile:func_entry addr=4100;"
    "5 cpu0 lttng_ust_libc:malloc size=8 ptr=16; 6 cpu0 packet;"
    "7 cpu0 lttng_ust_pthread:pthread_mutex_lock_req mutex=64;"
    "23 cpu0 lttng_ust_pthread:pthread_mutex_lock_acq mutex=64 status:s32=0;"
    "24 cpu0 lttng_ust_libc:free ptr=16; 25 cpu0 lttng_ust_cyg_profile:func_exit addr=4100";

static const char *const names[] = {"kernel/c_0_0", "kernel/c_0_1", "kernel/c_1_0", "ust/c_0",
                                    NULL};

static const char *whole_session(void)
{
    static const char *session;
    if (!session) {
        session = new_scratch_folder();
        write_script_to(path_in(session, "kernel"), kernel_script);
        write_script_to(path_in(session, "ust"), user_script);
    }
    return session;
}

void fuzz_make_seeds(void)
{
    fuzz_add_seed_files(whole_session(), names);
}

static void copy_metadata(const char *session, const char *domain)
{
    const char *folder = path_in(session, domain);
    struct text metadata = contents_of(path_in(path_in(whole_session(), domain), "metadata"));
    mkdir(folder, 0755);
    write_test_file(path_in(folder, "metadata"), metadata.data, metadata.length);
}

bool fuzz_try(struct text input)
{
    static bool has_metadata;
    const char *session = fuzz_write_files(input, names);
    if (!has_metadata) {
        copy_metadata(session, "kernel");
        copy_metadata(session, "ust");
        has_metadata = true;
    }
    return fuzz_trace(session);
}
