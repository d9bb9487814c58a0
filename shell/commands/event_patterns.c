#include "shell/commands/event_patterns.h"

#include "shell/sql/words.h"

bool event_patterns_join(const word_list *lists, struct buffer *joined, struct error *error)
{
    static const char *const keywords[] = {"all", "none", NULL};
    bool has_keyword = false;
    for (size_t i = 0; i < lists->count; i++) {
        for (const char *at = lists->items[i]; at;) {
            at += strspn(at, " ");
            size_t length = strcspn(at, ",");
            const char *next = at[length] ? at + length + 1 : NULL;
            while (length > 0 && at[length - 1] == ' ') {
                length--;
            }
            if (length == 0) {
                return error_set(error, "--events: '%s' holds an empty pattern", lists->items[i]);
            }
            has_keyword |= word_is_listed((struct text){at, length}, keywords);
            buffer_printf(joined, "%s%.*s", joined->length ? "," : "", (int)length, at);
            at = next;
        }
    }
    return !has_keyword || !strchr(buffer_string(joined), ',') ||
           error_set(error, "--events: all and none cannot be part of a list");
}
