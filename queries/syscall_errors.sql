/*
 * System calls that failed, by process, error and path.
 *
 * path is NULL where the call has none, or the trace does not tell it.
 *
 * needs: syscall_errors
 * param: name text, only this call, such as read
 * param: error text, only this error, such as ENOENT
 * param: tid tid, only this thread
 * param: pid pid, only this process
 * param: limit rows = 20, the most rows to show
 * bars: calls
 */
SELECT pid, coalesce(process_name, '(unknown)') AS process_name, name, error, path,
       count(*) AS calls
FROM main.syscalls
WHERE ts >= window_start() AND ts < window_end() AND ret < 0 AND error IS NOT NULL
      AND name = :name
      AND error = :error
      AND tid = :tid
      AND pid = :pid
GROUP BY process_id, name, error, path
ORDER BY calls DESC, process_id, name, error, path
LIMIT :limit;
