#include "host/io/text.h"

#include <errno.h>
#include <iconv.h>
#include <stdint.h>
#include <string.h>

#include <warpfx/limits.h>

#include "host/base/memory.h"

size_t wfx_text_mark_bytes(const char *text)
{
    static const char mark[] = "\uFEFF";
    return strncmp(text, mark, strlen(mark)) == 0 ? strlen(mark) : 0;
}

bool wfx_text_is_utf16(const char *bytes)
{
    return !memcmp(bytes, "\xFF\xFE", 2) || !memcmp(bytes, "\xFE\xFF", 2);
}

wfx_status wfx_text_from_utf16(const char *path, const char *bytes, size_t *size, char **out,
                               wfx_error *err)
{
    size_t room = *size / 2 * 3;
    char *text = wfx_memory_allocate(room + 1), *end = text;
    *out = NULL;
    if (!text)
        return wfx_out_of_memory(err);
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    const bool opened = (intptr_t)converter != -1;
    const bool whole = opened && iconv(converter, (char **)&bytes, size, &end, &room) == 0;
    if (opened)
        iconv_close(converter);
    if (!whole) {
        wfx_memory_release(text);
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: cannot be read as UTF-16; check the path, or save it as UTF-8", path);
    }
    *size = (size_t)(end - text);
    *out = text;
    return WFX_OK;
}

/* *text is zeroed, with room for one byte too many, and may be replaced. */
static wfx_status fill_text(FILE *stream, const char *path, char **text, wfx_error *err)
{
    size_t size = stream ? fread(*text, 1, WFX_MAX_TEXT_BYTES + 1, stream) : 0;
    if (!stream || ferror(stream))
        return wfx_fail(err, WFX_ERR_FILE, "%s: cannot read it: %s; check the path", path,
                        strerror(errno));
    if (size > WFX_MAX_TEXT_BYTES)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: is larger than the limit of %d MiB of text; check the path", path,
                        WFX_MAX_TEXT_BYTES >> 20);
    if (wfx_text_is_utf16(*text)) {
        char *wide = *text;
        const wfx_status status = wfx_text_from_utf16(path, wide, &size, text, err);
        wfx_memory_release(wide);
        if (status != WFX_OK)
            return status;
    }
    if (memchr(*text, '\0', size))
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: is not plain text; check the path, or save it as UTF-8", path);
    const size_t mark_bytes = wfx_text_mark_bytes(*text);
    memmove(*text, *text + mark_bytes, size + 1 - mark_bytes);
    return WFX_OK;
}

wfx_status wfx_text_read(const char *path, char **out, wfx_error *err)
{
    *out = NULL;
    char *text = wfx_memory_allocate(WFX_MAX_TEXT_BYTES + 1);
    if (!text)
        return wfx_out_of_memory(err);
    FILE *stream = fopen(path, "rbe");
    const wfx_status status = fill_text(stream, path, &text, err);
    if (stream)
        fclose(stream);
    if (status == WFX_OK)
        *out = text;
    else
        wfx_memory_release(text);
    return status;
}
