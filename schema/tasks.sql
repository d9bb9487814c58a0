-- Processes and threads. The kernel reuses pids and tids, so each life has an id of its own.

CREATE TABLE processes (
    -- One row per life of a process.
    id INTEGER PRIMARY KEY,                         -- its identity in this file
    pid INTEGER NOT NULL,                           -- its process id in the kernel
    parent_id INTEGER REFERENCES processes (id),    -- the process that created it
    name TEXT,                                      -- the last name of its main thread
    exe TEXT,                                       -- the file that it, or a parent before it, last executed
    start_ts INTEGER,                               -- its fork; NULL if that was not seen
    end_ts INTEGER,                                 -- the end of its last thread; NULL if that was not seen
    cpu_dur INTEGER,                                -- its threads' time on a CPU over the whole trace; NULL without switches
    vpid INTEGER,                                   -- its process id inside its PID namespace
    pid_ns INTEGER                                  -- the inode number of that namespace
);

CREATE INDEX processes_by_parent ON processes (parent_id);

CREATE TABLE threads (
    -- One row per life of a thread. Each CPU has its own idle thread, with tid 0 and no process.
    id INTEGER PRIMARY KEY,                         -- its identity in this file
    tid INTEGER NOT NULL,                           -- its thread id in the kernel; the leader's, once it has called exec
    pid INTEGER,                                    -- its process id in the kernel; NULL if the trace never tells
    process_id INTEGER REFERENCES processes (id),   -- its process
    name TEXT,                                      -- its last name
    process_name TEXT,                              -- the last name of its process
    start_ts INTEGER,                               -- its fork; NULL if that was not seen
    end_ts INTEGER,                                 -- when it last left a CPU; NULL if its end was not seen
    is_idle INTEGER NOT NULL,                       -- 1 for the idle thread of a CPU
    cpu_dur INTEGER,                                -- its time on a CPU over the whole trace, interrupts included; NULL without switches
    parent_id INTEGER REFERENCES threads (id),      -- the thread that forked it
    base_mode_id INTEGER NOT NULL REFERENCES mode_names (id), -- storage: its mode outside system calls and interrupts
    vtid INTEGER,                                   -- its thread id inside its PID namespace
    vpid INTEGER,                                   -- its process id inside that namespace
    pid_ns INTEGER,                                 -- the inode number of that namespace
    last_checkpoint_id INTEGER                      -- storage: the last checkpoint before it was gone
);

CREATE INDEX threads_by_tid ON threads (tid);
CREATE INDEX threads_by_last_checkpoint ON threads (last_checkpoint_id);

CREATE TABLE thread_names (
    -- One row per name that a thread bore.
    thread_id INTEGER NOT NULL REFERENCES threads (id), -- the thread
    ts INTEGER NOT NULL,                            -- when the name was first seen
    name TEXT NOT NULL                              -- the name
);

CREATE INDEX thread_names_by_thread ON thread_names (thread_id);
