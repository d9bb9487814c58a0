-- Totals over the whole trace, whatever window the file keeps. They make the first questions
-- instant, also in tools that give up on a GROUP BY over millions of rows.

CREATE TABLE cpu_summary (
    -- Each CPU's use in buckets, whose width is the power of ten that gives at most 1,000 of them.
    ts INTEGER NOT NULL,                            -- when the bucket begins
    cpu INTEGER NOT NULL,                           -- the CPU
    dur INTEGER NOT NULL,                           -- its width; the last is cut at the end of the trace
    busy INTEGER,                                   -- the part spent on threads other than the idle one; NULL without switches
    unknown INTEGER NOT NULL,                       -- the part in which it is not known who ran
    epoch_seconds INTEGER,                          -- ts in whole seconds from the epoch; NULL if the clock has none
    PRIMARY KEY (ts, cpu)
) WITHOUT ROWID;

CREATE TABLE syscall_summary (
    -- One row per system call name. Latencies are of complete calls; percentiles are within 2%.
    name TEXT,                                      -- the call
    calls INTEGER NOT NULL,                         -- its rows in syscalls
    errors INTEGER,                                 -- those that failed; NULL if the trace has no return values
    incomplete INTEGER NOT NULL,                    -- those whose status is not complete
    total_dur INTEGER NOT NULL,                     -- the time that all were seen to last
    min_dur INTEGER,                                -- the shortest
    p50_dur INTEGER,                                -- the median
    p90_dur INTEGER,                                -- the 90th percentile
    p99_dur INTEGER,                                -- the 99th percentile
    max_dur INTEGER                                 -- the longest
);

CREATE TABLE latency_summary (
    -- One row per thread that waited for a CPU, from its complete runnable states.
    thread_id INTEGER PRIMARY KEY REFERENCES threads (id), -- the thread
    waits INTEGER NOT NULL,                         -- how often it waited
    total_dur INTEGER NOT NULL,                     -- for how long in all
    max_dur INTEGER NOT NULL,                       -- its longest wait
    max_ts INTEGER NOT NULL                         -- when that began
);

CREATE TABLE latency_histogram (
    -- The complete runnable states of all threads, counted by power of two.
    low_dur INTEGER PRIMARY KEY,                    -- they lasted this long, and less than twice as long
    waits INTEGER NOT NULL                          -- how many there were
);
