"""The trace behind story.db, in the language of tests/support/script.h. Times are in ms.

A shell starts app, whose main thread waits for a lock while its worker writes to a disk and is
then preempted by hog. Near the end the two threads change CPUs, and some events are lost.
"""

NAMES = "@host stage; @name 10 sh; @name 20 app; @name 21 worker; @name 30 hog\n"
DISK = "dev:u32=8388608 sector:u64=64 nr_sector:u32=8 rwbs:u32=1"
CALL = "lttng_ust_cyg_profile:func_entry addr="
RETURN = "lttng_ust_cyg_profile:func_exit addr="

KERNEL = f"""{NAMES}
0 cpu0 dump 10 10; 0 cpu0 sw 0>10; 0 cpu1 mark
5ms cpu0 fork 10>20; 9ms cpu0 enter wait4; 10ms cpu0 sw 10>20
12ms cpu0 exec 20 /bin/app; 15ms cpu0 spawn 20>21; 17ms cpu1 sw 0>21
20ms cpu0 enter openat dfd=-100 filename=/missing; 21ms cpu0 leave openat -2
22ms cpu0 enter openat dfd=-100 filename='/data/é, "x"'; 24ms cpu0 leave openat 3
30ms cpu0 enter futex uaddr=4096 op=0; 31ms cpu0 sw 20>0
40ms cpu1 enter write fd=3; 41ms cpu1 block_rq_insert {DISK} bytes=4096
42ms cpu1 block_rq_issue {DISK} bytes=4096; 43ms cpu1 sw 21>0 D
58ms cpu1 softirq 4; 59ms cpu1 irq 9 ahci; 61ms cpu1 irq_end 9
62ms cpu1 block_rq_complete {DISK} error=-5; 63ms cpu1 waking 21; 64ms cpu1 softirq_end 4
66ms cpu1 sw 0>21; 70ms cpu1 leave write 4096
100ms cpu1 waking 30; 110ms cpu1 sw 21>30 R next_prio=-11
122ms cpu1 irq 9 ahci; 123ms cpu1 irq_end 9; 130ms cpu1 sw 30>21
135ms cpu1 waking 20; 139ms cpu0 sw 0>20; 140ms cpu0 leave futex 0
145ms cpu0 enter read fd=3; 150ms cpu0 leave read 100
151ms cpu1 signal_generate sig=15 errno=0 code=0 comm=hog pid=30 group=1 result=0
152ms cpu1 power_cpu_frequency state:u32=2400000 cpu_id:u32=1
155ms cpu1 sw 21>0; 160ms cpu0 waking 21; 170ms cpu0 sw 20>21 R; 175ms cpu1 sw 0>20
180ms cpu0 printk_console msg:text='Disk on fire'; 185ms cpu0 module_load name=vfat
186ms cpu0 module_get refcnt=2 name=vfat; 187ms cpu0 odd_fields ratio:f64=0.5 list=[3,4]
190ms..192ms cpu1 lose 3 events; 200ms cpu0 mark; 200ms cpu1 mark
"""

PROGRAM = f"""@host stage; @userspace; @context vpid vtid
13ms cpu0 {CALL}0x1000 ctx.vpid=20 ctx.vtid=20
14ms cpu0 lttng_ust_libc:malloc ptr=0x7000 size=100
19ms cpu0 {CALL}0x2000; 25ms cpu0 lttng_ust_libc:malloc ptr=0x8000 size=1000
26ms cpu0 {RETURN}0x2000; 28ms cpu0 {CALL}0x3000
29ms cpu0 lttng_ust_pthread:pthread_mutex_lock_req mutex=4096
141ms cpu0 lttng_ust_pthread:pthread_mutex_lock_acq mutex=4096
142ms cpu0 {RETURN}0x3000; 143ms cpu0 lttng_ust_libc:free ptr=0x8000
165ms cpu0 {RETURN}0x1000
"""

# A resume point holds the state machine only if it stands after a whole batch of 4,096 events.
LONG_KERNEL = KERNEL + "201ms cpu1 sw 20>30 R; 201ms cpu1 sw 30>20;"
LONG_KERNEL += "202ms cpu0 mark;" * 4096 + "205ms cpu0 mark"
LONG_PROGRAM = PROGRAM + f"166ms cpu0 {CALL}0x4000; 205ms cpu0 mark"

SEQUEL = f"""{NAMES}
210ms cpu0 sw 21>0; 220ms cpu1 waking 21; 230ms cpu1 sw 20>21 D; 240ms cpu0 mark
"""
