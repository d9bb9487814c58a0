/* An input as the files of a trace. */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/fuzz/fuzz.h"
#include "tests/support/transcript.h"

static const char next_file[] = "\n<next file>\n";

void fuzz_add_seed_files(const char *folder, const char *const *names)
{
    struct buffer seed = {0};
    for (const char *const *name = names; *name; name++) {
        const char *path = path_in(folder, *name);
        buffer_append_string(&seed, name == names ? "" : next_file);
        if (access(path, F_OK) == 0) {
            struct text contents = contents_of(path);
            buffer_append(&seed, contents.data, contents.length);
        }
    }
    fuzz_add_seed((struct text){seed.data, seed.length});
    buffer_free(&seed);
}

static void make_folders_above(char *path, size_t known_length)
{
    for (char *slash = strchr(path + known_length + 1, '/'); slash;
         slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0755);
        *slash = '/';
    }
}

const char *fuzz_write_files(struct text input, const char *const *names)
{
    static const char *folder;
    folder = folder ? folder : new_scratch_folder();
    for (const char *const *name = names; *name; name++) {
        const char *end = name[1] && input.length > 0
                              ? memmem(input.data, input.length, next_file, strlen(next_file))
                              : NULL;
        size_t length = end ? (size_t)(end - input.data) : input.length;
        char *path = xasprintf("%s/%s", folder, *name);
        if (length > 0) {
            make_folders_above(path, strlen(folder));
            write_test_file(path, input.data, length);
        } else {
            unlink(path);
        }
        free(path);
        size_t used = end ? length + strlen(next_file) : length;
        input = (struct text){end ? input.data + used : NULL, input.length - used};
    }
    return folder;
}

const char *fuzz_write_file(struct text input)
{
    static const char *path;
    path = path ? path : scratch_path("input");
    write_test_file(path, input.data, input.length);
    return path;
}
