/*
 * Functions by their own and total time, from spans or samples.
 *
 * A total includes the callees, and counts recursion once. Spans measure elapsed time, and give
 * the calls whose entry was seen, the split of the total as far as the switches show it, and as
 * lost_dur the part of self_dur that a loss makes uncertain. An event that is not a time, such as
 * cycles, has self_count and total_count. samples are those taken in the function itself.
 *
 * needs: spans samples sample_rows
 * param: event event, spans, or an event of samples; by default a profiler's, else spans
 * param: function text, only names that match this pattern, such as parse_*
 * param: by text = self, the order, self or total
 * param: tid tid, only this thread
 * param: pid pid, only this process
 * param: limit rows = 20, the most rows to show
 * choices: by self total
 * bars: self_percent 100
 * spare: self_dur total_dur self_count total_count calls running_dur blocked_dur runnable_dur samples total_percent object lost_dur event
 */
WITH
source AS MATERIALIZED (
    SELECT event, unit = 'ns' AS is_time FROM profiles_in(window_start(), window_end())
    WHERE event = coalesce(:event, event) LIMIT 1
),
by_stack AS MATERIALIZED (
    SELECT coalesce(stack_id, 0) AS id, sum(weight) AS weight, sum(samples) AS samples,
           sum(calls) AS calls, sum(lost_dur) AS lost_dur, sum(running_dur) AS running_dur,
           sum(runnable_dur) AS runnable_dur, sum(blocked_dur) AS blocked_dur
    FROM profile_in(window_start(), window_end(), (SELECT event FROM source))
    WHERE true
      AND tid = :tid
      AND pid = :pid
    GROUP BY stack_id
),
-- A join would take quadratic time: the planner expects few rows, and builds no index.
nodes AS (
    SELECT max(function_id) AS function_id, max(self) AS self, max(total) AS total,
           max(is_recursive) AS is_recursive, max(samples) AS samples, max(calls) AS calls,
           max(lost_dur) AS lost_dur, max(running_dur) AS running_dur,
           max(runnable_dur) AS runnable_dur, max(blocked_dur) AS blocked_dur
    FROM (
        SELECT *, NULL AS function_id, NULL AS self, NULL AS total, NULL AS is_recursive
        FROM by_stack
        UNION ALL
        SELECT stack_id, NULL, NULL, NULL, NULL, NULL, NULL, NULL, function_id, self, total,
               is_recursive
        FROM call_tree((SELECT json_group_object(CAST(id AS TEXT), weight) FROM by_stack))
    )
    GROUP BY id
),
by_function AS (
    SELECT function_id, sum(self) AS own, sum(total * NOT is_recursive) AS whole,
           sum(samples) AS samples, sum(calls) AS calls, sum(lost_dur) AS lost_dur,
           sum(running_dur) FILTER (WHERE NOT is_recursive) AS running_dur,
           sum(runnable_dur) FILTER (WHERE NOT is_recursive) AS runnable_dur,
           sum(blocked_dur) FILTER (WHERE NOT is_recursive) AS blocked_dur
    FROM nodes
    GROUP BY function_id
)
SELECT coalesce(f.name, '[unknown]') AS function,
       iif(is_time, own, NULL) AS self_dur, iif(is_time, whole, NULL) AS total_dur,
       iif(is_time, NULL, own) AS self_count, iif(is_time, NULL, whole) AS total_count,
       round(100.0 * own / (SELECT total(weight) FROM by_stack), 1) AS self_percent,
       round(100.0 * whole / (SELECT total(weight) FROM by_stack), 1) AS total_percent,
       calls, iif(event = 'spans', NULL, coalesce(samples, 0)) AS samples,
       running_dur, runnable_dur, blocked_dur, lost_dur, event, f.object
FROM by_function CROSS JOIN source LEFT JOIN frames f ON f.id = function_id
WHERE true
      AND f.name GLOB :function
ORDER BY iif(:by = 'total', whole, own) DESC, whole DESC, function, f.object
LIMIT :limit;
