/* UTF-8 text files. */
#ifndef WFX_IO_TEXT_H
#define WFX_IO_TEXT_H

#include <stddef.h>

#include <warpfx/status.h>

/* The length of the byte order mark that the text begins with, or 0. */
size_t wfx_text_mark_bytes(const char *text);

/* The host's read_text, as its declaration specifies. Release the text with wfx_memory_release().
 */
wfx_status wfx_text_read(const char *path, char **out, wfx_error *err);

#endif
