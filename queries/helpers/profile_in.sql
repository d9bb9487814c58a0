-- A helper that is given NULL has no rows, so the spans are read only if they are asked for.
SELECT p.thread_id, t.tid, t.name AS thread_name, t.process_id, t.pid, t.process_name,
    stack_id, weight, samples, calls, lost_dur, running_dur, runnable_dur, blocked_dur
FROM (
    SELECT thread_id, stack_id, self_dur AS weight, NULL AS samples, calls, lost_dur,
        running_dur, runnable_dur, blocked_dur
    FROM span_totals_in(iif(:text = 'spans', :from, NULL), :to)
    UNION ALL
    SELECT thread_id, stack_id, CAST(total(weight) AS INTEGER), count(*), NULL, NULL, NULL, NULL, NULL
    FROM main.sample_rows
    WHERE ts >= :from AND ts < :to AND :text <> 'spans'
        AND +event_id IN (SELECT id FROM main.strings WHERE text = :text)
    GROUP BY stack_id, thread_id
) p
LEFT JOIN main.threads t ON t.id = p.thread_id
