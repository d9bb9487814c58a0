-- The rest of the kernel: disks, modules, the log, signals and counters.

CREATE TABLE block_request_rows (
    -- The storage of block_requests.
    ts INTEGER NOT NULL,                            -- when it began
    seq INTEGER NOT NULL,                           -- its place among the rows of this ts
    dur INTEGER NOT NULL,                           -- how long it lasted
    queue_dur INTEGER,                              -- how long it was queued before
    thread_id INTEGER REFERENCES threads (id),      -- who submitted it
    device_id INTEGER NOT NULL REFERENCES device_names (id), -- the disk
    sector INTEGER,                                 -- its first sector
    bytes INTEGER,                                  -- its size
    operation_id INTEGER NOT NULL REFERENCES strings (id), -- what it did
    ret INTEGER,                                    -- its result
    status_id INTEGER NOT NULL REFERENCES status_names (id), -- how much of it was seen
    PRIMARY KEY (ts, seq)
) WITHOUT ROWID;

CREATE VIEW block_requests AS SELECT
    -- One row per disk request.
    r.ts AS ts,                                     -- when it was issued to the driver
    r.dur AS dur,                                   -- until it completed
    r.queue_dur AS queue_dur,                       -- how long it was queued before ts; NULL if its insertion was not seen
    (SELECT name FROM device_names WHERE id = r.device_id) AS device, -- the disk's name, else major:minor
    r.sector AS sector,                             -- its first 512-byte sector; NULL if it moves no data
    r.bytes AS bytes,                               -- its size
    (SELECT text FROM strings WHERE id = r.operation_id) AS operation, -- read, write, flush, discard or other
    r.ret AS ret,                                   -- 0, or the negative error that it completed with
    (SELECT name FROM error_names WHERE r.ret < 0 AND ret = r.ret) AS error, -- such as EIO, for a ret from -4095 to -1
    (SELECT name FROM status_names WHERE id = r.status_id) AS status, -- complete, lost, no_return, no_start or no_end
    r.thread_id AS thread_id,                       -- who queued it, else who issued it
    t.tid AS tid,                                   -- its thread id in the kernel
    t.name AS thread_name,                          -- its last name
    t.process_id AS process_id,                     -- its process
    t.pid AS pid,                                   -- its process id in the kernel
    t.process_name AS process_name                  -- the last name of its process
FROM block_request_rows r LEFT JOIN threads t ON t.id = r.thread_id;

CREATE TABLE module_rows (
    -- The storage of modules.
    ts INTEGER NOT NULL,                            -- when it happened
    seq INTEGER NOT NULL,                           -- its place among the rows of this ts
    thread_id INTEGER REFERENCES threads (id),      -- who caused it
    action_id INTEGER NOT NULL REFERENCES strings (id), -- what happened
    name_id INTEGER REFERENCES strings (id),        -- the module
    refcount INTEGER,                               -- its reference count
    PRIMARY KEY (ts, seq)
) WITHOUT ROWID;

CREATE VIEW modules AS SELECT
    -- One row per kernel module event.
    r.ts AS ts,                                     -- when
    (SELECT text FROM strings WHERE id = r.action_id) AS action, -- load, unload, get, put or request
    (SELECT text FROM strings WHERE id = r.name_id) AS name, -- the module
    r.refcount AS refcount,                         -- its reference count after a get or put
    r.thread_id AS thread_id,                       -- who caused it
    t.tid AS tid,                                   -- its thread id in the kernel
    t.name AS thread_name,                          -- its last name
    t.process_id AS process_id,                     -- its process
    t.pid AS pid,                                   -- its process id in the kernel
    t.process_name AS process_name                  -- the last name of its process
FROM module_rows r LEFT JOIN threads t ON t.id = r.thread_id;

CREATE TABLE kernel_message_rows (
    -- The storage of kernel_messages.
    ts INTEGER NOT NULL,                            -- when it happened
    seq INTEGER NOT NULL,                           -- its place among the rows of this ts
    cpu INTEGER,                                    -- where
    message_id INTEGER NOT NULL REFERENCES strings (id), -- the line
    PRIMARY KEY (ts, seq)
) WITHOUT ROWID;

CREATE VIEW kernel_messages AS SELECT
    -- One row per line of the kernel's log.
    r.ts AS ts,                                     -- when
    r.cpu AS cpu,                                   -- where it was printed
    (SELECT text FROM strings WHERE id = r.message_id) AS message -- the line
FROM kernel_message_rows r;

CREATE TABLE signal_rows (
    -- The storage of signals.
    ts INTEGER NOT NULL,                            -- when it happened
    seq INTEGER NOT NULL,                           -- its place among the rows of this ts
    thread_id INTEGER REFERENCES threads (id),      -- the sender
    signal INTEGER NOT NULL,                        -- its number
    name_id INTEGER REFERENCES strings (id),        -- its name
    target_thread_id INTEGER REFERENCES threads (id), -- its target
    target_tid INTEGER,                             -- the target's thread id in the kernel
    PRIMARY KEY (ts, seq)
) WITHOUT ROWID;

CREATE VIEW signals AS SELECT
    -- One row per signal sent. The thread columns are those of the sender.
    r.ts AS ts,                                     -- when
    r.signal AS signal,                             -- its number
    (SELECT text FROM strings WHERE id = r.name_id) AS name, -- such as SIGKILL; NULL for a real-time signal
    r.target_thread_id AS target_thread_id,         -- its target, if the trace shows that thread
    r.target_tid AS target_tid,                     -- the target's thread id in the kernel
    r.thread_id AS thread_id,                       -- the sender; NULL if an interrupt sent it
    t.tid AS tid,                                   -- its thread id in the kernel
    t.name AS thread_name,                          -- its last name
    t.process_id AS process_id,                     -- its process
    t.pid AS pid,                                   -- its process id in the kernel
    t.process_name AS process_name                  -- the last name of its process
FROM signal_rows r LEFT JOIN threads t ON t.id = r.thread_id;

CREATE TABLE counter_rows (
    -- The storage of counters.
    ts INTEGER NOT NULL,                            -- when it happened
    seq INTEGER NOT NULL,                           -- its place among the rows of this ts
    cpu INTEGER,                                    -- the CPU concerned
    name_id INTEGER NOT NULL REFERENCES strings (id), -- the counter
    value INTEGER NOT NULL,                         -- its new value
    PRIMARY KEY (ts, seq)
) WITHOUT ROWID;

CREATE VIEW counters AS SELECT
    -- One row per change of a value.
    r.ts AS ts,                                     -- when
    r.cpu AS cpu,                                   -- the CPU that it describes
    (SELECT text FROM strings WHERE id = r.name_id) AS name, -- cpu_frequency or cpu_idle
    r.value AS value                                -- kHz; or the idle state entered, and -1 on leaving it
FROM counter_rows r;
