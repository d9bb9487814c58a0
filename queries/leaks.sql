/*
 * Heap blocks that were never freed, by the stack that allocated them.
 *
 * It covers the blocks allocated in the window, and knows of frees after it. One still in use when
 * the recording stopped looks like a leak. One whose free may have been lost is not counted as
 * leaked but as doubtful. A forked child's copy of a block is no allocation.
 *
 * needs: allocations
 * param: tid tid, only what this thread allocated
 * param: pid pid, only this process
 * param: frames integer = 6, the most frames to show of the kernel and of the program; 0 for all
 * param: limit rows = 20, the most rows to show
 * spare: doubtful_bytes process_name allocations doubtful allocated_bytes stack_id
 */
WITH
blocks AS (
    SELECT process_id, stack_id, bytes, freed_ts IS NULL AND status <> 'lost' AS is_leak,
           freed_ts IS NULL AND status = 'lost' AS is_doubtful, pid, process_name
    FROM main.allocations
    WHERE ts >= window_start() AND ts < window_end() AND NOT is_inherited
      AND tid = :tid
      AND pid = :pid
),
worst AS MATERIALIZED (
    SELECT process_id, pid, process_name, stack_id, sum(is_leak) AS leaks,
           sum(iif(is_leak, bytes, 0)) AS leaked_bytes, sum(is_doubtful) AS doubtful,
           sum(iif(is_doubtful, bytes, 0)) AS doubtful_bytes, count(*) AS allocations,
           sum(bytes) AS allocated_bytes
    FROM blocks
    GROUP BY process_id, stack_id HAVING leaks + doubtful > 0
    ORDER BY leaked_bytes DESC, doubtful_bytes DESC, process_id, stack_id
    LIMIT :limit
)
SELECT pid, coalesce(process_name, '(unknown)') AS process_name, leaks, leaked_bytes, doubtful,
       doubtful_bytes, allocations, allocated_bytes, stack_id,
       coalesce(fmt_stack(stack_id, :frames), '(unknown)') AS stack
FROM worst
ORDER BY leaked_bytes DESC, doubtful_bytes DESC, process_id, stack_id;
