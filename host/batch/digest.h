/* XXH3-128 of bytes, files and folders: what tells whether work has been done before. */
#ifndef WFX_BATCH_DIGEST_H
#define WFX_BATCH_DIGEST_H

#include <stddef.h>

#include <warpfx/status.h>

/* In xxHash's canonical byte order. */
typedef struct wfx_digest {
    unsigned char bytes[16];
} wfx_digest;

typedef struct wfx_digest_text {
    char text[2 * sizeof(wfx_digest) + 1];
} wfx_digest_text;

wfx_digest wfx_digest_bytes(const void *bytes, size_t count);

/* Updates the digest with more bytes. */
void wfx_digest_add(wfx_digest *digest, const void *bytes, size_t count);
void wfx_digest_add_text(wfx_digest *digest, const char *text);

/* The digest of a regular file's contents. Errors: WFX_ERR_FILE, WFX_ERR_MEMORY. */
wfx_status wfx_digest_file(const char *path, wfx_digest *out, wfx_error *err);

/* Adds the name and contents of a file, or of a folder and all in it. A missing file is hashed as
 * missing, and is no error. Errors: WFX_ERR_FILE, WFX_ERR_MEMORY. */
wfx_status wfx_digest_add_tree(wfx_digest *digest, const char *path, wfx_error *err);

/* As `xxh128sum` prints it. */
wfx_digest_text wfx_digest_hex(wfx_digest digest);

#endif
