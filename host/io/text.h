/* Text files, as UTF-8. */
#ifndef WFX_IO_TEXT_H
#define WFX_IO_TEXT_H

#include <stdbool.h>
#include <stddef.h>

#include <warpfx/status.h>

/* The length of the byte order mark that the text begins with, or 0. */
size_t wfx_text_mark_bytes(const char *text);

/* Whether the bytes, of which there are at least two, begin with UTF-16's byte order mark. */
bool wfx_text_is_utf16(const char *bytes);

/* Converts such bytes to a string, and sets *size to its length. Release it with
 * wfx_memory_release(). On failure *out is NULL. Errors: WFX_ERR_CONTENT, WFX_ERR_MEMORY. */
wfx_status wfx_text_from_utf16(const char *path, const char *bytes, size_t *size, char **out,
                               wfx_error *err);

/* The host's read_text, as its declaration specifies. Release the text with wfx_memory_release().
 */
wfx_status wfx_text_read(const char *path, char **out, wfx_error *err);

#endif
