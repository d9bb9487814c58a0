-- Raw events. The indexer adds a table for each event name that it keeps, with a column per
-- field, and the view event_fields (ts, id, fields), which builds JSON from those tables.

CREATE TABLE event_types (
    -- One row per event name seen.
    id INTEGER PRIMARY KEY,                         -- its number
    name TEXT NOT NULL,                             -- the tracer's own name for it
    count INTEGER NOT NULL,                         -- how many were read, kept or not
    table_name TEXT                                 -- the table with a column for each of its fields; NULL if none was kept
);

CREATE TABLE event_layouts (
    -- One row per set of fields that a kept event came with.
    id INTEGER PRIMARY KEY,                         -- its number
    type_id INTEGER NOT NULL REFERENCES event_types (id), -- the event
    name TEXT NOT NULL,                             -- the event's name
    field_columns TEXT                              -- a JSON object that gives each field of the payload its column; NULL if the column _fields has the payload whole
);

CREATE TABLE event_rows (
    -- The storage of events.
    ts INTEGER NOT NULL,                            -- when it happened
    id INTEGER NOT NULL,                            -- its place in the trace
    cpu INTEGER,                                    -- where
    layout_id INTEGER NOT NULL REFERENCES event_layouts (id), -- its name and fields
    thread_id INTEGER REFERENCES threads (id),      -- who was running
    PRIMARY KEY (ts, id)
) WITHOUT ROWID;

CREATE VIEW events AS SELECT
    -- One row per event of any kind. To find one by id without a scan, give its ts too.
    r.id AS id,                                     -- its place in the trace, from 1; the _id of its typed table
    r.ts AS ts,                                     -- when
    r.cpu AS cpu,                                   -- where
    (SELECT name FROM event_layouts WHERE id = r.layout_id) AS name, -- the tracer's own name for it
    (SELECT fields FROM event_fields WHERE ts = r.ts AND id = r.id) AS fields, -- its payload as a JSON object
    r.thread_id AS thread_id,                       -- who was running; for a switch, the outgoing thread
    t.tid AS tid,                                   -- its thread id in the kernel
    t.name AS thread_name,                          -- its last name
    t.process_id AS process_id,                     -- its process
    t.pid AS pid,                                   -- its process id in the kernel
    t.process_name AS process_name                  -- the last name of its process
FROM event_rows r LEFT JOIN threads t ON t.id = r.thread_id;
