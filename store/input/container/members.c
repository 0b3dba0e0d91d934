/* libarchive would move a descriptor's position, so it gets callbacks. */
#include "store/input/container/members.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <locale.h>
#include <string.h>

#include "store/base/library.h"
#include "store/base/limits.h"

/* clang-format off */
#define EACH_FUNCTION(DO) \
    DO(archive_entry_filetype) DO(archive_entry_pathname) DO(archive_error_string) \
    DO(archive_format) \
    DO(archive_read_data) DO(archive_read_free) DO(archive_read_new) DO(archive_read_next_header) \
    DO(archive_read_open1) DO(archive_read_set_callback_data) DO(archive_read_set_read_callback) \
    DO(archive_read_set_seek_callback) DO(archive_read_support_format_tar) \
    DO(archive_read_support_format_zip_seekable) DO(archive_set_error)
/* clang-format on */

static struct {
    EACH_FUNCTION(LIBRARY_POINTER)
} api;

enum {
    BUFFER_BYTES = 128 << 10,
    TAR_BLOCK_BYTES = 512,
};

typedef struct {
    const Archive *archive;
    struct archive *reader;
    locale_t utf8; /* 0, which uselocale() ignores, if the host has none */
    int64_t position;
    char buffer[BUFFER_BYTES];
} Members;

static la_ssize_t read_bytes(struct archive *archive, void *data, const void **bytes)
{
    Members *members = data;
    g_autoptr(GError) cause = NULL;
    ssize_t size = payload_read(members->archive->payload, members->position, members->buffer,
                                BUFFER_BYTES, &cause);
    if (size < 0)
        api.archive_set_error(archive, EIO, "%s", cause->message);
    members->position += MAX(size, 0);
    *bytes = members->buffer;
    return size;
}

static la_int64_t seek_bytes(G_GNUC_UNUSED struct archive *archive, void *data, la_int64_t offset,
                             int whence)
{
    Members *members = data;
    int64_t size = members->archive->payload->size;
    int64_t origin = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? members->position : size;
    return members->position = origin + CLAMP(offset, -origin, size - origin);
}

static void members_free(Members *members)
{
    api.archive_read_free(members->reader);
    if (members->utf8)
        freelocale(members->utf8);
    g_free(members);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Members, members_free)

static bool members_fail(const Members *members, GError **error)
{
    return archive_refuse_damaged(members->archive, api.archive_error_string(members->reader),
                                  error);
}

static Members *members_open(const Archive *archive, GError **error)
{
    if (!LIBRARY_LOAD(LIBARCHIVE_FILE, EACH_FUNCTION, api, error))
        return NULL;
    g_autoptr(Members) members = g_new(Members, 1);
    members->archive = archive;
    members->position = 0;
    members->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    members->reader = api.archive_read_new();
    /* Only by its directory, which a zip that was cut short lacks. */
    api.archive_read_support_format_zip_seekable(members->reader);
    api.archive_read_support_format_tar(members->reader);
    api.archive_read_set_read_callback(members->reader, read_bytes);
    api.archive_read_set_seek_callback(members->reader, seek_bytes);
    api.archive_read_set_callback_data(members->reader, members);
    if (api.archive_read_open1(members->reader) == ARCHIVE_OK)
        return g_steal_pointer(&members);
    members_fail(members, error);
    return NULL;
}

/* libarchive takes a tar that was cut between two files for whole. It lacks the closing zeros. */
static bool members_check_end(const Members *members, GError **error)
{
    if ((api.archive_format(members->reader) & ARCHIVE_FORMAT_BASE_MASK) != ARCHIVE_FORMAT_TAR)
        return true;
    static const char ZEROS[TAR_BLOCK_BYTES];
    char last[TAR_BLOCK_BYTES];
    const Payload *payload = members->archive->payload;
    ssize_t size =
        payload_read(payload, MAX(payload->size - TAR_BLOCK_BYTES, 0), last, sizeof last, error);
    return size >= 0 && (!memcmp(last, ZEROS, (size_t)size) ||
                         archive_refuse_damaged(members->archive, "it ends early", error));
}

/* Lends the next file's path in @path, or sets that to NULL at the end. */
static bool members_next(Members *members, const char **path, GError **error)
{
    for (*path = NULL; !*path;) {
        struct archive_entry *entry;
        /* libarchive gives no name at all if the locale cannot show it. */
        locale_t host = uselocale(members->utf8);
        int status = api.archive_read_next_header(members->reader, &entry);
        uselocale(host);
        if (status == ARCHIVE_EOF)
            return members_check_end(members, error);
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return members_fail(members, error);
        if (api.archive_entry_filetype(entry) == AE_IFREG)
            *path = api.archive_entry_pathname(entry) ?: "";
    }
    return true;
}

static bool members_read(Members *members, BytesFunc take, void *data, GError **error)
{
    g_autofree char *bytes = g_malloc(BUFFER_BYTES);
    for (int64_t total = 0;;) {
        la_ssize_t size = api.archive_read_data(members->reader, bytes, BUFFER_BYTES);
        if (size <= 0)
            return size == 0 || members_fail(members, error);
        if (!archive_check_expansion(members->archive, total += size, error) ||
            !take(data, bytes, size, error))
            return false;
    }
}

static bool append_bytes(void *payload, const char *bytes, size_t size, GError **error)
{
    return payload_append(payload, bytes, size, error);
}

static const char *base_name(const char *path)
{
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

static bool is_litter(const char *path)
{
    const char *name = base_name(path);
    return name[0] == '.' || g_str_has_prefix(name, "~$") || g_str_has_prefix(path, "__MACOSX/") ||
           !g_ascii_strcasecmp(name, "Thumbs.db") || !g_ascii_strcasecmp(name, "desktop.ini");
}

/* Any other file is read, and so refused if it holds no rows: none is lost in silence. */
static bool is_document(const char *path)
{
    return g_regex_match_simple("^(read_?me|licen[cs]e|copying|citation|changelog|(md5|sha[0-9]+)"
                                "sums)([-_. ].*\\.txt|\\.txt)?$|"
                                "\\.(md|rst|pdf|html?|docx?|rtf|png|jpe?g|svg|md5|sha[0-9]+)$",
                                base_name(path), G_REGEX_CASELESS, 0);
}

bool unpack_each_file(const Archive *archive, MemberFunc take, void *data, GError **error)
{
    g_autoptr(Members) members = members_open(archive, error);
    int count = 0;
    for (const char *raw; members && members_next(members, &raw, error);) {
        if (!raw)
            return true;
        if (++count > LIMIT_ARCHIVE_FILES)
            return fail(error, ERROR_REFUSED, "%s holds more files than the limit of %d",
                        archive->name, LIMIT_ARCHIVE_FILES);
        g_autofree char *path = g_utf8_make_valid(raw + (g_str_has_prefix(raw, "./") ? 2 : 0), -1);
        if (is_litter(path))
            continue;
        g_auto(Payload) plain = {0};
        bool is_read = !is_document(path);
        if ((is_read && (!payload_open_scratch(&plain, archive->scratch_directory, error) ||
                         !members_read(members, append_bytes, &plain, error))) ||
            !take(data, path, is_read ? &plain : NULL, error))
            return false;
    }
    return false;
}

typedef struct {
    const Archive *archive;
    Payload *plain;
    char *name;
} OnlyFile;

static bool only_file_take(void *data, const char *path, Payload *plain, GError **error)
{
    OnlyFile *only = data;
    if (!plain)
        return true;
    if (only->name)
        return fail(error, ERROR_REFUSED,
                    "%s holds more than one file; save or import it by itself",
                    only->archive->name);
    only->name = g_strdup(base_name(path));
    *only->plain = payload_steal(plain);
    return true;
}

char *unpack_only_file(const Archive *archive, Payload *plain, GError **error)
{
    OnlyFile only = {archive, plain, NULL};
    if (!unpack_each_file(archive, only_file_take, &only, error))
        g_clear_pointer(&only.name, g_free);
    else if (!only.name)
        error_set(error, ERROR_REFUSED, "%s holds no file with data", archive->name);
    return only.name;
}

bool unpack_member(const Archive *archive, const char *path, BytesFunc take, void *data,
                   GError **error)
{
    g_autoptr(Members) members = members_open(archive, error);
    for (const char *next; members && members_next(members, &next, error);) {
        if (!next)
            return fail(error, ERROR_NOT_FOUND, "%s has no part %s", archive->name, path);
        if (!g_ascii_strcasecmp(next, path))
            return members_read(members, take, data, error);
    }
    return false;
}
