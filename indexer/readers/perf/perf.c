/* perf.data as a format. */
#include <stdlib.h>
#include <sys/stat.h>

#include "common/temporary.h"
#include "indexer/readers/perf/losses.h"
#include "indexer/readers/tracepoint/tracepoint.h"

static void close_recording(void *pointer)
{
    struct recording *recording = pointer;
    for (size_t i = 0; i < recording->attributes.count; i++) {
        tracepoint_free(recording->attributes.items[i]->tracepoint);
    }
    if (recording->formats) {
        tep_free(recording->formats);
    }
    temporary_remove(recording->unpacked_folder);
    text_map_free(&recording->build_ids, free);
    map_free(&recording->attributes_by_id, NULL);
    free(recording->attributes.items);
    free(recording->blocks.items);
    free(recording->losses.items);
    free(recording);
}

static const char *advice_on_formats(const struct recording *recording)
{
    if (recording->is_unfinished) {
        return ": perf writes them as it ends. Record again and stop perf with Ctrl-C, or record "
               "with -o - >FILE, which puts them first";
    }
    return recording->is_pipe || recording->formats
               ? ""
               : ": they are at the end of the file, which is cut short or damaged. Copy it again";
}

static bool check_samples(struct recording *recording, struct error *error)
{
    const struct attribute *formatless = NULL;
    for (size_t i = 0; i < recording->attributes.count; i++) {
        const struct attribute *attribute = recording->attributes.items[i];
        if (!attribute->was_sampled) {
            continue;
        }
        if (!(attribute->sample_type & PERF_SAMPLE_TIME)) {
            return error_set(error, "its samples of %s have no times; give perf record --timestamp",
                             attribute->name);
        }
        if (attribute->type == PERF_TYPE_TRACEPOINT && attribute->sample_type & PERF_SAMPLE_RAW) {
            formatless = formatless || attribute->format ? formatless : attribute;
            recording->has_sched_switch |=
                attribute->format && strcmp(attribute->name, "sched:sched_switch") == 0;
        }
    }
    if (formatless) {
        struct error damage;
        error_set(&damage,
                  "%s: tracepoints such as %s have no fields, as their formats are missing%s",
                  recording->file.location.name, formatless->name, advice_on_formats(recording));
        opening_add_damage(recording->opening, damage.message);
    }
    return true;
}

static void describe(struct recording *recording)
{
    struct opening *opening = recording->opening;
    struct input_info *info = &opening->info;
    const struct producer producer = {
        .tracer = "perf",
        .major = -1,
        .minor = -1,
        .patch = -1,
        .kernel_release = info->kernel ? info->kernel : "",
        .machine = recording->machine ? recording->machine : "",
    };
    recording->producer = catalog_add_producer(opening->catalog, &producer);
    info->format = recording->is_pipe ? "perf.data (pipe mode)" : "perf.data";
    info->tracer = recording->version
                       ? pool_adopt(&opening->pool, xasprintf("perf %s", recording->version))
                       : "perf";
    info->finds_types_late = true;
}

static bool read_recording(struct recording *recording, struct error *error)
{
    struct stat status;
    if (stat(recording->file.location.path, &status) != 0) {
        return error_set_errno(error, "cannot open it");
    }
    recording->file.size = (uint64_t)status.st_size;
    if (!perf_read_header(recording, error) || !perf_scan(recording, error)) {
        return false;
    }
    perf_name_attributes(recording);
    describe(recording);
    return check_samples(recording, error);
}

static void *open_recording(struct opening *opening, struct error *error)
{
    const struct location *files = opening->files.items;
    if (opening->files.count > 1) {
        error_set(error, "%s and %s are separate recordings; name one", files[0].name,
                  files[1].name);
        return NULL;
    }
    struct recording *recording = xcalloc(1, sizeof *recording);
    recording->opening = opening;
    recording->file.location = files[0];
    if (!read_recording(recording, error)) {
        error_wrap(error, "in %s", files[0].name);
        close_recording(recording);
        return NULL;
    }
    return recording;
}

static bool start_pass(void *recording, struct stream_list *streams, struct error *error)
{
    (void)error;
    *ARRAY_ADD(streams->all) = perf_open_events(recording);
    losses_start(recording, streams);
    return true;
}

const struct format perf_format = {
    .name = "perf.data",
    .recognises = perf_has_magic,
    .open = open_recording,
    .start = start_pass,
    .close = close_recording,
};
