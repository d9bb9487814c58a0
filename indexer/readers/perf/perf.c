/* perf.data as a format. */
#include <stdlib.h>
#include <sys/stat.h>

#include "common/temporary.h"
#include "indexer/readers/perf/losses.h"

static void close_recording(void *pointer)
{
    struct recording *recording = pointer;
    map_free(&recording->tracepoints, tracepoint_free);
    format_files_free(&recording->tracing.files);
    temporary_remove(recording->unpacked_folder);
    text_map_free(&recording->build_ids, free);
    map_free(&recording->attributes_by_id, NULL);
    free(recording->attributes.items);
    free(recording->blocks.items);
    free(recording->losses.items);
    free(recording);
}

static const char *fault_of_formats(const struct recording *recording,
                                    const struct tracepoint *tracepoint)
{
    if (tracepoint) {
        return tracepoint->is_too_large ? FORMAT_LIMITS : "damaged";
    }
    if (recording->tracing.is_too_large) {
        return "over the limit of 32 MiB in all";
    }
    if (recording->is_unfinished) {
        return "missing: perf writes them as it ends. Record again and stop perf with Ctrl-C, or "
               "record with -o - >FILE, which puts them first";
    }
    return recording->is_pipe || recording->tracing.is_found
               ? "missing"
               : "missing: they are at the end of the file, which is cut short or damaged. Copy it "
                 "again";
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
            bool has_format = attribute->tracepoint && attribute->tracepoint->type;
            formatless = formatless || has_format ? formatless : attribute;
            recording->has_sched_switch |=
                has_format && strcmp(attribute->name, "sched:sched_switch") == 0;
        }
    }
    if (formatless) {
        struct error damage;
        error_set(&damage, "%s: tracepoints such as %s have no fields, as their formats are %s",
                  recording->file.location.name, formatless->name,
                  fault_of_formats(recording, formatless->tracepoint));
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
    describe(recording);
    if (!perf_compile_formats(recording, error)) {
        return false;
    }
    perf_name_attributes(recording);
    return check_samples(recording, error);
}

static void *open_recording(struct opening *opening, struct error *error)
{
    const struct location *files = opening->files.items;
    if (!opening_has_one_file(opening, error)) {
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
