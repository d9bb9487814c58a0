-- Who ran where, and who waited.
--
-- Each large relation is a view over a compact table in time order. Words come from subqueries,
-- which cost nothing unless the column is used; a join would be paid on every row of an aggregate.

CREATE TABLE context_switch_rows (
    -- The storage of context_switches.
    ts INTEGER NOT NULL,                            -- when it happened
    seq INTEGER NOT NULL,                           -- its place among the rows of this ts
    cpu INTEGER NOT NULL,                           -- where
    thread_id INTEGER NOT NULL REFERENCES threads (id), -- the incoming thread
    prev_thread_id INTEGER NOT NULL REFERENCES threads (id), -- the outgoing thread
    prev_state_id INTEGER NOT NULL REFERENCES state_names (id), -- the state that it left in
    prio INTEGER,                                   -- the incoming thread's priority
    ready_dur INTEGER,                              -- how long it had been runnable
    wait_dur INTEGER,                               -- how long it had slept before that
    PRIMARY KEY (ts, seq)
) WITHOUT ROWID;

CREATE VIEW context_switches AS SELECT
    -- One row per recorded switch. The thread columns are those of the incoming thread.
    r.ts AS ts,                                     -- when
    r.cpu AS cpu,                                   -- where
    r.prev_thread_id AS prev_thread_id,             -- the outgoing thread
    (SELECT tid FROM threads WHERE id = r.prev_thread_id) AS prev_tid, -- its thread id in the kernel
    (SELECT name FROM threads WHERE id = r.prev_thread_id) AS prev_name, -- its last name
    (SELECT name FROM state_names WHERE id = r.prev_state_id) AS prev_state, -- the state that it left in, or dead
    r.prio AS prio,                                 -- the incoming thread's priority; 120 is nice 0, and lower is more urgent
    r.ready_dur AS ready_dur,                       -- how long it had been runnable; NULL if that was not seen whole
    r.wait_dur AS wait_dur,                         -- how long it had slept or been blocked before that; 0 after a preemption
    r.thread_id AS thread_id,                       -- the incoming thread
    t.tid AS tid,                                   -- its thread id in the kernel
    t.name AS thread_name,                          -- its last name
    t.process_id AS process_id,                     -- its process
    t.pid AS pid,                                   -- its process id in the kernel
    t.process_name AS process_name                  -- the last name of its process
FROM context_switch_rows r LEFT JOIN threads t ON t.id = r.thread_id;

CREATE TABLE cpu_slice_rows (
    -- The storage of cpu_slices.
    ts INTEGER NOT NULL,                            -- when it began
    seq INTEGER NOT NULL,                           -- its place among the rows of this ts
    dur INTEGER NOT NULL,                           -- how long it lasted
    cpu INTEGER NOT NULL,                           -- where
    thread_id INTEGER REFERENCES threads (id),      -- who ran
    prio INTEGER,                                   -- its priority
    end_state_id INTEGER REFERENCES state_names (id), -- the state that it left in
    status_id INTEGER NOT NULL REFERENCES status_names (id), -- how much of it was seen
    is_idle INTEGER,                                -- whether that was the idle thread
    PRIMARY KEY (ts, seq)
) WITHOUT ROWID;

CREATE VIEW cpu_slices AS SELECT
    -- One row per stay of a thread on a CPU, idle included. A CPU's slices tile its observed time.
    r.ts AS ts,                                     -- when it began
    r.dur AS dur,                                   -- how long it was seen to last
    r.cpu AS cpu,                                   -- where
    r.prio AS prio,                                 -- the thread's priority; 120 is nice 0, and lower is more urgent
    r.is_idle AS is_idle,                           -- 1 if the CPU was idle; NULL if it is not known who ran
    (SELECT name FROM state_names WHERE id = r.end_state_id) AS end_state, -- the state that the thread left in, or dead
    (SELECT name FROM status_names WHERE id = r.status_id) AS status, -- complete, lost, no_return, no_start or no_end
    r.thread_id AS thread_id,                       -- who ran; NULL where the trace does not show it
    t.tid AS tid,                                   -- its thread id in the kernel
    t.name AS thread_name,                          -- its last name
    t.process_id AS process_id,                     -- its process
    t.pid AS pid,                                   -- its process id in the kernel
    t.process_name AS process_name                  -- the last name of its process
FROM cpu_slice_rows r LEFT JOIN threads t ON t.id = r.thread_id;

CREATE TABLE thread_state_rows (
    -- The storage of thread_states.
    ts INTEGER NOT NULL,                            -- when it began
    seq INTEGER NOT NULL,                           -- its place among the rows of this ts
    dur INTEGER NOT NULL,                           -- how long it lasted
    thread_id INTEGER NOT NULL REFERENCES threads (id), -- the thread
    state_id INTEGER NOT NULL REFERENCES state_names (id), -- its state
    reason_id INTEGER REFERENCES reason_names (id), -- why it was runnable
    cpu INTEGER,                                    -- where it ran, or next ran
    syscall_id INTEGER REFERENCES syscall_names (id), -- the call that it was in
    stack_id INTEGER REFERENCES stack_rows (id),    -- where it left its CPU
    status_id INTEGER NOT NULL REFERENCES status_names (id), -- how much of it was seen
    PRIMARY KEY (ts, seq)
) WITHOUT ROWID;

CREATE INDEX thread_state_rows_by_thread ON thread_state_rows (thread_id, ts);

CREATE VIEW thread_states AS SELECT
    -- One row per stretch of a thread in one state. A thread's states tile its observed life.
    r.ts AS ts,                                     -- when it began
    r.dur AS dur,                                   -- how long it was seen to last
    (SELECT name FROM state_names WHERE id = r.state_id) AS state, -- running, runnable, sleeping, blocked, idle, stopped, zombie or unknown
    (SELECT name FROM reason_names WHERE id = r.reason_id) AS reason, -- why it was runnable: wakeup, preempted or new
    r.cpu AS cpu,                                   -- where it ran, or next ran if it was runnable
    (SELECT name FROM syscall_names WHERE id = r.syscall_id) AS syscall, -- the call that it was in while off the CPU
    r.stack_id AS stack_id,                         -- while off the CPU, the row in stacks of where it left it
    (SELECT name FROM status_names WHERE id = r.status_id) AS status, -- complete, lost, no_return, no_start or no_end
    r.thread_id AS thread_id,                       -- the thread
    t.tid AS tid,                                   -- its thread id in the kernel
    t.name AS thread_name,                          -- its last name
    t.process_id AS process_id,                     -- its process
    t.pid AS pid,                                   -- its process id in the kernel
    t.process_name AS process_name                  -- the last name of its process
FROM thread_state_rows r LEFT JOIN threads t ON t.id = r.thread_id;

CREATE TABLE wakeup_rows (
    -- The storage of wakeups.
    ts INTEGER NOT NULL,                            -- when it happened
    seq INTEGER NOT NULL,                           -- its place among the rows of this ts
    cpu INTEGER,                                    -- where the thread next ran
    thread_id INTEGER NOT NULL REFERENCES threads (id), -- the woken thread
    latency INTEGER,                                -- until it ran
    waker_kind_id INTEGER NOT NULL REFERENCES context_names (id), -- what woke it
    waker_thread_id INTEGER REFERENCES threads (id), -- the waking thread
    waker_interrupt_id INTEGER REFERENCES strings (id), -- the name of the waking interrupt
    waker_cpu INTEGER,                              -- where the waker ran
    waker_source_id INTEGER REFERENCES strings (id), -- what the waking interrupt was serving
    PRIMARY KEY (ts, seq)
) WITHOUT ROWID;

CREATE VIEW wakeups AS SELECT
    -- One row per wake-up that made a thread runnable, a fork included. The thread columns are those of the woken thread.
    r.ts AS ts,                                     -- when it turned runnable
    r.cpu AS cpu,                                   -- where it next ran
    r.latency AS latency,                           -- from turning runnable to running; NULL if that was not seen whole
    (SELECT name FROM context_names WHERE id = r.waker_kind_id) AS waker_kind, -- thread, irq, softirq or unknown
    r.waker_thread_id AS waker_thread_id,           -- the waker, if it was a thread
    (SELECT name FROM threads WHERE id = r.waker_thread_id UNION ALL SELECT text FROM strings WHERE id = r.waker_interrupt_id) AS waker_name, -- the name of the waking thread or interrupt
    r.waker_cpu AS waker_cpu,                       -- where the waker ran
    (SELECT text FROM strings WHERE id = r.waker_source_id) AS waker_source, -- timer, disk or network, if the waker was an interrupt known to serve one
    r.thread_id AS thread_id,                       -- the woken thread
    t.tid AS tid,                                   -- its thread id in the kernel
    t.name AS thread_name,                          -- its last name
    t.process_id AS process_id,                     -- its process
    t.pid AS pid,                                   -- its process id in the kernel
    t.process_name AS process_name                  -- the last name of its process
FROM wakeup_rows r LEFT JOIN threads t ON t.id = r.thread_id;
