#include "shell/extract/vocabulary.h"

#include <ctype.h>
#include <seccomp.h>
#include <stdlib.h>

#include "common/embedded.h"
#include "common/memory.h"
#include "indexer/dialects/call_names.h"

#define BLANKS " \n"

enum {
    LAST_ERRNO = 255,
    LAST_CLASSIC_SIGNAL = 31,
    /* Enough for a version or a call's number, and too few for anything personal. */
    MAX_DIGITS = 6,
};

extern const struct embedded_file vocabulary_files[];

static const char *const headings[LIST_COUNT] = {
    [LIST_NONE] = "",
    [LIST_COLUMNS] = "[columns]",
    [LIST_OWN_WORDS] = "[own-words]",
    [LIST_PLACES] = "[places]",
    [LIST_INTERRUPTS] = "[interrupts]",
    [LIST_ERRORS] = "[errors]",
    [LIST_CALLS] = "[calls]",
    [LIST_COUNTING_CALLS] = "[counting-calls]",
    [LIST_EVENTS] = "[events]",
    [LIST_QUANTITIES] = "[quantities]",
    [LIST_SMALL_NUMBERS] = "[small-numbers]",
    [LIST_ARRAYS] = "[arrays]",
    [LIST_FIELD_NAMES] = "[field-names]",
};

static void add_word(struct vocabulary *vocabulary, enum word_list_name list, struct text word)
{
    text_map_put(&vocabulary->lists[list], word, vocabulary);
}

static void add_system_words(struct vocabulary *vocabulary)
{
    for (int number = 1; number <= LAST_ERRNO; number++) {
        if (strerrorname_np(number)) {
            add_word(vocabulary, LIST_ERRORS, text_of(strerrorname_np(number)));
        }
    }
    for (int number = 1; number <= LAST_CLASSIC_SIGNAL; number++) {
        char *name = xasprintf("SIG%s", sigabbrev_np(number) ? sigabbrev_np(number) : "");
        add_word(vocabulary, LIST_OWN_WORDS, text_of(name));
        free(name);
    }
}

void vocabulary_load(struct vocabulary *vocabulary)
{
    enum word_list_name list = LIST_NONE;
    for (const char *at = vocabulary_files[0].text; *(at += strspn(at, BLANKS));) {
        size_t length = strcspn(at, starts_with(at, "# ") ? "\n" : BLANKS);
        if (*at == '[' && at[-1] == '\n') {
            for (list = LIST_COUNT - 1; !starts_with(at, headings[list]);) {
                list--;
            }
        } else if (!starts_with(at, "# ")) {
            add_word(vocabulary, list, (struct text){at, length});
        }
        at += length;
    }
    add_system_words(vocabulary);
}

void vocabulary_free(struct vocabulary *vocabulary)
{
    for (size_t i = 0; i < LIST_COUNT; i++) {
        text_map_free(&vocabulary->lists[i], NULL);
    }
}

static bool is_listed(const struct text_map *list, struct text word)
{
    if (text_map_get(list, word)) {
        return true;
    }
    struct buffer pattern = {0};
    size_t digits = 0;
    for (size_t i = 0; i < word.length; i++) {
        digits = isdigit((unsigned char)word.data[i]) ? digits + 1 : 0;
        if (digits == 0 || digits > MAX_DIGITS) {
            buffer_append_char(&pattern, word.data[i]);
        } else if (digits == 1) {
            buffer_append_char(&pattern, '%');
        }
    }
    bool matches = text_map_get(list, text_of(buffer_string(&pattern)));
    buffer_free(&pattern);
    return matches;
}

static bool is_call(const struct vocabulary *vocabulary, const char *name)
{
    char *plain = call_name_of_internal(name, false);
    bool is_known = is_listed(&vocabulary->lists[LIST_CALLS], text_of(name)) ||
                    seccomp_syscall_resolve_name(plain) != __NR_SCMP_ERROR;
    free(plain);
    return is_known;
}

const char *call_of_event(const char *event)
{
    static const char *const prefixes[] = {"syscall_entry_", "syscall_exit_", "sys_"};
    event += starts_with(event, "compat_") ? strlen("compat_") : 0;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (starts_with(event, prefixes[i])) {
            return event + strlen(prefixes[i]);
        }
    }
    return NULL;
}

/* The program's own text is made of its own words and the names of events. */
static bool is_own_phrase(const struct vocabulary *vocabulary, const char *text)
{
    static const char separators[] = " ,'";
    for (const char *at = text; *(at += strspn(at, separators));) {
        struct text word = {at, strcspn(at, separators)};
        if (!is_listed(&vocabulary->lists[LIST_OWN_WORDS], word) &&
            !is_listed(&vocabulary->lists[LIST_EVENTS], word)) {
            return false;
        }
        at += word.length;
    }
    return true;
}

bool vocabulary_has(const struct vocabulary *vocabulary, enum word_list_name list, const char *word)
{
    switch (list) {
    case LIST_NONE:
        return false;
    case LIST_OWN_WORDS:
        return is_own_phrase(vocabulary, word);
    case LIST_CALLS:
        return is_call(vocabulary, word);
    default:
        return is_listed(&vocabulary->lists[list], text_of(word)) ||
               (list == LIST_EVENTS && call_of_event(word) &&
                is_call(vocabulary, call_of_event(word)));
    }
}
