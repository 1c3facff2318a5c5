#include "spank/util/error.h"

#include "spank/util/text.h"

struct error *error_set(struct error *error, enum error_kind kind, const char *format, ...)
{
    va_list arguments;
    error->kind = kind;
    error->text[0] = '\0';
    va_start(arguments, format);
    text_append_list(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
    return error;
}

void error_append(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_append_list(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
}

struct error *error_prefix(struct error *error, const char *format, ...)
{
    struct error whole = {.kind = error->kind};
    va_list arguments;
    va_start(arguments, format);
    text_append_list(whole.text, sizeof whole.text, format, arguments);
    va_end(arguments);
    error_append(&whole, ": %s", error->text);
    *error = whole;
    return error;
}
