/*
 * A small kernel trace, written out inside a test. With tests/support/database.h:
 *
 *     struct db *db = index_script("0   cpu0 sw 0>10;"
 *                                  "100 cpu0 enter openat dfd=-100 filename=/a;"
 *                                  "150 cpu0 leave openat 3;");
 *     expect_rows(db, "SELECT tid, ts, dur, path FROM syscalls", "10|100|50|/a");
 *
 * A statement ends at a semicolon or a newline. Quotes ('...') keep these and spaces in a word.
 * The database counts time from the first event, so a script that starts at 0 finds its own times.
 *
 * Events
 *     TIME cpuN NAME FIELD=VALUE...
 *
 * An event has just the fields that are written. A number (12, -100, 0x80000) is an s64, a list
 * ([3,4]) an array, and anything else or anything quoted a string; a field named *comm is a comm.
 * FIELD:TYPE=VALUE picks one of s8 to s64, u8 to u64, f32, f64, string, comm, text, array (of s32),
 * array64, sequence, task_state and clone_flags (see enum ctf_kind). ctx.NAME=VALUE sets a context,
 * which keeps that value on that CPU until it is set again; a sequence lasts for one event.
 *
 * Shorthands, which stand for the events of a recent LTTng. After one, FIELD=VALUE adds or
 * replaces a field and -FIELD takes one away.
 *     sw PREV>NEXT [STATE]     STATE is a number or one of R R+ S D T t X Z P I; S if left out
 *     waking TID               wakeup TID               wakeup_new TID
 *     fork PARENT>CHILD        a new process
 *     spawn LEADER>CHILD       a new thread
 *     exec TID FILE            exit TID                 free TID
 *     dump TID PID [PPID]      a sleeping thread in the state dump
 *     enter CALL               leave CALL [RET]         call CALL [RET], both in the same instant
 *     irq NUMBER NAME          irq_end NUMBER           softirq VEC            softirq_end VEC
 *     mark                     an event that means nothing
 *
 * Packets and losses. Every stream runs from the earliest time in the script to the latest.
 *     TIME cpuN begin                  the open packet begins here instead
 *     TIME cpuN packet [DISCARDED]     the packet ends, having counted so many more discards
 *     FROM..TO cpuN lose N events
 *     FROM..TO cpuN lose N packets
 *
 * Settings
 *     @tracer 2.13.9    @kernel 6.1.0    @host NAME    @channel NAME    @cpus N    @userspace
 *     @context NAME[:TYPE]...            @metadata text|packets|ctf2     @channel_id N
 *     @big_endian       @compact_headers @counter_bits 32               @packets_per_file N
 *     @recording NAME   gives the same UUID in any folder
 *     @name TID NAME    what shorthands call the thread from here on, in place of t10 or swapper/0
 */
#pragma once

/* Writes the trace into a new scratch folder and gives its path. A faulty script fails the test. */
const char *write_script(const char *text);

/* The same into `folder`, whose parent exists. */
void write_script_to(const char *folder, const char *text);
