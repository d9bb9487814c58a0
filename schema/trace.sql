-- What the file holds, and how far it can be trusted.
--
-- Comments inside a statement are kept in the database, where the shell and the schema reference
-- read them: first the relation's own, then one after each column.

CREATE TABLE trace (
    -- The one row that describes the recording and this file.
    start_ns INTEGER,                               -- the first event, in ns from the epoch; equal to clock_ns if the clock has no epoch
    clock_ns INTEGER,                               -- the trace clock's own reading at ts 0
    start_time TEXT,                                -- the first event in UTC; NULL if the clock has no epoch
    dur INTEGER NOT NULL,                           -- from the first event to the last
    hostname TEXT,                                  -- the traced machine
    kernel TEXT,                                    -- its kernel release
    arch TEXT,                                      -- whose system call numbers it uses
    tracer TEXT,                                    -- what recorded the trace, with its version
    format TEXT NOT NULL,                           -- the format of the trace
    cpus INTEGER,                                   -- how many CPUs were recorded
    events INTEGER NOT NULL,                        -- how many events were read, kept or not
    lost_events INTEGER NOT NULL,                   -- the sum of the losses whose size the tracer states; data_issues has all losses
    source TEXT NOT NULL,                           -- the paths that were indexed, one a line
    indexer_version TEXT NOT NULL,                  -- the version of tracelite that made the file
    kept_events TEXT NOT NULL,                      -- which raw events the file keeps: all, none or a list of patterns
    from_ts INTEGER,                                -- rows that end before this were left out; NULL if none were
    to_ts INTEGER,                                  -- rows that begin at or after this were left out; NULL if none were
    kept_pid INTEGER,                               -- the rows of processes with any other pid were left out; NULL if none were
    extracted_from TEXT,                            -- the databases that this is an extract of, one a line, the first one first
    is_redacted INTEGER NOT NULL DEFAULT 0          -- 1 if names, paths and addresses are stand-ins
);

CREATE TABLE data_issues (
    -- One row per loss, piece of damage or contradiction.
    kind TEXT NOT NULL,                             -- lost_events, lost_packets, damaged_input, unparsed_input, time_order, tracer_warning, inconsistent_state, missing_context, missing_symbols or past_limit
    ts INTEGER,                                     -- the earliest that it can have happened; NULL if it has no place in time
    dur INTEGER,                                    -- how long after ts it can have happened
    cpu INTEGER,                                    -- the CPU concerned
    count INTEGER,                                  -- how many events or cases; NULL if that is not known
    detail TEXT NOT NULL                            -- what happened, in words
);

CREATE TABLE capabilities (
    -- One row per kind of analysis: whether the trace has the events that it needs.
    name TEXT NOT NULL,                             -- the kind of analysis
    available INTEGER NOT NULL,                     -- 1 if its events were recorded
    missing_events TEXT,                            -- the events that were not
    how_to_record TEXT                              -- the command that would record them
);

CREATE TABLE relation_counts (
    -- The size of each large relation, known without a scan.
    name TEXT NOT NULL,                             -- the relation
    count INTEGER NOT NULL,                         -- its rows
    max_dur INTEGER                                 -- its longest row, if its rows are intervals
);

CREATE TABLE notes (
    -- One row per remark that a user made on the trace.
    ts INTEGER,                                     -- the time that it is about; NULL for the whole trace
    dur INTEGER,                                    -- the length of the range that it is about; 0 for an instant
    text TEXT NOT NULL                              -- the remark
);
