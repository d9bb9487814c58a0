/* What is learnt about a text trace before its events are read. */
#pragma once

#include "indexer/readers/format.h"
#include "indexer/readers/text/heading.h"
#include "indexer/readers/text/lines.h"
#include "indexer/readers/text/scan.h"

enum state_letters {
    LETTERS_RIGHT,
    LETTERS_OF_OLD_PLUGIN, /* it takes a newer kernel's bits for those of Linux before 4.14 */
    LETTERS_SHIFTED,       /* Linux 4.14 to 4.19 printed the next state's letter for a while */
};

struct document {
    struct location file;
    uint64_t size;
    uint64_t start; /* of the header or else the first event; what is above is ignored */
    enum text_style style;
    bool is_page;         /* HTML */
    bool is_report;       /* of trace-cmd */
    const char *obstacle; /* why no event can be read, to follow the file's name; or NULL */

    /* The rest is set by document_study(). Strings are NULL where the text does not say. */
    const char *hostname, *kernel_release, *machine;
    int64_t overwritten; /* events that the ring buffer dropped from its start */
    uint8_t word_bits;   /* of the arguments of system calls; 0 if none was seen */
    enum state_letters state_letters;
    bool has_namespace_ids; /* perf ran in a PID namespace, whose ids the headings have */
};

/* Finds where the trace begins. False if the file holds none. */
bool document_find(struct location file, struct document *document);

/* Reads the header and a sample of the events. Strings go into the pool. */
void document_study(struct document *document, struct pool *pool);

/* Ends with lines_close(). */
void document_open_lines(const struct document *document, struct lines *lines);

/* Old pages hold the trace in a JavaScript string, which adds to each line's end. */
static inline struct text document_text(const struct document *document, const struct line *line)
{
    struct text text = line->text;
    if (document->is_page && text_ends_with(text, "\\n\\")) {
        text.length -= strlen("\\n\\");
    }
    return text;
}

/* Reads a line's heading, if it is an event's. `known` is as for parse_heading(). */
bool document_heading(const struct document *document, const struct line *line,
                      struct prefixes *known, struct heading *heading);

/* Whether a line that is no event is one that the tools print among events. */
bool is_remark(struct text line);
