#include "common/transaction.h"

#include "common/ending.h"
#include "common/memory.h"
#include "common/sql.h"

static void roll_back(void *db)
{
    struct error later_failure;
    sql_run(db, &later_failure, "ROLLBACK");
    /* After a failed write, SQLite plays the journal back only at the next reading. */
    sql_run(db, &later_failure, "PRAGMA main.schema_version");
}

bool transaction_complete(sqlite3 *db, transaction_change *change, const void *context,
                          struct error *error)
{
    sigset_t before = signals_hold();
    memory_set_undo(roll_back, db);
    bool done = change(context, error) && sql_run(db, error, "COMMIT");
    if (!done) {
        roll_back(db);
    }
    memory_set_undo(NULL, NULL);
    signals_release(&before);
    return done;
}
