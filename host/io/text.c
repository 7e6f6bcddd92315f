#include "host/io/text.h"

#include <errno.h>
#include <string.h>

#include <warpfx/limits.h>

#include "host/base/memory.h"

size_t wfx_text_mark_bytes(const char *text)
{
    static const char mark[] = "\uFEFF";
    return strncmp(text, mark, strlen(mark)) == 0 ? strlen(mark) : 0;
}

/* `text` is zeroed, with room for one byte too many. */
static wfx_status fill_text(FILE *stream, const char *path, char *text, wfx_error *err)
{
    const size_t size = stream ? fread(text, 1, WFX_MAX_TEXT_BYTES + 1, stream) : 0;
    if (!stream || ferror(stream))
        return wfx_fail(err, WFX_ERR_FILE, "%s: cannot read it: %s; check the path", path,
                        strerror(errno));
    if (memchr(text, '\0', size))
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: is UTF-16, or is not text; check the path, or save it as UTF-8", path);
    if (size > WFX_MAX_TEXT_BYTES)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: is larger than the limit of %d MiB of text; check the path", path,
                        WFX_MAX_TEXT_BYTES >> 20);
    const size_t mark_bytes = wfx_text_mark_bytes(text);
    memmove(text, text + mark_bytes, size + 1 - mark_bytes);
    return WFX_OK;
}

wfx_status wfx_text_read(const char *path, char **out, wfx_error *err)
{
    *out = NULL;
    char *text = wfx_memory_allocate(WFX_MAX_TEXT_BYTES + 1);
    if (!text)
        return wfx_out_of_memory(err);
    FILE *stream = fopen(path, "rb");
    const wfx_status status = fill_text(stream, path, text, err);
    if (stream)
        fclose(stream);
    if (status == WFX_OK)
        *out = text;
    else
        wfx_memory_release(text);
    return status;
}
