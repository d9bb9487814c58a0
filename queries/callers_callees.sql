/*
 * Who called a function, and what it called, from spans or samples.
 *
 * The callers' rows share out the function's total, and so do its own row and the callees', unless
 * there is recursion: a stack counts once in each row that it has a part in. percent is of that
 * total. An event that is not a time has total_count.
 *
 * needs: spans samples sample_rows
 * param: function function, its name, as the analysis functions gives it
 * param: event event, spans, or an event of samples; by default a profiler's, else spans
 * param: tid tid, only this thread
 * param: pid pid, only this process
 * param: limit rows = 100, the most rows to show
 * one of: function
 * bars: percent 100
 * spare: total_dur total_count calls event
 */
WITH
source AS MATERIALIZED (
    SELECT event, unit FROM profiles_in(window_start(), window_end())
    WHERE :event IS NULL OR event = :event LIMIT 1
),
subject AS MATERIALIZED (SELECT id FROM frames WHERE name = :function),
weights AS MATERIALIZED (
    SELECT coalesce(stack_id, 0) AS id, sum(weight) AS weight, sum(calls) AS calls
    FROM profile_in(window_start(), window_end(), (SELECT event FROM source))
    WHERE true
      AND tid = :tid
      AND pid = :pid
    GROUP BY 1
),
-- Grouping stands in for a join, for which the planner would build no index.
near AS MATERIALIZED (
    SELECT max(function_id) AS function_id, max(caller_id) AS caller_id, max(self) AS self,
           max(total) AS total, max(is_recursive) AS is_recursive, max(is_repeated) AS is_repeated,
           max(calls) AS calls
    FROM (
        SELECT *, NULL AS calls
        FROM call_tree((SELECT json_group_object(CAST(id AS TEXT), weight) FROM weights))
        WHERE function_id IN subject OR caller_id IN subject
        UNION ALL
        SELECT id, NULL, NULL, NULL, NULL, NULL, NULL, calls FROM weights WHERE calls IS NOT NULL
    )
    GROUP BY stack_id
),
parts (place, role, frame_id, amount, calls) AS (
    SELECT 0, 'caller', caller_id, total * NOT is_repeated, calls FROM near
    WHERE function_id IN subject
    UNION ALL
    SELECT 1, 'self', function_id, self, calls FROM near WHERE function_id IN subject
    UNION ALL
    SELECT 2, 'callee', function_id, total * NOT is_repeated, calls FROM near
    WHERE caller_id IN subject
)
SELECT role, coalesce(f.name, '(none seen)') AS function,
       iif(unit = 'ns', sum(amount), NULL) AS total_dur,
       iif(unit = 'ns', NULL, sum(amount)) AS total_count,
       round(100.0 * sum(amount) / (SELECT total(total) FROM near
                                    WHERE function_id IN subject AND NOT is_recursive), 1) AS percent,
       sum(calls) AS calls, event
FROM parts CROSS JOIN source LEFT JOIN frames f ON f.id = frame_id
GROUP BY place, f.name
ORDER BY place, sum(amount) DESC, function
LIMIT :limit;
