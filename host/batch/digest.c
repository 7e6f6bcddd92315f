#include "host/batch/digest.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "host/batch/filename.h"
#include "host/engine/reads.h"
#include "host/preset/effects.h"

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

static wfx_status begin(XXH3_state_t **state, wfx_error *err)
{
    *state = XXH3_createState();
    return *state && XXH3_128bits_reset(*state) == XXH_OK ? WFX_OK : wfx_out_of_memory(err);
}

static wfx_status conclude(XXH3_state_t *state, wfx_status status, wfx_digest *out)
{
    if (status == WFX_OK)
        *out = canonical(XXH3_128bits_digest(state));
    XXH3_freeState(state);
    return status;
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
    XXH3_state_t *state;
    wfx_status status = begin(&state, err);
    if (status == WFX_OK)
        status = add_contents(state, path, err);
    return conclude(state, status, out);
}

/* With its end, so that no two runs of texts are the same bytes. */
static void add_text(XXH3_state_t *state, const char *text)
{
    XXH3_128bits_update(state, text, strlen(text) + 1);
}

/* A file counts by its name and contents, whatever its folder, and a table's texts are only line
 * numbers. */
static void add_value(XXH3_state_t *state, const wfx_param *param, const wfx_value *value)
{
    const double numbers[] = {value->word, value->number, (double)value->count};
    const bool by_text = param->type != WFX_PARAM_FILES && param->type != WFX_PARAM_TABLE;
    add_text(state, param->name);
    XXH3_128bits_update(state, numbers, sizeof numbers);
    if (value->channels)
        XXH3_128bits_update(state, value->channels, value->count * sizeof *value->channels);
    for (size_t i = 0; by_text && value->texts && i < value->count; i++)
        add_text(state, value->texts[i]);
    for (size_t i = 0; i < value->count * value->width; i++)
        add_value(state, &param->fields[i % value->width], &value->cells[i]);
}

static void add_entries(XXH3_state_t *state, const wfx_entry *entry)
{
    for (; entry; entry = entry->next) {
        add_text(state, wfx_effect_name(entry->effect));
        for (size_t key = 0; key < WFX_KEY_COUNT; key++)
            add_value(state, &wfx_host_params[key], &entry->host[key]);
        for (size_t i = 0; entry->effect && i < entry->effect->param_count; i++)
            add_value(state, &entry->effect->params[i], &entry->values[i]);
        add_entries(state, entry->members);
    }
    add_text(state, "end");
}

typedef struct reading {
    XXH3_state_t *state;
    wfx_status status;
    wfx_error *err;
} reading;

static bool fails_to_add(void *context, const char *path)
{
    reading *self = context;
    FTS *tree = wfx_filename_walk(path);
    if (!tree)
        self->status = wfx_filename_unreadable(path, errno, self->err);
    for (const FTSENT *entry; self->status == WFX_OK && (entry = fts_read(tree));) {
        const bool absent = entry->fts_info == FTS_NS || entry->fts_info == FTS_SLNONE;
        wfx_digest contents = {0};
        if (entry->fts_info == FTS_DNR)
            self->status = wfx_filename_unreadable(entry->fts_path, entry->fts_errno, self->err);
        else if (!absent && !S_ISDIR(entry->fts_statp->st_mode))
            self->status = wfx_digest_file(entry->fts_path, &contents, self->err);
        add_text(self->state, basename(entry->fts_path));
        XXH3_128bits_update(self->state, &contents, sizeof contents);
    }
    if (tree)
        fts_close(tree);
    return self->status != WFX_OK;
}

wfx_status wfx_digest_recipe(const wfx_recipe *recipe, const char *salt, wfx_digest *out,
                             wfx_error *err)
{
    reading self = {.err = err};
    self.status = begin(&self.state, err);
    if (self.status == WFX_OK) {
        add_text(self.state, salt);
        add_entries(self.state, recipe->first);
        wfx_recipe_find_file(recipe, fails_to_add, &self);
    }
    return conclude(self.state, self.status, out);
}

wfx_digest_text wfx_digest_hex(wfx_digest digest)
{
    wfx_digest_text hex;
    for (size_t i = 0; i < sizeof digest.bytes; i++)
        snprintf(hex.text + 2 * i, 3, "%02x", digest.bytes[i]);
    return hex;
}
