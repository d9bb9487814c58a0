/*
 * Kernel modules requested, loaded and unloaded.
 *
 * Changes of a reference count are many, and are shown only when asked for.
 *
 * needs: modules
 * param: name text, only this module
 * param: action text, only load, unload, request, get or put
 * param: limit rows = 1000, the most rows to show
 * choices: action load unload request get put
 */
SELECT ts, action, name, refcount, tid, thread_name
FROM modules_in(window_start(), window_end())
WHERE iif(:action IS NULL, action NOT IN ('get', 'put'), action = :action)
      AND name = :name
ORDER BY ts
LIMIT :limit;
