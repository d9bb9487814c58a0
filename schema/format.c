#include "schema/format.h"

#include <inttypes.h>

#include "common/sql.h"

int format_version(void)
{
    int version = 1;
    while (format_migrations[version - 1]) {
        version++;
    }
    return version;
}

bool format_stamp(sqlite3 *db, struct error *error)
{
    return sql_run(db, error, "PRAGMA main.application_id = %d; PRAGMA main.user_version = %d",
                   FORMAT_APPLICATION_ID, format_version());
}

bool format_check_marks(int64_t application_id, int64_t version, struct error *error)
{
    if (application_id != FORMAT_APPLICATION_ID) {
        return error_set(error, "it is an SQLite database, but not a tracelite one");
    }
    if (version < 1) {
        return error_set(error,
                         "its user_version is %" PRId64 ", which no tracelite writes; set it back,"
                         " or index the trace again",
                         version);
    }
    return version <= format_version() ||
           error_set(error,
                     "it has format version %" PRId64 ", and tracelite " TRACELITE_VERSION
                     " reads up to %d; use a newer tracelite",
                     version, format_version());
}

int format_check(sqlite3 *db, const char *schema, struct error *error)
{
    int64_t application_id;
    int64_t version;
    bool is_known =
        sql_integer(db, &application_id, error, "PRAGMA \"%w\".application_id", schema) &&
        sql_integer(db, &version, error, "PRAGMA \"%w\".user_version", schema) &&
        format_check_marks(application_id, version, error);
    return is_known ? (int)version : 0;
}

bool format_migrate(sqlite3 *db, struct error *error)
{
    int found = format_check(db, "main", error);
    if (found == 0 || found == format_version()) {
        return found != 0;
    }
    for (int version = found; version < format_version(); version++) {
        if (!sql_run(db, error, "%s", format_migrations[version - 1])) {
            return error_wrap(error, "cannot migrate it from format version %d to %d", version,
                              version + 1);
        }
    }
    return format_stamp(db, error);
}
