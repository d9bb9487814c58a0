-- Time inside the kernel: system calls and interrupts.

CREATE TABLE syscall_rows (
    -- The storage of syscalls.
    ts INTEGER NOT NULL,                            -- when it began
    seq INTEGER NOT NULL,                           -- its place among the rows of this ts
    dur INTEGER NOT NULL,                           -- how long it lasted
    thread_id INTEGER NOT NULL REFERENCES threads (id), -- the caller
    syscall_id INTEGER REFERENCES syscall_names (id), -- the call
    ret INTEGER,                                    -- its return value
    fd INTEGER,                                     -- its descriptor
    path_id INTEGER REFERENCES strings (id),        -- its file
    running_dur INTEGER,                            -- time on a CPU
    runnable_dur INTEGER,                           -- time waiting for a CPU
    blocked_dur INTEGER,                            -- the rest
    event_id INTEGER,                               -- its entry event, if that was kept
    status_id INTEGER NOT NULL REFERENCES status_names (id), -- how much of it was seen
    PRIMARY KEY (ts, seq)
) WITHOUT ROWID;

CREATE INDEX syscall_rows_by_thread ON syscall_rows (thread_id, ts);

CREATE VIEW syscalls AS SELECT
    -- One row per system call.
    r.ts AS ts,                                     -- its entry
    r.dur AS dur,                                   -- how long it was seen to last
    (SELECT name FROM syscall_names WHERE id = r.syscall_id) AS name, -- as strace names it; syscall_N if only its number is known
    r.ret AS ret,                                   -- its return value
    (SELECT name FROM error_names WHERE r.ret < 0 AND ret = r.ret) AS error, -- such as ENOENT, for a return from -4095 to -1; unknown if the tracer records only that it failed
    r.fd AS fd,                                     -- the descriptor that it used, or that it opened
    (SELECT text FROM strings WHERE id = r.path_id) AS path, -- its path argument, absolute where the folder is known, or what fd referred to
    (SELECT fields FROM event_fields WHERE ts = r.ts AND id = r.event_id) AS args, -- its arguments as a JSON object, if its entry event was kept
    r.running_dur AS running_dur,                   -- the part of dur spent on a CPU
    r.runnable_dur AS runnable_dur,                 -- the part spent waiting for a CPU
    r.blocked_dur AS blocked_dur,                   -- the part spent asleep, blocked or stopped
    (SELECT name FROM status_names WHERE id = r.status_id) AS status, -- complete, lost, no_return, no_start or no_end
    r.thread_id AS thread_id,                       -- the caller
    t.tid AS tid,                                   -- its thread id in the kernel
    t.name AS thread_name,                          -- its last name
    t.process_id AS process_id,                     -- its process
    t.pid AS pid,                                   -- its process id in the kernel
    t.process_name AS process_name                  -- the last name of its process
FROM syscall_rows r LEFT JOIN threads t ON t.id = r.thread_id;

CREATE TABLE interrupt_rows (
    -- The storage of interrupts.
    ts INTEGER NOT NULL,                            -- when it began
    seq INTEGER NOT NULL,                           -- its place among the rows of this ts
    dur INTEGER NOT NULL,                           -- how long it lasted
    self_dur INTEGER NOT NULL,                      -- without those nested in it
    cpu INTEGER NOT NULL,                           -- where
    thread_id INTEGER REFERENCES threads (id),      -- the interrupted thread
    kind_id INTEGER NOT NULL REFERENCES context_names (id), -- its kind
    number INTEGER,                                 -- its line or vector
    name_id INTEGER REFERENCES strings (id),        -- its name
    status_id INTEGER NOT NULL REFERENCES status_names (id), -- how much of it was seen
    PRIMARY KEY (ts, seq)
) WITHOUT ROWID;

CREATE VIEW interrupts AS SELECT
    -- One row per IRQ, softirq or trap. The thread columns are those of the interrupted thread.
    r.ts AS ts,                                     -- when it began
    r.dur AS dur,                                   -- how long it was seen to last; 0 where the tracer has no exit event, as for most page faults
    r.self_dur AS self_dur,                         -- dur less the interrupts nested in it
    r.cpu AS cpu,                                   -- where
    (SELECT name FROM context_names WHERE id = r.kind_id) AS kind, -- irq (x86 vectors too), softirq or trap
    r.number AS number,                             -- the IRQ line, the vector or the softirq's number
    (SELECT text FROM strings WHERE id = r.name_id) AS name, -- the handler, such as virtio0-input, local_timer, NET_RX or page_fault
    (SELECT name FROM status_names WHERE id = r.status_id) AS status, -- complete, lost, no_return, no_start or no_end
    r.thread_id AS thread_id,                       -- the interrupted thread
    t.tid AS tid,                                   -- its thread id in the kernel
    t.name AS thread_name,                          -- its last name
    t.process_id AS process_id,                     -- its process
    t.pid AS pid,                                   -- its process id in the kernel
    t.process_name AS process_name                  -- the last name of its process
FROM interrupt_rows r LEFT JOIN threads t ON t.id = r.thread_id;

CREATE TABLE lock_wait_rows (
    -- The storage of lock_waits.
    ts INTEGER NOT NULL,                            -- when it began
    seq INTEGER NOT NULL,                           -- its place among the rows of this ts
    dur INTEGER NOT NULL,                           -- how long it lasted
    thread_id INTEGER NOT NULL REFERENCES threads (id), -- who waited
    address_id INTEGER REFERENCES strings (id),     -- the lock
    stack_id INTEGER REFERENCES stack_rows (id),    -- where it waited
    kind_id INTEGER NOT NULL REFERENCES strings (id), -- what recorded it
    status_id INTEGER NOT NULL REFERENCES status_names (id), -- how much of it was seen
    PRIMARY KEY (ts, seq)
) WITHOUT ROWID;

CREATE VIEW lock_waits AS SELECT
    -- One row per wait for a lock. Futexes also stand for condition variables and joins.
    r.ts AS ts,                                     -- when it began
    r.dur AS dur,                                   -- how long it was seen to last
    (SELECT text FROM strings WHERE id = r.address_id) AS address, -- of the lock in its process, in hex
    r.stack_id AS stack_id,                         -- its row in stacks, where the trace has stacks or spans
    (SELECT text FROM strings WHERE id = r.kind_id) AS kind, -- futex for the kernel's wait; library for a traced call, whether or not it slept
    (SELECT name FROM status_names WHERE id = r.status_id) AS status, -- complete, lost, no_return, no_start or no_end
    r.thread_id AS thread_id,                       -- who waited
    t.tid AS tid,                                   -- its thread id in the kernel
    t.name AS thread_name,                          -- its last name
    t.process_id AS process_id,                     -- its process
    t.pid AS pid,                                   -- its process id in the kernel
    t.process_name AS process_name                  -- the last name of its process
FROM lock_wait_rows r LEFT JOIN threads t ON t.id = r.thread_id;
