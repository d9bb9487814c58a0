-- How the file goes on when its trace has grown.

CREATE TABLE resume_point (
    -- The one row that index --append goes on from. An extract has none.
    version INTEGER NOT NULL,                       -- of the layout of state, which only tracelite reads
    state BLOB,                                     -- the indexer's state and the last raw events, as one zstd frame with a checksum
    obstacle TEXT                                   -- why the file cannot grow, if state is NULL
);
