-- Text that large tables refer to by number.

CREATE TABLE strings (
    -- Paths, messages and other text from the trace. The same text may have several ids.
    id INTEGER PRIMARY KEY,                         -- its number
    text TEXT NOT NULL                              -- the text
);

CREATE TABLE syscall_names (
    -- The system calls seen.
    id INTEGER PRIMARY KEY,                         -- its number in this file, not in the kernel
    name TEXT NOT NULL                              -- as strace names it
);

CREATE TABLE error_names (
    -- The errors that system calls and disk requests returned.
    ret INTEGER PRIMARY KEY,                        -- the return value, such as -2
    name TEXT NOT NULL                              -- such as ENOENT
);

CREATE TABLE device_names (
    -- The block devices seen.
    id INTEGER PRIMARY KEY,                         -- major * 2^20 + minor
    name TEXT NOT NULL                              -- the disk's name, else major:minor
);

CREATE TABLE status_names (
    -- How much of an interval was seen.
    id INTEGER PRIMARY KEY,                         -- its number
    name TEXT NOT NULL                              -- its word
);

CREATE TABLE state_names (
    -- The states of a thread.
    id INTEGER PRIMARY KEY,                         -- its number
    name TEXT NOT NULL                              -- its word
);

CREATE TABLE reason_names (
    -- Why a thread is runnable.
    id INTEGER PRIMARY KEY,                         -- its number
    name TEXT NOT NULL                              -- its word
);

CREATE TABLE context_names (
    -- What a CPU can be executing: the kinds of waker and of interrupt.
    id INTEGER PRIMARY KEY,                         -- its number
    name TEXT NOT NULL                              -- its word
);

CREATE TABLE mode_names (
    -- The execution modes of a thread.
    id INTEGER PRIMARY KEY,                         -- its number
    name TEXT NOT NULL                              -- its word
);
