/* XXH3-128 of files and of chains: what tells whether work has been done before. */
#ifndef WFX_BATCH_DIGEST_H
#define WFX_BATCH_DIGEST_H

#include "host/preset/recipe.h"

/* In xxHash's canonical byte order. */
typedef struct wfx_digest {
    unsigned char bytes[16];
} wfx_digest;

typedef struct wfx_digest_text {
    char text[2 * sizeof(wfx_digest) + 1];
} wfx_digest_text;

wfx_digest wfx_digest_bytes(const void *bytes, size_t count);

/* Of an ordinary file's contents. Errors: WFX_ERR_FILE, WFX_ERR_MEMORY. */
wfx_status wfx_digest_file(const char *path, wfx_digest *out, wfx_error *err);

/* Of `salt`, every value of the recipe, and the names and contents of its files and folders.
 * An absent file counts as such, and is its effect's to refuse.
 * Errors: WFX_ERR_FILE, WFX_ERR_MEMORY. */
wfx_status wfx_digest_recipe(const wfx_recipe *recipe, const char *salt, wfx_digest *out,
                             wfx_error *err);

/* As `xxh128sum` prints it. */
wfx_digest_text wfx_digest_hex(wfx_digest digest);

#endif
