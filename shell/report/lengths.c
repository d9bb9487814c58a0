#include "shell/report/lengths.h"

struct place place_at(sqlite3_stmt *row)
{
    return (struct place){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1),
                          integer_at(row, 2)};
}

void lengths_add(struct lengths *lengths, struct place interval)
{
    lengths->counts[interval.dur > 0 ? 64 - __builtin_clzll((uint64_t)interval.dur) : 0]++;
    if (lengths->total++ == 0 || interval.dur > lengths->longest.dur) {
        lengths->longest = interval;
    }
}

static struct time_text bucket_start(int bucket)
{
    uint64_t start = bucket > 0 ? UINT64_C(1) << ((bucket - 1) % LENGTH_BUCKETS) : 0;
    return duration_format(start > INT64_MAX ? INT64_MAX : (int64_t)start);
}

/* The bucket in which the count from the shortest reaches this share of all. */
static int bucket_reaching(const struct lengths *lengths, double share)
{
    int bucket = 0;
    int64_t count = lengths->counts[0];
    while (bucket < LENGTH_BUCKETS - 1 &&
           (count == 0 || (double)count < share * (double)lengths->total)) {
        count += lengths->counts[++bucket];
    }
    return bucket;
}

void lengths_describe(const struct lengths *lengths, struct section *section,
                      const struct source *source, const char *noun, const char *relation,
                      const char *condition)
{
    char *sql =
        shown_sql("SELECT log2_bucket(full_dur) AS low_dur, count(*) AS %ss\n"
                  "FROM %s_in(%lld, %lld)\nWHERE status = 'complete'%s\nGROUP BY 1",
                  noun, relation, (long long)source->from_ts, (long long)source->to_ts, condition);
    if (lengths->total == 0) {
        buffer_printf(&section_add(section, NOWHERE, sql)->text, "No %s was seen whole.", noun);
        return;
    }
    for (int i = bucket_reaching(lengths, 0); i <= bucket_reaching(lengths, 1); i++) {
        *ARRAY_ADD(section->bars) =
            (struct bar){quoted(NULL, bucket_start(i).text), counted(lengths->counts[i], noun),
                         lengths->counts[i]};
    }
    /* The end of the last bucket is past the longest, and so would say nothing. */
    int half = bucket_reaching(lengths, 0.5);
    int most = bucket_reaching(lengths, 0.99);
    int last = bucket_reaching(lengths, 1);
    struct buffer *text = &section_add(section, lengths->longest, sql)->text;
    buffer_printf(text, "Of %s, ", counted(lengths->total, noun).text);
    if (half < last) {
        buffer_printf(text, "half took under %s", bucket_start(half + 1).text);
    }
    if (most < last) {
        buffer_printf(text, " and 99%% under %s", bucket_start(most + 1).text);
    }
    buffer_printf(text, "%s longest took " STRESSED("%s") ".", half < last ? ". The" : "the",
                  duration_format(lengths->longest.dur).text);
}

void ranking_offer(struct ranking *ranking, struct place place, int64_t key)
{
    if (!ranking_admits(ranking, place.dur)) {
        return;
    }
    size_t at = 0;
    while (at < ranking->count && ranking->entries[at].key != key) {
        at++;
    }
    if (at == RANKING_SIZE) {
        at--;
    } else if (at == ranking->count) {
        ranking->count++;
    } else if (ranking->entries[at].place.dur >= place.dur) {
        return;
    }
    for (; at > 0 && ranking->entries[at - 1].place.dur < place.dur; at--) {
        ranking->entries[at] = ranking->entries[at - 1];
    }
    ranking->entries[at] = (struct ranked){place, key};
}
