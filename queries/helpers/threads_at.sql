WITH
-- Those that have ended are here too, since they show which threads there are.
calls AS MATERIALIZED (
    SELECT thread_id, syscall_id, ts + dur > :from AS is_open FROM main.syscall_rows
    WHERE ts IN (SELECT syscall_ts FROM main.checkpoint_threads
                 WHERE checkpoint_id = :from_checkpoint) AND +ts < :from_checkpoint_ts
    UNION ALL
    SELECT thread_id, syscall_id, ts + dur > :from FROM main.syscall_rows
    WHERE ts BETWEEN :from_checkpoint_ts AND :from
),
open_calls AS MATERIALIZED (SELECT thread_id, syscall_id FROM calls WHERE is_open),
innermost AS MATERIALIZED (
    SELECT cpu, kind, max(full_ts) FROM interrupts_in(:from, :to) WHERE dur > 0 GROUP BY cpu
),
open_spans AS MATERIALIZED (
    SELECT thread_id, stack_id, status, max(depth) FROM spans_in(:from, :to) WHERE dur > 0
    GROUP BY thread_id
),
seen (thread_id, state, reason, cpu, since, status, stack_id) AS MATERIALIZED (
    SELECT thread_id, state, reason, cpu, full_ts, status, stack_id
    FROM thread_states_in(:from, :to) WHERE dur > 0
    UNION ALL
    -- Without switches there are no states, and a thread shows only by its calls.
    SELECT id, 'unknown', NULL, NULL, NULL, NULL, NULL FROM main.threads
    WHERE (SELECT sum(count) FROM main.relation_counts
           WHERE name IN ('cpu_slices', 'thread_states')) = 0
        AND EXISTS (SELECT 1 FROM main.syscall_names)
        AND id IN (SELECT thread_id FROM calls UNION ALL
                   SELECT thread_id FROM main.checkpoint_threads
                   WHERE checkpoint_id = :from_checkpoint)
        AND NOT is_idle AND coalesce(end_ts > :from, 1)
),
live AS (
    SELECT * FROM seen
    UNION ALL
    SELECT thread_id, 'unknown', NULL, NULL, NULL, NULL, NULL FROM (
        SELECT thread_id FROM open_spans
        UNION
        -- A profile has no states, but it has the births and exits.
        SELECT id FROM main.threads
        WHERE NOT (SELECT available FROM main.capabilities WHERE name = 'cpu_usage')
            AND (SELECT available FROM main.capabilities WHERE name = 'process_tree')
            AND NOT is_idle AND coalesce(start_ts <= :from, 1) AND coalesce(end_ts > :from, 1)
    )
    WHERE thread_id NOT IN (SELECT thread_id FROM seen)
)
SELECT
    l.thread_id, t.tid, t.name AS thread_name, t.process_id, t.pid, t.process_name,
    l.state,
    CASE
        WHEN i.kind IS NOT NULL THEN i.kind
        WHEN c.thread_id IS NOT NULL THEN 'syscall'
        WHEN m.name = 'kernel' THEN 'kernel'
        -- A thread cannot sleep in user mode, nor reach it before it has first run.
        WHEN l.state IN ('running', 'runnable') AND l.status <> 'lost' AND l.reason IS NOT 'new'
            THEN m.name
        ELSE 'unknown'
    END AS mode,
    (SELECT name FROM main.syscall_names WHERE id = c.syscall_id) AS syscall,
    l.cpu, l.since, l.status,
    coalesce(s.stack_id, l.stack_id) AS stack_id,
    CASE WHEN s.stack_id IS NOT NULL THEN s.status WHEN l.stack_id IS NOT NULL THEN l.status END
        AS stack_status
FROM live l
CROSS JOIN main.threads t ON t.id = l.thread_id
LEFT JOIN main.mode_names m ON m.id = t.base_mode_id
LEFT JOIN open_calls c ON c.thread_id = l.thread_id
LEFT JOIN open_spans s ON s.thread_id = l.thread_id
LEFT JOIN innermost i ON i.cpu = l.cpu AND l.state = 'running'
