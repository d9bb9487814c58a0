-- What an extract keeps: the window [:from, :to), and if :pid is not NULL, only that process.
--
-- These run in turn on the input. The rows of a statement marked "into TABLE" go to that table of
-- the output, each column of which takes the last result column of its name. A row that is already
-- there is skipped. is_referred(table, id) says whether a row copied so far has that foreign key.

CREATE TEMP TABLE chosen (id INTEGER PRIMARY KEY);
INSERT INTO chosen SELECT id FROM main.threads WHERE pid = :pid;

CREATE TEMP TABLE wanted_layouts (id INTEGER PRIMARY KEY);
INSERT INTO wanted_layouts SELECT id FROM main.event_layouts WHERE is_wanted_event(name);

-- The rows that are open when the window begins.

CREATE TEMP TABLE open_slices AS SELECT * FROM main.cpu_slice_rows
WHERE ts IN (SELECT full_ts FROM cpu_slices_in(:from, :from + 1) WHERE full_ts < :from)
    AND ts + dur > :from AND (:pid IS NULL OR +thread_id IN chosen);

CREATE TEMP TABLE open_states AS SELECT * FROM main.thread_state_rows
WHERE ts IN (SELECT full_ts FROM thread_states_in(:from, :from + 1) WHERE full_ts < :from)
    AND ts + dur > :from AND (:pid IS NULL OR +thread_id IN chosen);

CREATE TEMP TABLE open_calls AS SELECT * FROM main.syscall_rows
WHERE ts IN (SELECT full_ts FROM syscalls_in(:from, :from + 1) WHERE full_ts < :from)
    AND ts + dur > :from AND (:pid IS NULL OR +thread_id IN chosen);

CREATE TEMP TABLE open_interrupts AS SELECT * FROM main.interrupt_rows
WHERE ts IN (SELECT full_ts FROM interrupts_in(:from, :from + 1) WHERE full_ts < :from)
    AND ts + dur > :from AND (:pid IS NULL OR +thread_id IN chosen);

CREATE TEMP TABLE open_spans AS SELECT * FROM main.span_rows
WHERE ts IN (SELECT full_ts FROM spans_in(:from, :from + 1) WHERE full_ts < :from)
    AND ts + dur > :from AND (:pid IS NULL OR +thread_id IN chosen);

CREATE TEMP TABLE open_lock_waits AS SELECT * FROM main.lock_wait_rows
WHERE ts IN (SELECT full_ts FROM lock_waits_in(:from, :from + 1) WHERE full_ts < :from)
    AND ts + dur > :from AND (:pid IS NULL OR +thread_id IN chosen);

-- The scheduler.

-- into cpu_slice_rows
SELECT * FROM open_slices UNION ALL
SELECT * FROM main.cpu_slice_rows
WHERE ts >= :from AND ts < :to AND (:pid IS NULL OR +thread_id IN chosen);

-- into thread_state_rows: back to the run before, by which a migration is known
SELECT r.* FROM (
    SELECT DISTINCT thread_id AS id FROM main.thread_states
    WHERE ts >= :from AND ts < :to AND :from > 0 AND state = 'running'
        AND (:pid IS NULL OR +thread_id IN chosen)
) runner
CROSS JOIN main.thread_state_rows r ON r.thread_id = runner.id AND r.ts < :from AND r.ts >= (
    SELECT ts FROM main.thread_states WHERE thread_id = runner.id AND ts < :from AND state = 'running'
    ORDER BY ts DESC LIMIT 1
);

-- into thread_state_rows
SELECT * FROM open_states UNION ALL
SELECT * FROM main.thread_state_rows
WHERE ts >= :from AND ts < :to AND (:pid IS NULL OR +thread_id IN chosen);

-- into context_switch_rows: those that began the open waits for a CPU
SELECT r.* FROM open_states s
CROSS JOIN main.context_switch_rows r ON r.ts = s.ts AND r.prev_thread_id = s.thread_id
WHERE s.reason_id IS NOT NULL;

-- into context_switch_rows
SELECT * FROM main.context_switch_rows
WHERE ts >= :from AND ts < :to
    AND (:pid IS NULL OR +thread_id IN chosen OR +prev_thread_id IN chosen);

-- into wakeup_rows
SELECT * FROM main.wakeup_rows
WHERE ts >= :from AND ts < :to
    AND (:pid IS NULL OR +thread_id IN chosen OR +waker_thread_id IN chosen);

-- into wakeup_rows: those that end the window's last sleeps, which critical_path() follows
SELECT r.* FROM thread_states_in(:to - 1, :to) s
CROSS JOIN main.wakeup_rows r ON r.ts = s.full_ts + s.full_dur AND r.thread_id = s.thread_id
WHERE :pid IS NULL OR r.thread_id IN chosen;

-- The kernel and the programs.

-- into syscall_rows
SELECT *,
    CASE :events WHEN 'all' THEN event_id WHEN 'none' THEN NULL ELSE (
        SELECT id FROM main.event_rows
        WHERE ts = r.ts AND id = r.event_id AND +layout_id IN wanted_layouts
    ) END AS event_id,
    iif(:redacts AND ret NOT BETWEEN -4095 AND 4095,
        shown_return((SELECT name FROM main.syscall_names WHERE id = syscall_id), ret), ret) AS ret
FROM (
    SELECT * FROM open_calls UNION ALL
    SELECT * FROM main.syscall_rows
    WHERE ts >= :from AND ts < :to AND (:pid IS NULL OR +thread_id IN chosen)
) r;

-- into interrupt_rows
SELECT * FROM open_interrupts UNION ALL
SELECT * FROM main.interrupt_rows
WHERE ts >= :from AND ts < :to AND (:pid IS NULL OR +thread_id IN chosen);

-- into span_rows
SELECT * FROM open_spans UNION ALL
SELECT * FROM main.span_rows
WHERE ts >= :from AND ts < :to AND (:pid IS NULL OR +thread_id IN chosen);

-- into lock_wait_rows
SELECT * FROM open_lock_waits UNION ALL
SELECT * FROM main.lock_wait_rows
WHERE ts >= :from AND ts < :to AND (:pid IS NULL OR +thread_id IN chosen);

-- into sample_rows
SELECT * FROM main.sample_rows
WHERE ts >= :from AND ts < :to AND (:pid IS NULL OR +thread_id IN chosen);

-- into allocation_rows
SELECT * FROM main.allocation_rows
WHERE ts >= (SELECT coalesce(min(full_ts), :from) FROM allocations_in(:from, :from + 1))
    AND ts < :to AND (ts + dur > :from OR ts >= :from) AND (:pid IS NULL OR +thread_id IN chosen);

-- into stack_rows
WITH RECURSIVE kept (id) AS (
    SELECT id FROM main.stack_rows WHERE is_referred('stack_rows', id)
    UNION
    SELECT parent_id FROM kept CROSS JOIN main.stack_rows USING (id)
)
SELECT * FROM main.stack_rows WHERE id IN kept;

-- into frames
SELECT *, iif(:redacts, NULL, line) AS line FROM main.frames WHERE is_referred('frames', id);

-- into block_request_rows
SELECT * FROM main.block_request_rows
WHERE ts >= (SELECT coalesce(min(full_ts), :from) FROM block_requests_in(:from, :from + 1))
    AND ts < :to AND (ts + dur > :from OR ts >= :from) AND (:pid IS NULL OR +thread_id IN chosen);

-- into module_rows
SELECT * FROM main.module_rows
WHERE ts >= :from AND ts < :to AND (:pid IS NULL OR +thread_id IN chosen);

-- into signal_rows
SELECT * FROM main.signal_rows
WHERE ts >= :from AND ts < :to
    AND (:pid IS NULL OR +thread_id IN chosen OR +target_thread_id IN chosen);

-- into kernel_message_rows
SELECT * FROM main.kernel_message_rows WHERE ts >= :from AND ts < :to AND :pid IS NULL;

-- into counter_rows
SELECT * FROM main.counter_rows WHERE ts >= :from AND ts < :to AND :pid IS NULL;

-- Raw events. typed_tables.c adds their fields.

-- into event_rows: the entries of the open calls, which hold their arguments
SELECT r.* FROM open_calls c CROSS JOIN main.event_rows r ON r.ts = c.ts AND r.id = c.event_id
WHERE +layout_id IN wanted_layouts;

-- into event_rows
SELECT * FROM main.event_rows
WHERE :events <> 'none' AND ts >= :from AND ts < :to AND +layout_id IN wanted_layouts
    AND (:pid IS NULL OR +thread_id IN chosen);

-- into event_types
SELECT *, NULL AS table_name FROM main.event_types;

-- into event_layouts
SELECT *, NULL AS field_columns FROM main.event_layouts WHERE is_referred('event_layouts', id);

-- Checkpoints. The last one up to the window's start is brought forward to it.

CREATE TEMP TABLE moved AS
SELECT id, ts, events FROM main.checkpoints WHERE ts <= :from ORDER BY ts DESC, id DESC LIMIT 1;

CREATE TEMP TABLE later (id INTEGER PRIMARY KEY);
INSERT INTO later SELECT id FROM main.checkpoints WHERE ts > :from AND ts < :to;

CREATE TEMP TABLE running_totals (thread_id INTEGER PRIMARY KEY, cpu_dur INTEGER);
INSERT INTO running_totals
SELECT t.id, iif(t.cpu_dur IS NULL, NULL, coalesce(sum(seen.dur), 0))
FROM (
    SELECT thread_id, cpu_dur AS dur FROM main.checkpoint_threads
    WHERE checkpoint_id = (SELECT id FROM moved)
    UNION ALL SELECT thread_id, dur FROM cpu_slices_in((SELECT ts FROM moved), :from)
    UNION ALL SELECT thread_id, 0 FROM main.syscall_rows
    WHERE ts >= (SELECT ts FROM moved) AND ts < :from
    UNION ALL SELECT thread_id, 0 FROM open_states
    UNION ALL SELECT thread_id, 0 FROM open_calls
    UNION ALL SELECT thread_id, 0 FROM open_lock_waits
) seen
CROSS JOIN main.threads t ON t.id = seen.thread_id
WHERE (:pid IS NULL OR +thread_id IN chosen) AND (
    coalesce(t.end_ts >= :from, true) OR t.last_checkpoint_id > (SELECT id FROM moved)
    OR t.id IN (SELECT thread_id FROM open_states UNION ALL SELECT thread_id FROM open_calls))
GROUP BY t.id;

-- into checkpoints
SELECT id, :from AS ts,
    coalesce((SELECT id - 1 FROM main.event_rows WHERE ts >= :from AND :from > moved.ts
              AND (SELECT kept_events = 'all' AND kept_pid IS NULL FROM main.trace)
              ORDER BY ts, id LIMIT 1), events) AS events
FROM moved
UNION ALL SELECT id, ts, events FROM main.checkpoints WHERE id IN later;

-- into checkpoint_threads: as they are, if the checkpoint has not moved
SELECT * FROM main.checkpoint_threads
WHERE checkpoint_id IN (SELECT id FROM moved WHERE ts = :from UNION ALL SELECT id FROM later)
    AND (:pid IS NULL OR +thread_id IN chosen);

-- into checkpoint_threads
SELECT moved.id AS checkpoint_id, r.*, s.state_id, s.ts AS state_ts, s.seq AS state_seq,
    iif(c.ts IS NULL, t.base_mode_id, (SELECT id FROM main.mode_names WHERE name = 'syscall'))
        AS mode_id,
    c.syscall_id, c.ts AS syscall_ts, c.seq AS syscall_seq, w.ts AS lock_ts
FROM moved, running_totals r
CROSS JOIN main.threads t ON t.id = r.thread_id
LEFT JOIN open_states s ON s.thread_id = t.id
LEFT JOIN open_calls c ON c.thread_id = t.id
LEFT JOIN open_lock_waits w ON w.thread_id = t.id
WHERE moved.ts < :from;

-- into checkpoint_cpus
SELECT * FROM main.checkpoint_cpus
WHERE checkpoint_id IN (SELECT id FROM moved WHERE ts = :from UNION ALL SELECT id FROM later)
    AND (:pid IS NULL OR +thread_id IN chosen);

-- into checkpoint_cpus
SELECT moved.id AS checkpoint_id, cpu, thread_id, r.ts AS slice_ts, seq AS slice_seq
FROM moved, open_slices r;

-- into checkpoint_interrupts
SELECT moved.id AS checkpoint_id, cpu, kind_id, r.ts AS interrupt_ts, seq AS interrupt_seq,
    row_number() OVER (PARTITION BY cpu ORDER BY r.ts, seq) - 1 AS depth
FROM moved, open_interrupts r;

-- into checkpoint_interrupts
SELECT * FROM main.checkpoint_interrupts
WHERE checkpoint_id IN later AND (:pid IS NULL OR (
    SELECT thread_id FROM main.interrupt_rows WHERE ts = interrupt_ts AND seq = interrupt_seq
) IN chosen);

-- into checkpoint_spans
SELECT moved.id AS checkpoint_id, thread_id, r.ts AS span_ts, seq AS span_seq,
    row_number() OVER (PARTITION BY thread_id ORDER BY r.ts, seq) - 1 AS depth
FROM moved, open_spans r;

-- into checkpoint_spans
SELECT * FROM main.checkpoint_spans
WHERE checkpoint_id IN later AND (:pid IS NULL OR +thread_id IN chosen);

-- Threads and processes: those alive in the window, those referred to, and their ancestors.

-- into threads
WITH RECURSIVE kept (id) AS (
    SELECT id FROM main.threads
    WHERE is_referred('threads', id) OR (
        coalesce(start_ts < :to, true) AND coalesce(end_ts >= :from, true)
        AND (:pid IS NULL OR id IN chosen))
    UNION
    SELECT parent_id FROM kept CROSS JOIN main.threads USING (id)
)
SELECT *,
    -- cpu_time_in() must pass over those whose running totals are not here.
    CASE
        WHEN :pid IS NOT NULL AND id NOT IN chosen THEN NULL
        WHEN last_checkpoint_id = (SELECT id FROM moved WHERE ts < :from) AND end_ts < :from
            AND id NOT IN (SELECT thread_id FROM running_totals) THEN last_checkpoint_id - 1
        ELSE last_checkpoint_id
    END AS last_checkpoint_id
FROM main.threads WHERE id IN kept;

-- into processes
WITH RECURSIVE kept (id) AS (
    SELECT id FROM main.processes
    WHERE is_referred('processes', id) OR (
        coalesce(start_ts < :to, true) AND coalesce(end_ts >= :from, true)
        AND coalesce(pid = :pid, true))
    UNION
    SELECT parent_id FROM kept CROSS JOIN main.processes USING (id)
)
SELECT * FROM main.processes WHERE id IN kept;

-- into thread_names
SELECT * FROM main.thread_names WHERE is_referred('threads', thread_id);

-- Totals over the whole trace. Those of the machine would pass for those of a process.

-- into cpu_summary: without the other processes, it is not known how busy a CPU was
SELECT *, iif(:pid IS NULL, busy, NULL) AS busy, iif(:pid IS NULL, unknown, dur) AS unknown
FROM main.cpu_summary;

-- into syscall_summary
SELECT * FROM main.syscall_summary WHERE :pid IS NULL;

-- into syscall_summary
SELECT name, count(*) AS calls, count(*) - count(latency) AS incomplete,
    iif(EXISTS (SELECT 1 FROM main.syscall_summary WHERE errors IS NULL), NULL, count(error))
        AS errors,
    sum(dur) AS total_dur, min(latency) AS min_dur, max(latency) AS max_dur,
    round(percentile(latency, 50)) AS p50_dur, round(percentile(latency, 90)) AS p90_dur,
    round(percentile(latency, 99)) AS p99_dur
FROM (SELECT name, error, dur, iif(status = 'complete', dur, NULL) AS latency
      FROM main.syscalls WHERE thread_id IN chosen)
GROUP BY name;

-- into latency_summary
SELECT * FROM main.latency_summary
WHERE is_referred('threads', thread_id) AND (:pid IS NULL OR +thread_id IN chosen);

-- into latency_histogram
SELECT * FROM main.latency_histogram WHERE :pid IS NULL;

-- into latency_histogram
SELECT log2_bucket(dur) AS low_dur, count(*) AS waits FROM main.thread_states
WHERE thread_id IN chosen AND state = 'runnable' AND status = 'complete'
GROUP BY 1;

-- Names, and what describes the file.

-- into strings
SELECT * FROM main.strings WHERE is_referred('strings', id);

-- into device_names
SELECT * FROM main.device_names WHERE is_referred('device_names', id);

-- into syscall_names
SELECT * FROM main.syscall_names;

-- into error_names
SELECT * FROM main.error_names;

-- into data_issues
SELECT * FROM main.data_issues;

-- into capabilities
SELECT * FROM main.capabilities;

-- into notes
SELECT * FROM main.notes;

-- into trace
SELECT *,
    nullif(:from, 0) AS from_ts,
    iif(:to > dur, NULL, :to) AS to_ts,
    CASE
        WHEN :events = 'all' THEN kept_events
        WHEN kept_events = 'all' THEN :events
        ELSE (SELECT coalesce(group_concat(name), 'none') FROM main.event_types
              WHERE table_name IS NOT NULL AND is_wanted_event(name))
    END AS kept_events,
    coalesce(:pid, kept_pid) AS kept_pid,
    coalesce(extracted_from || char(10), '') || :input AS extracted_from,
    is_redacted OR :redacts AS is_redacted
FROM main.trace;
