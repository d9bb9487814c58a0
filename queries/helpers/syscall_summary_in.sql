-- The whole trace has its summary ready. Any other window is summed up from its rows.
WITH whole (is_whole) AS (SELECT :from = 0 AND :to > dur FROM main.trace)
SELECT name, calls, errors, incomplete, total_dur, min_dur, p50_dur, p90_dur, p99_dur, max_dur
FROM main.syscall_summary WHERE (SELECT is_whole FROM whole)
UNION ALL
SELECT name, count(*),
       iif(EXISTS (SELECT 1 FROM main.syscall_summary WHERE errors IS NULL), NULL, count(error)),
       count(*) - count(latency), sum(dur), min(latency),
       CAST(round(percentile(latency, 50)) AS INTEGER),
       CAST(round(percentile(latency, 90)) AS INTEGER),
       CAST(round(percentile(latency, 99)) AS INTEGER), max(latency)
FROM (
    SELECT name, error, dur, iif(status = 'complete', full_dur, NULL) AS latency
    FROM syscalls_in((SELECT iif(is_whole, NULL, :from) FROM whole), :to)
)
GROUP BY name
