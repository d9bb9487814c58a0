/*
 * Each process's heap over time.
 *
 * It counts the bytes asked for in the blocks that the process was seen to allocate, so not those
 * from before the trace or from its parent. live_bytes is at the end of a bucket, and
 * doubtful_bytes the part of it whose free may have been lost. After the first, a bucket in which
 * nothing changed has no row. An exit or an exec empties the heap.
 *
 * needs: allocations
 * param: width duration, of a bucket; by default a round one that gives up to 20
 * param: pid pid, only this process
 * param: limit rows = 1000, the most rows to show
 * bars: peak_bytes
 * spare: allocations doubtful_bytes allocated_bytes
 */
WITH RECURSIVE
span (first_ts, last_ts) AS MATERIALIZED (SELECT window_start(), min(window_end(), dur) FROM trace),
widths (ns) AS (
    VALUES (1), (2), (5) UNION ALL SELECT ns * 10 FROM widths WHERE ns < 1e17
),
bucket (width) AS MATERIALIZED (
    SELECT coalesce(:width, min(ns)) FROM widths, span WHERE ns >= (last_ts - first_ts) / 20.0
),
-- A block adds its bytes as it comes, and takes them away as it goes, unless it outlasts the span.
changes AS (
    SELECT process_id, iif(sign > 0, ts, ts + dur) AS change_ts, sign * bytes AS change,
           sign > 0 AND full_ts = ts AS is_new, freed_ts IS NULL AND status = 'lost' AS is_doubtful
    FROM allocations_in(window_start(), window_end())
    CROSS JOIN (SELECT 1 AS sign UNION ALL SELECT -1)
    WHERE NOT is_inherited
      AND (sign > 0 OR ts + dur < (SELECT last_ts FROM span) OR freed_ts < window_end())
      AND pid = :pid
),
levels AS (
    SELECT *, sum(change) OVER (PARTITION BY process_id ORDER BY change_ts) AS level FROM changes
),
buckets AS (
    SELECT process_id, change_ts - (change_ts - first_ts) % width AS bucket_ts,
           min(change_ts) AS first_change,
           sum(is_new) AS allocations, sum(is_new * change) AS allocated_bytes,
           sum(change) AS change, sum(is_doubtful * change) AS doubtful_change, max(level) AS highest
    FROM levels CROSS JOIN span CROSS JOIN bucket
    GROUP BY process_id, bucket_ts
)
SELECT pid, coalesce(name, '(unknown)') AS process_name, bucket_ts AS ts, allocations, allocated_bytes,
       sum(change) OVER so_far AS live_bytes, sum(doubtful_change) OVER so_far AS doubtful_bytes,
       max(highest, iif(first_change > bucket_ts, sum(change) OVER so_far - change, 0)) AS peak_bytes
FROM buckets LEFT JOIN processes p ON p.id = process_id
WINDOW so_far AS (PARTITION BY process_id ORDER BY bucket_ts)
ORDER BY process_id, bucket_ts
LIMIT :limit;
