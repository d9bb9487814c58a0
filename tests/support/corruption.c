#include "tests/support/corruption.h"

#include "tests/support/program.h"
#include "tests/support/transcript.h"

/* Of four rounds, one cuts the file short and the others change one, two and three bytes. */
static void write_spoilt(const char *path, struct text whole, unsigned round, uint64_t *seed)
{
    struct buffer copy = {0};
    buffer_grow(&copy, whole.length);
    buffer_append(&copy, whole.data, whole.length);
    for (unsigned changes = round % 4; changes > 0; changes--) {
        size_t at = random_below(seed, copy.length);
        copy.data[at] = (char)random_next(seed);
    }
    write_test_file(path, copy.data, round % 4 ? copy.length : random_below(seed, copy.length));
    buffer_free(&copy);
}

static unsigned count_readable(const char *trace, const char *path, struct text whole,
                               unsigned copies)
{
    uint64_t seed = 1;
    unsigned readable = 0;
    for (unsigned round = 0; round < copies; round++) {
        write_spoilt(path, whole, round, &seed);
        readable += !starts_with(transcribe(trace, SHOW_ALL), "error: ");
    }
    return readable;
}

unsigned count_readable_corruptions(const char *path, unsigned copies)
{
    const char *copy_path = path_in(new_scratch_folder(), "copy");
    return count_readable(copy_path, copy_path, contents_of(path), copies);
}

unsigned count_readable_parts(const char *trace, const char *path, unsigned copies)
{
    struct text whole = contents_of(path);
    unsigned readable = count_readable(trace, path, whole, copies);
    write_test_file(path, whole.data, whole.length);
    return readable;
}

void expect_survives_damage(const char *trace, const char *path, unsigned rounds)
{
    struct text whole = contents_of(path);
    uint64_t seed = whole.length;
    for (unsigned round = 0; round < rounds; round++) {
        write_spoilt(path, whole, round, &seed);
        struct outcome run = tracelite("index", trace, "-o", scratch_path("spoilt.db"), "--force");
        if (run.status != 0) {
            assert_int_equal(run.status, 1);
            assert_true(starts_with(run.err, "tracelite: "));
            assert_null(strstr(run.err, "Sanitizer"));
            assert_null(strstr(run.err, "runtime error"));
        }
    }
    write_test_file(path, whole.data, whole.length);
}
