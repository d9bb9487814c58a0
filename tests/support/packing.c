#include "tests/support/packing.h"

#include <dirent.h>
#include <zlib.h>

#include "common/io.h"
#include "tests/support/database.h"

int entries_in(const char *folder)
{
    DIR *listing = opendir(folder);
    int count = 0;
    while (listing && readdir(listing)) {
        count++;
    }
    assert_true(listing && closedir(listing) == 0);
    return count - 2;
}

const char *gzipped(const char *path)
{
    struct buffer bytes = {0};
    struct error error;
    assert_true(read_file(path, SIZE_MAX, &bytes, &error));
    const char *packed = formatted("%s.gz", path);
    gzFile file = gzopen(packed, "wb");
    assert_int_equal(gzwrite(file, bytes.data, (unsigned)bytes.length), bytes.length);
    assert_int_equal(gzclose(file), Z_OK);
    buffer_free(&bytes);
    return packed;
}
