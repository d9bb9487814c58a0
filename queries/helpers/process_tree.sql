-- Depth first, with the children of each process in the order that they were seen.
WITH RECURSIVE tree (id, depth) AS (
    SELECT :id, 0
    UNION ALL
    SELECT p.id, tree.depth + 1
    FROM tree JOIN main.processes p ON p.parent_id = tree.id
    WHERE p.id <> :id -- a state dump that raced with pid reuse could close a loop
    ORDER BY 2 DESC, 1
    -- This ends a loop of ids that are not unique. And without a LIMIT, SQLite 3.40 drops the
    -- ORDER BY of a subquery in a join.
    LIMIT (SELECT count(*) FROM main.processes)
)
SELECT tree.depth, p.* FROM tree CROSS JOIN main.processes p ON p.id = tree.id
