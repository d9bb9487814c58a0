-- A profiler's events come first, those that measure time before the others. Then come spans, and
-- last the traced events that had stacks.
SELECT event, unit FROM (
    SELECT e.text AS event, u.text AS unit, samples
    FROM (SELECT event_id, unit_id, count(*) AS samples FROM main.sample_rows
          WHERE ts >= :from AND ts < :to GROUP BY event_id, unit_id)
    CROSS JOIN main.strings e ON e.id = event_id AND e.text NOT NULL
    CROSS JOIN main.strings u ON u.id = unit_id AND u.text NOT NULL
    UNION ALL
    SELECT 'spans', 'ns', NULL WHERE EXISTS (SELECT 1 FROM spans_in(:from, :to))
)
ORDER BY unit = 'event', samples IS NULL, unit <> 'ns', samples DESC, event
LIMIT -1
