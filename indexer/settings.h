/* The options that decide a file's rows, which every append to it must share. */
#pragma once

#include "common/codec.h"
#include "indexer/indexer.h"

enum setting {
    SETTING_EVENTS,
    SETTING_FROM,
    SETTING_ARCH,
    SETTING_CHECKPOINT_EVERY,
    SETTING_SYSROOT,
    SETTING_KALLSYMS,
    SETTING_COUNT,
};

/* Starts as all zeros, and ends with settings_free(). */
struct settings {
    char *values[SETTING_COUNT]; /* NULL if not given; paths are absolute */
    char *sources;               /* all the paths indexed so far, one a line */
};

void settings_from_options(struct settings *settings, const struct index_options *options);
void settings_transfer(struct settings *settings, struct codec *codec);

/* Refuses options that differ from the stored ones, and fills in those that were left out. */
bool settings_impose(const struct settings *stored, struct index_options *options,
                     struct error *error);

/* Adds the paths that are not yet among the sources. */
void settings_add_sources(struct settings *settings, const struct index_options *options);

void settings_free(struct settings *settings);
