#include "indexer/store/point_row.h"

#include <zstd.h>

#include "common/sql.h"

enum {
    /* Raise it with any change to what a function of the resume point transfers. */
    POINT_VERSION = 1,
    COMPRESSION_LEVEL = 1,
    /* SQLite takes a little more in one value. */
    MAX_STATE_BYTES = 900 * 1000 * 1000,
    UNPACK_STEP = 256 * 1024,
};

bool point_row_pack(struct point_row *row, const struct buffer *state, struct error *error)
{
    if (state->length > MAX_STATE_BYTES) {
        return error_set(error, "its resume point would take more than %d bytes", MAX_STATE_BYTES);
    }
    ZSTD_CCtx *packer = ZSTD_createCCtx();
    if (!packer) {
        return error_set(error, "out of memory");
    }
    ZSTD_CCtx_setParameter(packer, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(packer, ZSTD_c_checksumFlag, 1);
    size_t room = ZSTD_compressBound(state->length);
    size_t length = ZSTD_compress2(packer, buffer_reserve(&row->packed, room), room, state->data,
                                   state->length);
    ZSTD_freeCCtx(packer);
    if (ZSTD_isError(length)) {
        return error_set(error, "cannot pack the resume point: %s", ZSTD_getErrorName(length));
    }
    row->packed.length = length;
    return true;
}

/* In steps, so that a wrong size in the frame's header allocates nothing. */
static const char *unpack(ZSTD_DCtx *unpacker, ZSTD_inBuffer in, struct buffer *state)
{
    while (state->length <= MAX_STATE_BYTES) {
        ZSTD_outBuffer out = {buffer_reserve(state, UNPACK_STEP), UNPACK_STEP, 0};
        size_t left = ZSTD_decompressStream(unpacker, &out, &in);
        state->length += out.pos;
        if (ZSTD_isError(left)) {
            return ZSTD_getErrorName(left);
        }
        if (left == 0) {
            return in.pos == in.size ? NULL : "bytes follow its end";
        }
        if (in.pos == in.size && out.pos < out.size) {
            return "it is cut short";
        }
    }
    return "it is too large";
}

bool point_row_unpack(const struct point_row *row, struct buffer *state, struct error *error)
{
    ZSTD_DCtx *unpacker = ZSTD_createDCtx();
    if (!unpacker) {
        return error_set(error, "out of memory");
    }
    const char *fault =
        unpack(unpacker, (ZSTD_inBuffer){row->packed.data, row->packed.length, 0}, state);
    ZSTD_freeDCtx(unpacker);
    return !fault ||
           error_set(error, "its resume point is damaged (%s); index the trace again", fault);
}

static bool take_row(struct point_row *row, sqlite3_stmt *found, struct error *error)
{
    enum {
        IS_EXTRACT,
        VERSION,
        STATE,
        OBSTACLE
    };
    long long version = sqlite3_column_int64(found, VERSION);
    if (sqlite3_column_int(found, IS_EXTRACT)) {
        return error_set(error, "it is an extract; append to the database that it was made from");
    }
    if (sql_text(found, OBSTACLE)) {
        return error_set(error, "it cannot grow: %s", sql_text(found, OBSTACLE));
    }
    if (sqlite3_column_type(found, VERSION) == SQLITE_NULL) {
        return error_set(error, "its resume point has been removed; index the trace again");
    }
    if (version != POINT_VERSION) {
        return error_set(error, "its resume point has version %lld and this program reads %d; %s",
                         version, POINT_VERSION,
                         version > POINT_VERSION ? "use a newer tracelite"
                                                 : "index the trace again");
    }
    const void *bytes = sqlite3_column_blob(found, STATE);
    buffer_append(&row->packed, bytes, (size_t)sqlite3_column_bytes(found, STATE));
    return true;
}

bool point_row_read(struct point_row *row, sqlite3 *db, struct error *error)
{
    int64_t has_table = 0;
    if (!sql_integer(db, &has_table, error,
                     "SELECT 1 FROM main.sqlite_schema WHERE name = 'resume_point'")) {
        return false;
    }
    if (!has_table) {
        return error_set(error, "it has no resume point; index the trace again");
    }
    sqlite3_stmt *found =
        sql_prepare(db, error,
                    "SELECT extracted_from IS NOT NULL, version, state, obstacle"
                    " FROM (SELECT 1) LEFT JOIN main.trace LEFT JOIN main.resume_point");
    bool done = found && (sqlite3_step(found) == SQLITE_ROW ? take_row(row, found, error)
                                                            : sql_error(db, error));
    sqlite3_finalize(found);
    return done;
}

bool point_row_write(const struct point_row *row, sqlite3 *db, struct error *error)
{
    sqlite3_stmt *insert = sql_prepare(
        db, error, "INSERT INTO main.resume_point (version, state, obstacle) VALUES (%d, ?, %Q)",
        POINT_VERSION, row->obstacle);
    bool done = insert && sql_run(db, error, "DELETE FROM main.resume_point");
    if (done) {
        sqlite3_bind_blob64(insert, 1, row->packed.data, row->packed.length, SQLITE_STATIC);
        sqlite3_step(insert);
    }
    return sql_finish(insert, done, error);
}
