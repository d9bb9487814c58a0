/*
 * Time off the CPU, by thread, state and system call.
 *
 * It leaves out zombies and kernel threads with no work. Unless a thread or process is given, it
 * also leaves out the sleeps of kernel threads, and those that outlast the trace at both ends.
 * lost_dur is the part of total_dur that a loss of events makes uncertain.
 *
 * needs: cpu_usage
 * param: tid tid, only this thread
 * param: pid pid, only this process
 * param: state text, only this state, such as blocked or runnable
 * param: limit rows = 20, the most rows to show
 * choices: state runnable sleeping blocked stopped unknown
 * bars: total_dur
 * spare: max_dur
 */
SELECT (SELECT tid FROM threads WHERE id = thread_id) AS tid,
       (SELECT name FROM threads WHERE id = thread_id) AS thread_name,
       state, syscall, sum(full_ts = ts) AS times, sum(dur) AS total_dur,
       max(iif(status = 'complete', full_dur, NULL)) AS max_dur,
       sum(iif(status = 'lost', dur, 0)) AS lost_dur
FROM thread_states_in(window_start(), window_end())
WHERE (coalesce(:tid, :pid) IS NOT NULL OR state <> 'sleeping' OR NOT (
           (status = 'no_start' AND full_ts + full_dur >= (SELECT dur FROM trace))
           OR thread_id IN (SELECT t.id FROM threads t JOIN mode_names m ON m.id = base_mode_id
                            WHERE m.name = 'kernel')))
      AND state NOT IN ('running', 'idle', 'zombie')
      AND tid = :tid
      AND pid = :pid
      AND state = :state
GROUP BY thread_id, state, syscall
ORDER BY total_dur DESC, thread_id, state, syscall
LIMIT :limit;
