#include "store/base/error.h"

#include <errno.h>

typedef struct {
    json_t *problems;
} SeriesErrorPrivate;

static void series_error_private_init(SeriesErrorPrivate *extra)
{
    extra->problems = NULL;
}

static void series_error_private_copy(const SeriesErrorPrivate *from, SeriesErrorPrivate *to)
{
    to->problems = json_incref(from->problems);
}

static void series_error_private_clear(SeriesErrorPrivate *extra)
{
    json_decref(extra->problems);
}

GQuark series_error_quark(void);
G_DEFINE_EXTENDED_ERROR(SeriesError, series_error)

void error_set(GError **error, ErrorCode code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(series_error_quark(), code, format, arguments));
    va_end(arguments);
}

static ErrorCode code_of_errno(int number)
{
    switch (number) {
    case ENOSPC:
    case EDQUOT:
        return ERROR_FULL;
    case ENOENT:
        return ERROR_NOT_FOUND;
    case EACCES:
    case EPERM:
        return ERROR_DENIED;
    default:
        return ERROR_SYSTEM;
    }
}

void error_set_errno(GError **error, const char *format, ...)
{
    int number = errno;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    error_set(error, code_of_errno(number), "%s: %s", what, g_strerror(number));
}

void error_append(GError *error, const char *format, ...)
{
    GString *message = g_string_new(error->message);
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(message, format, arguments);
    va_end(arguments);
    g_free(error->message);
    error->message = g_string_free(message, false);
}

bool error_is(const GError *error, ErrorCode code)
{
    return error && error_code(error) == code;
}

ErrorCode error_code(const GError *error)
{
    return error->domain == series_error_quark() ? (ErrorCode)error->code : ERROR_SYSTEM;
}

json_t *error_problems(const GError *error)
{
    if (error->domain != series_error_quark())
        return NULL;
    return series_error_get_private(error)->problems;
}

void error_attach_problems(GError *error, json_t *problems)
{
    SeriesErrorPrivate *extra = series_error_get_private(error);
    json_decref(extra->problems);
    extra->problems = json_incref(problems);
}
