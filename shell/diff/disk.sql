SELECT 'disk' AS area, device || ' ' || operation AS subject, sum(dur) AS cost_dur,
       sum(dur) AS total_dur, count(*) AS requests, sum(bytes) AS bytes, sum(ret <> 0) AS errors,
       round(median(latency)) AS p50_dur, round(percentile(latency, 99)) AS p99_dur
FROM (
    SELECT device, operation, dur, bytes, ret,
           iif(status = 'complete', full_dur, NULL) AS latency
    FROM block_requests_in(window_start(), window_end())
)
GROUP BY 2
