/*
 * libarchive does not check a gzip CRC, so zlib and zstd undo the compression themselves. It also
 * moves its descriptor's position, so it reads through callbacks.
 */
#include "store/input/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <locale.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

#include "store/base/limits.h"

enum {
    BUFFER_BYTES = 128 << 10,
    GZIP_ONLY = 16,
    ZSTD_WINDOW_BITS = 27
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZSTD_DCtx, ZSTD_freeDCtx)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(z_stream, inflateEnd)

static bool refuse_damaged(const Packed *packed, const char *cause, GError **error)
{
    return fail(error, ERROR_REFUSED, "%s is damaged or incomplete: %s", packed->name,
                cause ?: "it cannot be unpacked");
}

static bool check_expansion(const Packed *packed, int64_t size, GError **error)
{
    return size <= LIMIT_UNPACKED_FREE_BYTES || size / LIMIT_EXPANSION <= packed->outer_size ||
           fail(error, ERROR_REFUSED,
                "%s unpacks to more than the limit of %d times its size; unpack it first",
                packed->name, LIMIT_EXPANSION);
}

static bool keep(const Packed *packed, Payload *plain, const void *bytes, size_t size,
                 GError **error)
{
    return check_expansion(packed, plain->size + (int64_t)size, error) &&
           payload_append(plain, bytes, size, error);
}

bool unpack_gzip(const Packed *packed, Payload *plain, GError **error)
{
    g_autofree Bytef *in = g_malloc(BUFFER_BYTES);
    g_autofree Bytef *out = g_malloc(BUFFER_BYTES);
    g_auto(z_stream) stream = {0};
    int status = inflateInit2(&stream, MAX_WBITS + GZIP_ONLY);
    if (!payload_open_scratch(plain, packed->scratch_directory, error))
        return false;
    for (int64_t offset = 0; status == Z_OK || status == Z_STREAM_END;) {
        if (!stream.avail_in) {
            ssize_t size = payload_read(packed->payload, offset, in, BUFFER_BYTES, error);
            if (size < 0 || (size == 0 && status == Z_STREAM_END))
                return size == 0;
            offset += size;
            stream.next_in = in;
            stream.avail_in = size;
        }
        /* Several members in a row are one file. */
        if (status == Z_STREAM_END)
            inflateReset(&stream);
        stream.next_out = out;
        stream.avail_out = BUFFER_BYTES;
        status = inflate(&stream, Z_NO_FLUSH);
        if (!keep(packed, plain, out, BUFFER_BYTES - stream.avail_out, error))
            return false;
    }
    return refuse_damaged(packed, status == Z_BUF_ERROR ? "it ends early" : stream.msg, error);
}

bool unpack_zstd(const Packed *packed, Payload *plain, GError **error)
{
    g_autofree char *in = g_malloc(BUFFER_BYTES);
    g_autofree char *out = g_malloc(BUFFER_BYTES);
    g_autoptr(ZSTD_DCtx) stream = ZSTD_createDCtx();
    ZSTD_DCtx_setParameter(stream, ZSTD_d_windowLogMax, ZSTD_WINDOW_BITS);
    if (!payload_open_scratch(plain, packed->scratch_directory, error))
        return false;
    size_t unfinished = 0;
    for (int64_t offset = 0; offset < packed->payload->size; offset += BUFFER_BYTES) {
        ssize_t size = payload_read(packed->payload, offset, in, BUFFER_BYTES, error);
        if (size < 0)
            return false;
        /* zstd leaves a frame's last byte unread until all of its output is taken. */
        for (ZSTD_inBuffer input = {in, size, 0}; input.pos < input.size;) {
            ZSTD_outBuffer output = {out, BUFFER_BYTES, 0};
            unfinished = ZSTD_decompressStream(stream, &output, &input);
            if (ZSTD_isError(unfinished))
                return refuse_damaged(packed, ZSTD_getErrorName(unfinished), error);
            if (!keep(packed, plain, out, output.pos, error))
                return false;
        }
    }
    return !unfinished || refuse_damaged(packed, "it ends early", error);
}

typedef struct {
    const Packed *packed;
    struct archive *archive;
    locale_t utf8; /* 0, which uselocale() ignores, if the host has none */
    int64_t position;
    char buffer[BUFFER_BYTES];
} Members;

static la_ssize_t read_bytes(struct archive *archive, void *data, const void **bytes)
{
    Members *members = data;
    g_autoptr(GError) cause = NULL;
    ssize_t size = payload_read(members->packed->payload, members->position, members->buffer,
                                BUFFER_BYTES, &cause);
    if (size < 0)
        archive_set_error(archive, EIO, "%s", cause->message);
    members->position += MAX(size, 0);
    *bytes = members->buffer;
    return size;
}

static la_int64_t seek_bytes(G_GNUC_UNUSED struct archive *archive, void *data, la_int64_t offset,
                             int whence)
{
    Members *members = data;
    int64_t size = members->packed->payload->size;
    int64_t origin = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? members->position : size;
    return members->position = origin + CLAMP(offset, -origin, size - origin);
}

static void members_free(Members *members)
{
    archive_read_free(members->archive);
    if (members->utf8)
        freelocale(members->utf8);
    g_free(members);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Members, members_free)

static bool members_fail(const Members *members, GError **error)
{
    return refuse_damaged(members->packed, archive_error_string(members->archive), error);
}

static Members *members_open(const Packed *packed, GError **error)
{
    g_autoptr(Members) members = g_new(Members, 1);
    members->packed = packed;
    members->position = 0;
    members->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    members->archive = archive_read_new();
    /* Only by its directory, which a zip that was cut short lacks. */
    archive_read_support_format_zip_seekable(members->archive);
    archive_read_support_format_tar(members->archive);
    archive_read_set_read_callback(members->archive, read_bytes);
    archive_read_set_seek_callback(members->archive, seek_bytes);
    archive_read_set_callback_data(members->archive, members);
    if (archive_read_open1(members->archive) == ARCHIVE_OK)
        return g_steal_pointer(&members);
    members_fail(members, error);
    return NULL;
}

/* Lends the next file's path in @path, or sets that to NULL at the end. */
static bool members_next(Members *members, const char **path, GError **error)
{
    for (*path = NULL; !*path;) {
        struct archive_entry *entry;
        /* libarchive gives no name at all if the locale cannot show it. */
        locale_t host = uselocale(members->utf8);
        int status = archive_read_next_header(members->archive, &entry);
        uselocale(host);
        if (status == ARCHIVE_EOF)
            return true;

        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return members_fail(members, error);
        if (archive_entry_filetype(entry) == AE_IFREG)
            *path = archive_entry_pathname(entry) ?: "";
    }
    return true;
}

static bool members_read(Members *members, BytesFunc take, void *data, GError **error)
{
    g_autofree char *bytes = g_malloc(BUFFER_BYTES);
    for (int64_t total = 0;;) {
        la_ssize_t size = archive_read_data(members->archive, bytes, BUFFER_BYTES);
        if (size <= 0)
            return size == 0 || members_fail(members, error);
        if (!check_expansion(members->packed, total += size, error) ||
            !take(data, bytes, size, error))
            return false;
    }
}

static bool append_bytes(void *payload, const char *bytes, size_t size, GError **error)
{
    return payload_append(payload, bytes, size, error);
}

char *unpack_only_file(const Packed *packed, Payload *plain, GError **error)
{
    g_autoptr(Members) members = members_open(packed, error);
    g_autofree char *found = NULL;
    for (const char *path; members && members_next(members, &path, error);) {
        if (!path) {
            if (!found)
                error_set(error, ERROR_REFUSED, "%s holds no file", packed->name);
            return g_steal_pointer(&found);
        }
        const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
        /* macOS adds a dot file beside each real one. */
        if (name[0] == '.')
            continue;
        if (found) {
            error_set(error, ERROR_REFUSED, "%s holds more than one file; drop each by itself",
                      packed->name);
            return NULL;
        }
        found = g_utf8_make_valid(name, -1);
        if (!payload_open_scratch(plain, packed->scratch_directory, error) ||
            !members_read(members, append_bytes, plain, error))
            return NULL;
    }
    return NULL;
}

bool unpack_member(const Packed *packed, const char *path, BytesFunc take, void *data,
                   GError **error)
{
    g_autoptr(Members) members = members_open(packed, error);
    for (const char *next; members && members_next(members, &next, error);) {
        if (!next)
            return fail(error, ERROR_NOT_FOUND, "%s has no part %s", packed->name, path);
        if (!g_ascii_strcasecmp(next, path))
            return members_read(members, take, data, error);
    }
    return false;
}
