/*
 * Time off the CPU, by the stack at which a thread left it.
 *
 * It leaves out zombies and kernel threads with no work, and unless a thread or process is given,
 * the time that has no stack. lost_dur is the part of total_dur that a loss of events makes
 * uncertain.
 *
 * needs: off_cpu_stacks
 * param: state text, only this state, such as blocked or runnable
 * param: tid tid, only this thread
 * param: pid pid, only this process
 * param: frames integer = 6, the most frames to show of the kernel and of the program; 0 for all
 * param: limit rows = 20, the most rows to show
 * choices: state runnable sleeping blocked stopped unknown
 * spare: times pid max_dur lost_dur stack_id
 */
WITH longest AS MATERIALIZED (
    SELECT process_id, pid, coalesce(process_name, min(thread_name), '(unknown)') AS program, state,
           stack_id, sum(full_ts = ts) AS times, sum(dur) AS total_dur,
           sum(iif(status = 'lost', dur, 0)) AS lost_dur,
           max(full_dur) FILTER (WHERE status = 'complete') AS max_dur
    FROM thread_states_in(window_start(), window_end())
    WHERE coalesce(stack_id, :tid, :pid) IS NOT NULL AND state NOT IN ('running', 'idle', 'zombie')
      AND state = :state
      AND tid = :tid
      AND pid = :pid
    GROUP BY process_id, iif(process_id IS NULL, thread_id, 0), state, stack_id
    ORDER BY total_dur DESC, process_id, program, state, stack_id
    LIMIT :limit
)
SELECT pid, program AS process_name, state, times, total_dur, max_dur, lost_dur, stack_id,
       coalesce(fmt_stack(stack_id, :frames), '(unknown)') AS stack
FROM longest
ORDER BY total_dur DESC, process_id, program, state, stack_id;
