/*
 * The locks that threads waited on longest.
 *
 * A wait of the kind futex may be for a mutex, but also a condition variable or a join. One of the
 * kind library is a traced call, whether or not it slept, and includes its futex waits. max_ts is
 * when the longest wait that was seen whole began. lost_dur is the part of total_dur that a loss of
 * events makes uncertain.
 *
 * needs: lock_waits
 * param: tid tid, only this thread
 * param: pid pid, only this process
 * param: limit rows = 20, the most rows to show
 * bars: total_dur
 * spare: kind max_ts threads
 */
SELECT pid, coalesce(process_name, '(unknown)') AS process_name,
       coalesce(address, '(unknown)') AS address, count(DISTINCT thread_id) AS threads,
       sum(full_ts = ts AND status <> 'no_start') AS waits,
       iif(status = 'complete', full_ts, NULL) AS max_ts,
       max(iif(status = 'complete', full_dur, NULL)) AS max_dur, sum(dur) AS total_dur,
       sum(iif(status = 'lost', dur, 0)) AS lost_dur, kind
FROM lock_waits_in(window_start(), window_end()) w
WHERE true
      AND tid = :tid
      AND pid = :pid
GROUP BY process_id, w.address, kind
ORDER BY total_dur DESC, process_id, address, kind
LIMIT :limit;
