/*
 * Each disk's requests, bytes and latency, by operation.
 *
 * Latency runs from issue to completion, and is of the requests that were seen whole.
 *
 * needs: block_io
 * param: device text, only this disk, such as sda or 8:0
 * param: pid pid, only this process
 * spare: errors
 */
WITH requests AS (
    SELECT device, operation, bytes, ret, full_ts = ts AS begins_here,
           iif(status = 'complete', full_dur, NULL) AS latency
    FROM block_requests_in(window_start(), window_end())
    WHERE true
      AND device = :device
      AND pid = :pid
)
SELECT device, operation, sum(begins_here) AS requests, sum(iif(begins_here, bytes, 0)) AS bytes,
       sum(begins_here AND ret <> 0) AS errors,
       CAST(round(median(latency)) AS INTEGER) AS p50_dur,
       CAST(round(percentile(latency, 99)) AS INTEGER) AS p99_dur, max(latency) AS max_dur
FROM requests
GROUP BY device, operation
ORDER BY device, operation;
