#include "tests/symbols/samples.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"

static ARRAY(char *) kept;

static const char *keep(struct buffer *text)
{
    return *ARRAY_ADD(kept) = buffer_release(text);
}

const char *output_of(const char *format, ...)
{
    char *command;
    va_list arguments;
    va_start(arguments, format);
    assert_true(vasprintf(&command, format, arguments) > 0);
    va_end(arguments);
    FILE *pipe = popen(command, "r");
    assert_non_null(pipe);
    struct buffer output = {0};
    for (int byte; (byte = getc(pipe)) != EOF;) {
        buffer_append_char(&output, (char)byte);
    }
    if (pclose(pipe) != 0) {
        fail_msg("this failed: %s", command);
    }
    free(command);
    return keep(&output);
}

struct extent extent_of(const char *binary, const char *symbol)
{
    char *rest;
    uint64_t start = strtoull(output_of("nm -S '%s' | grep ' %s$'", binary, symbol), &rest, 16);
    return (struct extent){start, strtoull(rest, NULL, 16)};
}

struct symbols *open_symbols(struct symbols_options options)
{
    struct error error;
    struct symbols *symbols = symbols_new(&options, &error);
    if (!symbols) {
        fail_msg("%s", error.message);
    }
    return symbols;
}

const char *describe(struct code_place place)
{
    struct buffer text = {0};
    if (place.function.data) {
        buffer_append(&text, place.function.data, place.function.length);
        buffer_printf(&text, "+%" PRIu64, place.into_function);
    }
    if (place.file.data) {
        const char *slash = memrchr(place.file.data, '/', place.file.length);
        const char *name = slash ? slash + 1 : place.file.data;
        buffer_printf(&text, " %.*s:%" PRId64, (int)(place.file.data + place.file.length - name),
                      name, place.line);
    }
    if (place.module.data) {
        buffer_printf(&text, " [%.*s]", (int)place.module.length, place.module.data);
    }
    buffer_append(&text, place.problem.data, place.problem.length);
    return keep(&text);
}

void expect_part_at(const char *text, const char *part, const char *file, int line)
{
    if (!strstr(text, part)) {
        print_error("\"%s\" lacks \"%s\"\n", text, part);
        _fail(file, line);
    }
}
