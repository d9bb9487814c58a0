#include "indexer/state/saved/transfer.h"

#include "indexer/state/limits.h"

/* As its age, which is shorter. `least_age` is -1 where that stands for UNKNOWN. */
static void transfer_age(struct transfer *transfer, int64_t *ts, int64_t least_age)
{
    int64_t now = transfer->machine->now;
    int64_t age =
        codec_number_within(transfer->codec, is_known(*ts) ? now - *ts : -1, least_age, now);
    if (transfer->codec->is_loading) {
        *ts = age < 0 ? UNKNOWN : now - age;
    }
}

void transfer_time(struct transfer *transfer, int64_t *ts)
{
    transfer_age(transfer, ts, 0);
}

void transfer_optional_time(struct transfer *transfer, int64_t *ts)
{
    transfer_age(transfer, ts, -1);
}

void transfer_duration(struct transfer *transfer, int64_t *dur)
{
    TRANSFER_WITHIN(transfer->codec, *dur, 0, transfer->machine->now);
}

void transfer_inherited(struct transfer *transfer, size_t *account)
{
    size_t *total = &transfer->machine->inherited_bytes;
    TRANSFER_WITHIN(transfer->codec, *account, 0, (int64_t)(MAX_INHERITED_BYTES - *total));
    if (transfer->codec->is_loading) {
        *total += *account;
    }
}

TRANSFERS_ALL_OF(row_key, 24);

void transfer_key(struct transfer *transfer, struct row_key *key)
{
    transfer_time(transfer, &key->ts);
    TRANSFER_TALLY(transfer->codec, key->seq);
    if (transfer->codec->is_loading) {
        key->order = -1;
    }
}

TRANSFERS_ALL_OF(interval, 27);

void transfer_interval(struct transfer *transfer, struct interval *interval)
{
    transfer_key(transfer, &interval->key);
    TRANSFER_FLAG(transfer->codec, interval->is_open);
    TRANSFER_FLAG(transfer->codec, interval->start_was_seen);
    TRANSFER_FLAG(transfer->codec, interval->is_lost);
}

void transfer_string_id(struct transfer *transfer, int64_t *id)
{
    TRANSFER_WITHIN(transfer->codec, *id, UNKNOWN, transfer->machine->last_string_id);
    codec_require(transfer->codec, *id >= 0 || !is_known(*id));
}

TRANSFERS_ALL_OF(name, 72);

void transfer_name(struct transfer *transfer, struct name *name)
{
    struct codec *codec = transfer->codec;
    struct text text = codec_text(codec, (struct text){name->bytes, name->length});
    if (codec->is_loading && text.data && codec_require(codec, text.length <= MAX_NAME_BYTES)) {
        memcpy(name->bytes, text.data, text.length);
        name->length = text.length;
    }
}

void transfer_text(struct transfer *transfer, char **string)
{
    codec_string(transfer->codec, string);
    if (!*string) {
        codec_require(transfer->codec, false);
        *string = xstrdup("");
    }
}
