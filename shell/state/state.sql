-- The CPUs and threads at :t. state.c adds the SELECT that picks from `stacked`.
WITH
nested AS MATERIALIZED (
    SELECT cpu, group_concat(' > ' || kind || coalesce(' ' || coalesce(name, number), ''), '') AS modes
    FROM (SELECT cpu, kind, name, number FROM interrupts_in(:t, :t + 1) WHERE dur > 0
          ORDER BY cpu, full_ts, full_dur DESC)
    GROUP BY cpu
),
seen AS MATERIALIZED (
    SELECT 'cpu' AS kind, cpu, thread_id, tid, thread_name, process_id, pid, process_name,
           CASE WHEN tid = 0 THEN 'idle' WHEN tid IS NULL THEN 'unknown' ELSE 'running' END AS state,
           since, status, mode, syscall, NULL AS stack_id, NULL AS stack_status
    FROM cpus_at(:t)
    -- A CPU of which nothing was ever recorded has no row.
    WHERE thread_id IS NOT NULL OR mode <> 'unknown'
       OR cpu IN (SELECT cpu FROM main.cpu_summary WHERE busy IS NOT NULL AND unknown < dur)
    UNION ALL
    SELECT 'thread', cpu, thread_id, tid, thread_name, process_id, pid, process_name,
           state, since, status, mode, syscall, stack_id, stack_status
    FROM threads_at(:t) WHERE tid <> 0
),
layered AS (
    SELECT s.*, coalesce(m.name, 'unknown') AS base, n.modes AS interrupts,
           -- An interrupt hides a call that has no name from the helpers' columns.
           s.mode = 'syscall' OR s.syscall IS NOT NULL OR (n.modes IS NOT NULL AND coalesce(
               (SELECT ts + dur > :t FROM main.syscall_rows WHERE thread_id = s.thread_id AND ts <= :t
                ORDER BY ts DESC, seq DESC LIMIT 1), 0)) AS is_in_call
    FROM seen s
    LEFT JOIN main.threads t ON t.id = s.thread_id
    LEFT JOIN main.mode_names m ON m.id = t.base_mode_id
    LEFT JOIN nested n ON n.cpu = s.cpu AND (s.kind = 'cpu' OR s.state = 'running')
),
stacked AS (
    SELECT *,
           CASE
               WHEN is_in_call THEN base || ' > syscall' || coalesce(' ' || syscall, '')
               WHEN interrupts IS NULL THEN mode
               -- A loss may have taken the entry of a call.
               WHEN base = 'user' AND status = 'lost' THEN 'unknown'
               ELSE base
           END || coalesce(interrupts, '') AS mode_stack,
           CASE
               WHEN kind = 'cpu' THEN 0
               WHEN state = 'running' THEN 1
               WHEN state = 'runnable' THEN 2
               WHEN state = 'blocked' THEN 3
               WHEN state = 'sleeping' THEN 5
               WHEN state = 'idle' THEN 6
               ELSE 4
           END AS place
    FROM layered
)
