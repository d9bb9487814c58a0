-- Inside a program.

CREATE TABLE frames (
    -- One row per place in code that a stack holds, or name of a marked region.
    id INTEGER PRIMARY KEY,                         -- its number
    name TEXT NOT NULL,                             -- the function or region; failing that object+offset, or the address
    has_symbol INTEGER NOT NULL,                    -- 1 if name is that of a function or region
    object TEXT,                                    -- the binary, or the kernel or its module in brackets
    address TEXT,                                   -- in hex: the offset in a binary, else the address. A caller's is within its call
    file TEXT,                                      -- the source file
    line INTEGER,                                   -- the line in it
    is_entry INTEGER,                               -- 1 if line is only where the function begins, as for a span; NULL with no line
    is_kernel INTEGER NOT NULL                      -- 1 for the kernel's code
);

CREATE TABLE stack_rows (
    -- The storage of stacks.
    id INTEGER PRIMARY KEY,                         -- greater than its parent's
    parent_id INTEGER REFERENCES stack_rows (id),   -- the stack without its innermost frame
    frame_id INTEGER NOT NULL REFERENCES frames (id), -- that frame
    depth INTEGER NOT NULL                          -- how many frames are around it
);

CREATE VIEW stacks AS SELECT
    -- One row per call stack: a frame, on top of its caller's stack.
    s.id AS id,                                     -- what stack_id refers to
    s.parent_id AS parent_id,                       -- the caller's stack; NULL for an outermost frame
    s.frame_id AS frame_id,                         -- the innermost frame
    s.depth AS depth,                               -- 0 for an outermost frame
    (SELECT name FROM frames WHERE id = s.frame_id) AS name, -- the innermost frame's name
    (WITH RECURSIVE up (id, parent_id, text) AS (
        SELECT s.id, s.parent_id, (SELECT name FROM frames WHERE id = s.frame_id) UNION ALL
        SELECT c.id, c.parent_id, (SELECT name FROM frames WHERE id = c.frame_id) || ';' || up.text
        FROM up JOIN stack_rows c ON c.id = up.parent_id AND c.id < up.id)
     SELECT text FROM up WHERE parent_id IS NULL
     UNION ALL SELECT name FROM frames WHERE id = s.frame_id LIMIT 1
    ) AS text                                       -- all its names from the outermost, with ; between
FROM stack_rows s;

CREATE TABLE span_rows (
    -- The storage of spans.
    ts INTEGER NOT NULL,                            -- when it began
    seq INTEGER NOT NULL,                           -- its place among the rows of this ts
    dur INTEGER NOT NULL,                           -- how long it lasted
    self_dur INTEGER NOT NULL,                      -- that, less its children's
    thread_id INTEGER NOT NULL REFERENCES threads (id), -- the thread
    depth INTEGER NOT NULL,                         -- how many spans were open around it
    frame_id INTEGER REFERENCES frames (id),        -- its function or region
    stack_id INTEGER REFERENCES stack_rows (id),    -- itself and the spans around it
    running_dur INTEGER,                            -- its time on a CPU
    runnable_dur INTEGER,                           -- its time waiting for one
    blocked_dur INTEGER,                            -- the rest
    status_id INTEGER NOT NULL REFERENCES status_names (id), -- how much of it was seen
    PRIMARY KEY (ts, seq)
) WITHOUT ROWID;

CREATE VIEW spans AS SELECT
    -- One row per function call, or region between a begin and an end marker.
    r.ts AS ts,                                     -- its entry
    r.dur AS dur,                                   -- how long it was seen to last
    r.self_dur AS self_dur,                         -- that, less the time of the spans inside it
    r.depth AS depth,                               -- how many spans were seen to be open around it
    (SELECT name FROM frames WHERE id = r.frame_id) AS name, -- the function or region; without symbols, object+offset or the address
    r.running_dur AS running_dur,                   -- the part of dur spent on a CPU; NULL unless the switches show it
    r.runnable_dur AS runnable_dur,                 -- the part spent waiting for a CPU
    r.blocked_dur AS blocked_dur,                   -- the part spent asleep, blocked or stopped
    r.frame_id AS frame_id,                         -- its row in frames, with the file and line
    r.stack_id AS stack_id,                         -- its row in stacks: itself and the spans around it
    (SELECT name FROM status_names WHERE id = r.status_id) AS status, -- complete, lost, no_start or no_end
    r.thread_id AS thread_id,                       -- the caller
    t.tid AS tid,                                   -- its thread id in the kernel
    t.name AS thread_name,                          -- its last name
    t.process_id AS process_id,                     -- its process
    t.pid AS pid,                                   -- its process id in the kernel
    t.process_name AS process_name                  -- the last name of its process
FROM span_rows r LEFT JOIN threads t ON t.id = r.thread_id;

CREATE TABLE sample_rows (
    -- The storage of samples.
    ts INTEGER NOT NULL,                            -- when it was taken
    seq INTEGER NOT NULL,                           -- its place among the rows of this ts
    cpu INTEGER,                                    -- the CPU
    thread_id INTEGER REFERENCES threads (id),      -- the thread
    event_id INTEGER NOT NULL REFERENCES strings (id), -- the name of its event
    weight INTEGER,                                 -- what it stands for
    unit_id INTEGER NOT NULL REFERENCES strings (id), -- the unit of that
    stack_id INTEGER REFERENCES stack_rows (id),    -- its stack
    PRIMARY KEY (ts, seq)
) WITHOUT ROWID;

CREATE VIEW samples AS SELECT
    -- One row per profiler sample, or traced event that came with a stack. Sum one event at a time.
    r.ts AS ts,                                     -- when it was taken
    r.cpu AS cpu,                                   -- the CPU
    (SELECT text FROM strings WHERE id = r.event_id) AS event, -- what set it off: cpu-clock, cycles, sched_switch...
    r.weight AS weight,                             -- the time or the count that it stands for; 1 for a traced event
    (SELECT text FROM strings WHERE id = r.unit_id) AS unit, -- of weight: ns or count for a profiler, event for a traced event
    r.stack_id AS stack_id,                         -- its row in stacks
    r.thread_id AS thread_id,                       -- the thread; of a switch, the outgoing one
    t.tid AS tid,                                   -- its thread id in the kernel
    t.name AS thread_name,                          -- its last name
    t.process_id AS process_id,                     -- its process
    t.pid AS pid,                                   -- its process id in the kernel
    t.process_name AS process_name                  -- the last name of its process
FROM sample_rows r LEFT JOIN threads t ON t.id = r.thread_id;

CREATE TABLE allocation_rows (
    -- The storage of allocations.
    ts INTEGER NOT NULL,                            -- when it was allocated
    seq INTEGER NOT NULL,                           -- its place among the rows of this ts; below 0 if inherited
    dur INTEGER NOT NULL,                           -- how long it lived
    thread_id INTEGER REFERENCES threads (id),      -- who allocated it
    address_id INTEGER NOT NULL REFERENCES strings (id), -- where
    bytes INTEGER,                                  -- its size
    freed_ts INTEGER,                               -- when it was freed
    freeing_thread_id INTEGER REFERENCES threads (id), -- by whom
    stack_id INTEGER REFERENCES stack_rows (id),    -- what allocated it
    is_inherited INTEGER NOT NULL,                  -- 1 for a child's copy
    status_id INTEGER NOT NULL REFERENCES status_names (id), -- how much of it was seen
    PRIMARY KEY (ts, seq)
) WITHOUT ROWID;

CREATE VIEW allocations AS SELECT
    -- One row per heap block. A realloc frees one and allocates another.
    r.ts AS ts,                                     -- when it was allocated, or inherited
    r.dur AS dur,                                   -- how long it was seen to live: to its free, an exec, or the end of its process or the trace
    (SELECT text FROM strings WHERE id = r.address_id) AS address, -- in its process, in hex
    r.bytes AS bytes,                               -- the size asked for
    r.freed_ts AS freed_ts,                         -- when it was freed; NULL if that was not seen
    r.freeing_thread_id AS freeing_thread_id,       -- the thread that freed it
    r.stack_id AS stack_id,                         -- the row in stacks of the call that allocated it
    r.is_inherited AS is_inherited,                 -- 1 for a forked child's copy of a block, which has a row only if the child frees it
    (SELECT name FROM status_names WHERE id = r.status_id) AS status, -- complete, no_end (never freed), or lost (its free may be missing)
    r.thread_id AS thread_id,                       -- who allocated it; if inherited, who freed it
    t.tid AS tid,                                   -- its thread id in the kernel
    t.name AS thread_name,                          -- its last name
    t.process_id AS process_id,                     -- its process
    t.pid AS pid,                                   -- its process id in the kernel
    t.process_name AS process_name                  -- the last name of its process
FROM allocation_rows r LEFT JOIN threads t ON t.id = r.thread_id;
