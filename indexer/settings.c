#include "indexer/settings.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/memory.h"

static const char *const option_names[SETTING_COUNT] = {
    [SETTING_EVENTS] = "--events",   [SETTING_FROM] = "--from",
    [SETTING_ARCH] = "--arch",       [SETTING_CHECKPOINT_EVERY] = "--checkpoint-every",
    [SETTING_SYSROOT] = "--sysroot", [SETTING_KALLSYMS] = "--kallsyms",
};

static char *copy_of(const char *value)
{
    return value ? xstrdup(value) : NULL;
}

/* The next append may run in another folder. */
static char *absolute(const char *path)
{
    char *resolved = path ? realpath(path, NULL) : NULL;
    return resolved ? resolved : copy_of(path);
}

void settings_from_options(struct settings *settings, const struct index_options *options)
{
    char **values = settings->values;
    values[SETTING_EVENTS] = copy_of(options->events);
    values[SETTING_FROM] = copy_of(options->from);
    values[SETTING_ARCH] = copy_of(options->arch);
    values[SETTING_CHECKPOINT_EVERY] =
        options->checkpoint_every ? xasprintf("%" PRIu64, options->checkpoint_every) : NULL;
    values[SETTING_SYSROOT] = absolute(options->sysroot);
    values[SETTING_KALLSYMS] = absolute(options->kallsyms);
}

void settings_transfer(struct settings *settings, struct codec *codec)
{
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        codec_string(codec, &settings->values[i]);
    }
    codec_string(codec, &settings->sources);
}

static bool check_setting(enum setting which, const char *stored, const char *given,
                          struct error *error)
{
    stored = !stored && which == SETTING_EVENTS ? "all" : stored;
    if (!given || (stored && strcmp(stored, given) == 0)) {
        return true;
    }
    const char *name = option_names[which];
    return stored ? error_set(error, "it was indexed with %s '%s', not '%s'; leave the option out",
                              name, stored, given)
                  : error_set(error, "it was indexed without %s; leave the option out", name);
}

bool settings_impose(const struct settings *stored, struct index_options *options,
                     struct error *error)
{
    struct settings given = {0};
    settings_from_options(&given, options);
    char *const *values = stored->values;
    bool is_same = true;
    for (enum setting which = 0; is_same && which < SETTING_COUNT; which++) {
        is_same = check_setting(which, values[which], given.values[which], error);
    }
    settings_free(&given);
    const char *spacing = values[SETTING_CHECKPOINT_EVERY];
    options->events = values[SETTING_EVENTS];
    options->from = values[SETTING_FROM];
    options->arch = values[SETTING_ARCH];
    options->checkpoint_every = spacing ? strtoull(spacing, NULL, 10) : 0;
    options->sysroot = values[SETTING_SYSROOT];
    options->kallsyms = values[SETTING_KALLSYMS];
    return is_same;
}

static bool has_line(const char *lines, const char *line)
{
    char *haystack = xasprintf("\n%s\n", lines);
    char *needle = xasprintf("\n%s\n", line);
    bool is_there = strstr(haystack, needle) != NULL;
    free(haystack);
    free(needle);
    return is_there;
}

void settings_add_sources(struct settings *settings, const struct index_options *options)
{
    const char *earlier = settings->sources ? settings->sources : "";
    struct buffer sources = {0};
    struct buffer path = {0};
    buffer_append_string(&sources, earlier);
    for (size_t i = 0; i < options->trace_count; i++) {
        path.length = 0;
        text_append_utf8(&path, options->traces[i], strlen(options->traces[i]));
        if (!has_line(earlier, buffer_string(&path))) {
            buffer_printf(&sources, "%s%s", sources.length ? "\n" : "", buffer_string(&path));
        }
    }
    buffer_free(&path);
    free(settings->sources);
    settings->sources = buffer_release(&sources);
}

void settings_free(struct settings *settings)
{
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        free(settings->values[i]);
    }
    free(settings->sources);
}
