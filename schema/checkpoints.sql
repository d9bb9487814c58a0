-- The whole state at chosen instants. The rows that overlap a window are those open at the
-- checkpoint before it, which these tables name by (ts, seq), and those that begin after that.

CREATE TABLE checkpoints (
    -- One row per saved state. No answer depends on how they are spaced.
    id INTEGER PRIMARY KEY,                         -- counts up with time
    ts INTEGER NOT NULL,                            -- the instant
    events INTEGER NOT NULL                         -- how many events had been read
);

CREATE INDEX checkpoints_by_time ON checkpoints (ts);

CREATE TABLE checkpoint_threads (
    -- Each live thread at each checkpoint.
    checkpoint_id INTEGER NOT NULL REFERENCES checkpoints (id), -- the checkpoint
    thread_id INTEGER NOT NULL REFERENCES threads (id), -- the thread
    cpu_dur INTEGER,                                -- its time on a CPU so far
    state_id INTEGER REFERENCES state_names (id),   -- storage: its state
    state_ts INTEGER,                               -- storage: the ts of its open row in thread_state_rows
    state_seq INTEGER,                              -- storage: the seq of that row
    mode_id INTEGER NOT NULL REFERENCES mode_names (id), -- storage: its mode, under any interrupts of its CPU
    syscall_id INTEGER REFERENCES syscall_names (id), -- storage: the call that it is known to be in
    syscall_ts INTEGER,                             -- storage: the ts of its open row in syscall_rows, or of one that a later exit may reveal
    syscall_seq INTEGER,                            -- storage: the seq of that row
    lock_ts INTEGER,                                -- storage: the ts of its open row in lock_wait_rows
    PRIMARY KEY (checkpoint_id, thread_id)
) WITHOUT ROWID;

CREATE TABLE checkpoint_cpus (
    -- Each observed CPU at each checkpoint.
    checkpoint_id INTEGER NOT NULL REFERENCES checkpoints (id), -- the checkpoint
    cpu INTEGER NOT NULL,                           -- the CPU
    thread_id INTEGER REFERENCES threads (id),      -- the thread on it
    slice_ts INTEGER,                               -- storage: the ts of its open row in cpu_slice_rows
    slice_seq INTEGER,                              -- storage: the seq of that row
    PRIMARY KEY (checkpoint_id, cpu)
) WITHOUT ROWID;

CREATE TABLE checkpoint_interrupts (
    -- Each CPU's stack of interrupts at each checkpoint.
    checkpoint_id INTEGER NOT NULL REFERENCES checkpoints (id), -- the checkpoint
    cpu INTEGER NOT NULL,                           -- the CPU
    depth INTEGER NOT NULL,                         -- 0 for the outermost; below 0 for one that a later exit may reveal
    kind_id INTEGER REFERENCES context_names (id),  -- its kind
    interrupt_ts INTEGER NOT NULL,                  -- the ts of its row in interrupt_rows
    interrupt_seq INTEGER NOT NULL,                 -- the seq of that row
    PRIMARY KEY (checkpoint_id, cpu, depth)
) WITHOUT ROWID;

CREATE TABLE checkpoint_spans (
    -- Each thread's stack of function calls at each checkpoint.
    checkpoint_id INTEGER NOT NULL REFERENCES checkpoints (id), -- the checkpoint
    thread_id INTEGER NOT NULL REFERENCES threads (id), -- the thread
    depth INTEGER NOT NULL,                         -- 0 for the outermost
    span_ts INTEGER NOT NULL,                       -- the ts of its row in span_rows
    span_seq INTEGER NOT NULL,                      -- the seq of that row
    PRIMARY KEY (checkpoint_id, thread_id, depth)
) WITHOUT ROWID;
