/*
 * Waits for locks, by the stack that waited.
 *
 * kind is futex for a wait in the kernel, and library for a traced call, whether or not it slept.
 * locks counts the addresses waited for. lost_dur is the part of total_dur that a loss of events
 * makes uncertain. Unless a lock, thread or process is given, waits with no stack are left out.
 *
 * needs: lock_waits
 * needs: off_cpu_stacks stack_rows
 * param: address text, only this lock, as lock_contention gives it
 * param: tid tid, only this thread
 * param: pid pid, only this process
 * param: frames integer = 6, the most frames to show of the kernel and of the program; 0 for all
 * param: limit rows = 20, the most rows to show
 * spare: process_name kind max_dur locks lost_dur stack_id
 */
WITH worst AS MATERIALIZED (
    SELECT process_id, pid, process_name, kind, stack_id, count(DISTINCT address) AS locks,
           sum(full_ts = ts AND status <> 'no_start') AS waits, sum(dur) AS total_dur,
           max(iif(status = 'complete', full_dur, NULL)) AS max_dur,
           sum(iif(status = 'lost', dur, 0)) AS lost_dur
    FROM lock_waits_in(window_start(), window_end())
    WHERE coalesce(stack_id, :address, :tid, :pid) IS NOT NULL
      AND address = :address
      AND tid = :tid
      AND pid = :pid
    GROUP BY process_id, kind, stack_id
    ORDER BY total_dur DESC, process_id, kind, stack_id
    LIMIT :limit
)
SELECT pid, coalesce(process_name, '(unknown)') AS process_name, kind, locks, waits, total_dur,
       max_dur, lost_dur, stack_id, coalesce(fmt_stack(stack_id, :frames), '(unknown)') AS stack
FROM worst
ORDER BY total_dur DESC, process_id, kind, stack_id;
