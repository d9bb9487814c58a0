/* What a user has added to an experiment: its notes, and labels for ranges of time. */
#include <stdlib.h>

#include "indexer/readers/gprofng/experiment.h"
#include "indexer/readers/text_file.h"

enum {
    MAX_NOTES_BYTES = 1024 * 1024,
    MAX_LABELS = 65536,
    MAX_LABEL_BYTES = 1024,
};

struct label {
    const char *name, *comment;
    int64_t start;
    bool is_open;
};

struct labels {
    struct reading *reading;
    struct text_map by_name;
    ARRAY(struct label *) all;
    int64_t ignored;
};

static void add_notes(struct reading *reading, char *text)
{
    char *rest = NULL;
    for (char *line = strtok_r(text, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest)) {
        ADD_EVENT(reading->timeline, LAYOUT_NOTE, reading->start,
                  timeline_text(reading->timeline, text_of(line)));
    }
}

static void close_label(struct reading *reading, struct label *label, int64_t end)
{
    char *text = xasprintf("%s%s%s", label->name, label->comment ? ": " : "",
                           label->comment ? label->comment : "");
    ADD_EVENT(reading->timeline, LAYOUT_LABEL, label->start,
              timeline_text(reading->timeline, text_of(text)),
              end > label->start ? end - label->start : 0);
    free(text);
    label->is_open = false;
}

/* These are in ns, or else in seconds with a point. */
static int64_t label_time(const struct element *element, const char *name)
{
    return strchr(attribute(element, name), '.') ? time_attribute(element, name, 0)
                                                 : number_attribute(element, name, 0);
}

/* It is kept within the experiment, which a label must not lengthen. */
static int64_t time_of_label(const struct reading *reading, const struct element *element)
{
    uint64_t offset = (uint64_t)label_time(element, "lbl_ts");
    if (number_attribute(element, "relative", 0) != 0) {
        offset +=
            (uint64_t)label_time(element, "tstamp") - (uint64_t)reading->experiment->clock_start;
    }
    if ((int64_t)offset < 0) {
        return reading->start;
    }
    return (int64_t)offset < reading->last - reading->start ? reading->start + (int64_t)offset
                                                            : reading->last;
}

static const char *keep_short(struct reading *reading, const char *text)
{
    return pool_adopt(&reading->pool, xstrndup(text, strnlen(text, MAX_LABEL_BYTES)));
}

static struct label *label_named(struct labels *labels, const char *name)
{
    struct text key = {name, strnlen(name, MAX_LABEL_BYTES)};
    struct label *label = text_map_get(&labels->by_name, key);
    if (!label && labels->all.count < MAX_LABELS) {
        label = pool_allocate(&labels->reading->pool, sizeof *label);
        label->name = keep_short(labels->reading, name);
        text_map_put(&labels->by_name, key, label);
        *ARRAY_ADD(labels->all) = label;
    }
    return label;
}

static void take_element(void *context, const struct element *element)
{
    struct labels *labels = context;
    struct reading *reading = labels->reading;
    if (strcmp(element->name, "id") != 0) {
        return;
    }
    struct label *label = label_named(labels, attribute(element, "name"));
    if (!label) {
        labels->ignored++;
        return;
    }
    if (!label->comment && *attribute(element, "comment")) {
        label->comment = keep_short(reading, attribute(element, "comment"));
    }
    const char *command = attribute(element, "cmd");
    if (starts_with(command, "start") && !label->is_open) {
        label->start = time_of_label(reading, element);
        label->is_open = true;
    } else if (*command && !starts_with(command, "start") && label->is_open) {
        close_label(reading, label, time_of_label(reading, element));
    }
}

void read_notes(struct reading *reading)
{
    struct location notes;
    uint64_t bytes = 0;
    if (find_part(reading, "notes", &notes, &bytes)) {
        struct error error;
        char *text = read_text_file(notes, MAX_NOTES_BYTES, &reading->pool, &error);
        if (text) {
            add_notes(reading, text);
        } else {
            add_fault(reading, CAUSE_UNPARSED_INPUT, UNKNOWN_COUNT, "%s", error.message);
        }
    }

    struct labels labels = {.reading = reading};
    read_xml_part(reading, "labels.xml", take_element, &labels);
    for (size_t i = 0; i < labels.all.count; i++) {
        if (labels.all.items[i]->is_open) {
            close_label(reading, labels.all.items[i], reading->last);
        }
    }
    if (labels.ignored > 0) {
        add_fault(reading, CAUSE_UNPARSED_INPUT, labels.ignored,
                  "labels.xml has over the limit of %d labels", MAX_LABELS);
    }
    text_map_free(&labels.by_name, NULL);
    free(labels.all.items);
}
