#include "shell/terminal/message.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/memory.h"
#include "shell/terminal/display.h"

static bool has_status;

void clear_status(void)
{
    if (has_status) {
        fputs("\r\033[K", stderr);
        has_status = false;
    }
}

void print_status(const char *format, ...)
{
    char status[128];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(status, sizeof status, format, arguments);
    va_end(arguments);
    /* The last column would wrap the line. */
    fprintf(stderr, "\r%.*s\033[K", (int)terminal_at(STDERR_FILENO).width - 1, status);
    has_status = true;
}

static void print_line(const char *prefix, const char *format, va_list arguments)
{
    char message[2 * sizeof(struct error)];
    vsnprintf(message, sizeof message, format, arguments);
    struct buffer line = {0};
    append_inert_text(&line, text_of(message));
    clear_status();
    fprintf(stderr, "%s%s\n", prefix, buffer_string(&line));
    buffer_free(&line);
}

void print_message(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line("tracelite: ", format, arguments);
    va_end(arguments);
}

void print_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line("", format, arguments);
    va_end(arguments);
}

static bool is_inert(const char *word)
{
    struct buffer inert = {0};
    append_inert_text(&inert, text_of(word));
    bool is_same = inert.length == strlen(word);
    buffer_free(&inert);
    return is_same;
}

char *shell_quote(const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,:/@";
    if (*word && !word[strspn(word, plain)]) {
        return xstrdup(word);
    }
    bool has_escapes = !is_inert(word);
    struct buffer quoted = {0};
    buffer_append_string(&quoted, has_escapes ? "$'" : "'");
    for (; *word; word++) {
        if (has_escapes && !strchr(plain, *word)) {
            buffer_printf(&quoted, "\\x%02x", (unsigned char)*word);
        } else if (*word == '\'') {
            buffer_append_string(&quoted, "'\\''");
        } else {
            buffer_append_char(&quoted, *word);
        }
    }
    buffer_append_char(&quoted, '\'');
    return buffer_release(&quoted);
}

char *shell_quote_path(const char *path)
{
    char *argument = xasprintf("%s%s", *path == '-' ? "./" : "", path);
    char *quoted = shell_quote(argument);
    free(argument);
    return quoted;
}
