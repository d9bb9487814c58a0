/*
 * The distribution of disk request latencies.
 *
 * It counts the requests that were seen whole, from low_dur up to but not including high_dur.
 *
 * needs: block_io
 * param: device text, only this disk, such as sda or 8:0
 * param: operation text, only read, write, flush, discard or other
 * choices: operation read write flush discard other
 * bars: requests
 */
WITH RECURSIVE
counts (low_dur, requests) AS MATERIALIZED (
    SELECT log2_bucket(full_dur), count(*)
    FROM block_requests_in(window_start(), window_end())
    WHERE status = 'complete' AND full_ts = ts
      AND device = :device
      AND operation = :operation
    GROUP BY 1
),
buckets (low_dur) AS (
    SELECT * FROM (SELECT low_dur FROM counts ORDER BY low_dur LIMIT 1)
    UNION ALL
    SELECT max(1, 2 * low_dur) FROM buckets WHERE low_dur < (SELECT max(low_dur) FROM counts)
)
SELECT low_dur, max(1, 2 * low_dur) AS high_dur, coalesce(requests, 0) AS requests
FROM buckets LEFT JOIN counts USING (low_dur)
ORDER BY low_dur;
