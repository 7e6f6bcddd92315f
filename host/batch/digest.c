#include "host/batch/digest.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "host/batch/filename.h"

enum { CHUNK_BYTES = 128 << 10 };

static wfx_digest canonical(XXH128_hash_t hash)
{
    XXH128_canonical_t bytes;
    XXH128_canonicalFromHash(&bytes, hash);
    wfx_digest digest;
    memcpy(digest.bytes, bytes.digest, sizeof digest.bytes);
    return digest;
}

wfx_digest wfx_digest_bytes(const void *bytes, size_t count)
{
    return canonical(XXH3_128bits(bytes, count));
}

void wfx_digest_add(wfx_digest *digest, const void *bytes, size_t count)
{
    const wfx_digest pair[] = {*digest, wfx_digest_bytes(bytes, count)};
    *digest = wfx_digest_bytes(pair, sizeof pair);
}

void wfx_digest_add_text(wfx_digest *digest, const char *text)
{
    wfx_digest_add(digest, text, strlen(text));
}

static wfx_status add_contents(XXH3_state_t *state, const char *path, wfx_error *err)
{
    struct stat file;
    if (stat(path, &file) == 0 && !S_ISREG(file.st_mode))
        return wfx_fail(err, WFX_ERR_FILE,
                        "%s: is not an ordinary file, and a batch reads it twice; save it as one",
                        path);
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    char chunk[CHUNK_BYTES];
    ssize_t got = -1;
    while (fd >= 0 && (got = read(fd, chunk, sizeof chunk)) > 0)
        XXH3_128bits_update(state, chunk, (size_t)got);
    const wfx_status status = got < 0 ? wfx_filename_unreadable(path, errno, err) : WFX_OK;
    if (fd >= 0)
        close(fd);
    return status;
}

wfx_status wfx_digest_file(const char *path, wfx_digest *out, wfx_error *err)
{
    XXH3_state_t *state = XXH3_createState();
    const wfx_status status = state && XXH3_128bits_reset(state) == XXH_OK
                                  ? add_contents(state, path, err)
                                  : wfx_out_of_memory(err);
    if (status == WFX_OK)
        *out = canonical(XXH3_128bits_digest(state));
    XXH3_freeState(state);
    return status;
}

wfx_status wfx_digest_add_tree(wfx_digest *digest, const char *path, wfx_error *err)
{
    FTS *tree = wfx_filename_walk(path);
    if (!tree)
        return wfx_filename_unreadable(path, errno, err);
    wfx_status status = WFX_OK;
    for (const FTSENT *entry; status == WFX_OK && (entry = fts_read(tree));) {
        const bool absent = entry->fts_info == FTS_NS || entry->fts_info == FTS_SLNONE;
        wfx_digest contents = {0};
        if (entry->fts_info == FTS_DNR)
            status = wfx_filename_unreadable(entry->fts_path, entry->fts_errno, err);
        else if (!absent && !S_ISDIR(entry->fts_statp->st_mode))
            status = wfx_digest_file(entry->fts_path, &contents, err);
        wfx_digest_add_text(digest, basename(entry->fts_path));
        wfx_digest_add(digest, &contents, sizeof contents);
    }
    fts_close(tree);
    return status;
}

wfx_digest_text wfx_digest_hex(wfx_digest digest)
{
    wfx_digest_text hex;
    for (size_t i = 0; i < sizeof digest.bytes; i++)
        snprintf(hex.text + 2 * i, 3, "%02x", digest.bytes[i]);
    return hex;
}
