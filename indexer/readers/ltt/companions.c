#include "indexer/readers/ltt/companions.h"

#include <inttypes.h>
#include <stdlib.h>

#include "indexer/readers/text_file.h"

enum {
    MAX_LINE_BYTES = 1024,
};

struct process_file {
    struct walk walk;
    struct catalog *catalog;
    int64_t ts;
    char line[MAX_LINE_BYTES + 1];
    bool is_process; /* and not an IRQ */
    int64_t number, parent;
    const char *name; /* in `line` */
    bool has_complained;
};

const char *system_value(const char *description, const char *key, struct pool *pool)
{
    for (const char *at = description; (at = strstr(at, key)); at++) {
        const char *value = at + strlen(key);
        if (*value++ != '=' || (at > description && !strchr(" \t\r\n", at[-1]))) {
            continue;
        }
        bool is_quoted = *value == '"';
        size_t length = strcspn(value + is_quoted, is_quoted ? "\"" : "\r\n");
        return length ? pool_text(pool, value + is_quoted, length) : NULL;
    }
    return NULL;
}

bool is_process_file(const char *path)
{
    return text_file_starts_with(path, "PID: ");
}

/* Reads "LABEL: NUMBER; " and returns what follows. NULL if it is not there, or `at` is NULL. */
static const char *take_number(const char *at, const char *label, int64_t *number)
{
    if (!at || !starts_with(at, label)) {
        return NULL;
    }
    char *end = NULL;
    *number = strtoll(at + strlen(label), &end, 10);
    bool is_number = end > at + strlen(label) && *number >= 0 && *number <= INT32_MAX;
    return is_number && starts_with(end, "; ") ? end + 2 : NULL;
}

static bool parse_line(struct process_file *file, const char *line)
{
    const char *rest =
        take_number(take_number(line, "PID: ", &file->number), "PPID: ", &file->parent);
    file->is_process = rest != NULL;
    rest = rest ? rest : take_number(line, "IRQ: ", &file->number);
    if (!rest || !starts_with(rest, "NAME:")) {
        return false;
    }
    rest += strlen("NAME:");
    file->name = rest + (*rest == ' ');
    return true;
}

static void complain(struct process_file *file, const char *problem)
{
    struct walk *walk = &file->walk;
    if (!file->has_complained) {
        char *detail =
            xasprintf("%s, at byte %" PRIu64 ": %s", walk->stream.name, walk->offset, problem);
        stream_fault(&walk->stream, CAUSE_UNPARSED_INPUT, detail);
        free(detail);
    }
    file->has_complained = true;
}

static void step(struct walk *walk)
{
    struct process_file *file = (struct process_file *)walk;
    size_t length = MAX_LINE_BYTES;
    const uint8_t *bytes = walk_bytes(&walk->window, walk->offset, &length);
    if (length == 0) {
        stream_finish(&walk->stream);
        return;
    }
    const uint8_t *newline = memchr(bytes, '\n', length);
    if (!newline && length == MAX_LINE_BYTES) {
        complain(file, "a line is over the limit of 1 KiB");
        if (!window_find(&walk->window, "\n", 1, &walk->offset)) {
            stream_finish(&walk->stream);
        }
        return;
    }
    length = newline ? (size_t)(newline - bytes) + 1 : length;
    memcpy(file->line, bytes, length);
    file->line[length] = '\0';
    file->line[strcspn(file->line, "\r\n")] = '\0';
    const char *line = file->line + byte_order_mark_length(file->line);
    if (parse_line(file, line)) {
        stream_found_event(&walk->stream, file->ts);
    } else if (line[strspn(line, " \t")]) {
        complain(file, "a line names neither a process nor an IRQ");
    }
    walk->offset += length;
}

static void give(struct walk *walk, struct event_batch *batch)
{
    static const struct field process[] = {
        {"pid", FIELD_INTEGER, false, 32},
        {"parent_pid", FIELD_INTEGER, false, 32},
        {"name", FIELD_TEXT, false, 0},
    };
    static const struct field irq[] = {
        {"irq_id", FIELD_INTEGER, false, 32},
        {"name", FIELD_TEXT, false, 0},
    };
    const struct process_file *file = (struct process_file *)walk;
    const struct producer *producer = walk->stream.producer;
    walk_add_event(
        walk, batch,
        file->is_process
            ? catalog_add_type(file->catalog, producer, "process_state", process, COUNT_OF(process))
            : catalog_add_type(file->catalog, producer, "irq_state", irq, COUNT_OF(irq)),
        NO_CPU);
    ARRAY_ADD(batch->values)->integer = file->number;
    if (file->is_process) {
        ARRAY_ADD(batch->values)->integer = file->parent;
    }
    walk_add_text(batch, file->name, MAX_LINE_BYTES);
}

void process_file_add_stream(struct stream_list *streams, const struct walk_file *file, int64_t ts,
                             const struct record_types *types)
{
    struct process_file *added = walk_add(streams, sizeof *added, types->producer, file);
    added->walk.step = step;
    added->walk.give = give;
    added->catalog = types->catalog;
    added->ts = ts;
}
