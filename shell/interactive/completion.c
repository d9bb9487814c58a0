#include "shell/interactive/completion.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "shell/interactive/dot_commands.h"
#include "shell/session/relations.h"
#include "shell/sql/words.h"

void completion_offer(struct completion *completion, const char *name, const char *suffix)
{
    char *choice = xasprintf("%s%s", name, suffix);
    struct buffer inert = {0};
    append_inert_text(&inert, text_of(choice));
    if (*choice && inert.length == strlen(choice) &&
        strncasecmp(choice, completion->word.data, completion->word.length) == 0) {
        *ARRAY_ADD(completion->choices) = choice;
    } else {
        free(choice);
    }
    buffer_free(&inert);
}

void completion_offer_all(struct completion *completion, const char *const *names)
{
    for (; *names; names++) {
        completion_offer(completion, *names, "");
    }
}

/* `typed_folder` is `folder` as it stands in the line. */
static void offer_file(struct completion *completion, struct text typed_folder, DIR *folder,
                       const char *name)
{
    struct buffer path = {0};
    buffer_append(&path, typed_folder.data, typed_folder.length);
    for (const char *at = name; *at; at++) {
        append_repeated(&path, '\\', strchr(DOT_ESCAPED, *at) != NULL);
        buffer_append_char(&path, *at);
    }
    struct stat status;
    bool is_folder = fstatat(dirfd(folder), name, &status, 0) == 0 && S_ISDIR(status.st_mode);
    if (starts_with(buffer_string(&path), completion->word.data)) {
        completion_offer(completion, buffer_string(&path), is_folder ? "/" : "");
    }
    buffer_free(&path);
}

void complete_path(struct completion *completion)
{
    const char *word = completion->word.data;
    const char *slash = strrchr(word, '/');
    struct text typed_folder = {word, slash ? (size_t)(slash + 1 - word) : 0};
    char *typed = slash ? xstrndup(word, typed_folder.length) : xstrdup(".");
    const char *rest = typed;
    char *path = dot_next_word(&rest);
    DIR *folder = path ? opendir(path) : NULL;
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (entry->d_name[0] != '.' || word[typed_folder.length] == '.') {
            offer_file(completion, typed_folder, folder, entry->d_name);
        }
    }
    if (folder) {
        closedir(folder);
    }
    free(path);
    free(typed);
}

/* The other kinds are offered only when nothing everyday fits, or they would crowd it out. */
void complete_relation(struct completion *completion)
{
    relation_list relations;
    struct error ignored;
    relations_load(completion->shell->session.connection, &relations, &ignored);
    for (int pass = 0; pass == 0 || (pass == 1 && completion->choices.count == 0); pass++) {
        for (size_t i = 0; i < relations.count; i++) {
            const struct relation *relation = &relations.items[i];
            bool is_everyday = relation->kind == RELATION_EVERYDAY;
            /* event_types is everyday, but event_ also begins every typed table. */
            bool is_wanted = relation->kind == RELATION_TYPED_EVENTS &&
                             completion->word.length >= strlen("event_");
            if (pass == 1 || is_everyday || is_wanted) {
                completion_offer(completion, relation->full_name, "");
            }
        }
    }
    relations_free(&relations);
}

void complete_relation_or_helper(struct completion *completion)
{
    struct helper_summary helper;
    for (size_t i = 0; helper_summary_at(i, &helper); i++) {
        completion_offer(completion, helper.name, "");
    }
    complete_relation(completion);
}

static int compare_choices(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void sort_choices(struct completion *completion)
{
    char **choices = completion->choices.items;
    if (!choices) {
        return;
    }
    qsort(choices, completion->choices.count, sizeof *choices, compare_choices);
    size_t kept = 0;
    for (size_t i = 0; i < completion->choices.count; i++) {
        if (kept > 0 && strcmp(choices[kept - 1], choices[i]) == 0) {
            free(choices[i]);
        } else {
            choices[kept++] = choices[i];
        }
    }
    completion->choices.count = kept;
}

struct completion complete(struct shell *shell, const char *typed, const char *after)
{
    struct completion completion = {.shell = shell};
    if (is_dot_command(typed)) {
        completion.adds_space = !*after;
        dot_complete(&completion, typed);
    } else {
        complete_sql(&completion, typed, after);
    }
    sort_choices(&completion);
    return completion;
}

void completion_free(struct completion *completion)
{
    for (size_t i = 0; i < completion->choices.count; i++) {
        free(completion->choices.items[i]);
    }
    free(completion->choices.items);
}

char *completion_agreed(const struct completion *completion)
{
    size_t count = completion->choices.count;
    if (count == 0) {
        return NULL;
    }
    const char *first = completion->choices.items[0];
    if (count == 1) {
        bool is_whole = !strchr("/=", first[strlen(first) - 1]);
        return xasprintf("%s%s", first, completion->adds_space && is_whole ? " " : "");
    }
    const char *last = completion->choices.items[count - 1];
    size_t length = 0;
    while (first[length] == last[length]) {
        length++;
    }
    while (length > 0 && (first[length] & 0xc0) == 0x80) {
        length--;
    }
    return length > completion->word.length ? xstrndup(first, length) : NULL;
}
