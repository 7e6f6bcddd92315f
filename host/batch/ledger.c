#include "host/batch/ledger.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "host/batch/filename.h"

/* As host/io/staged.c names a file where the file system has no nameless ones. */
#define ASIDE_PREFIX ".warpfx-"
enum { ASIDE_DIGITS = 16 };

/* Any younger might be another shard's, at work on a machine whose clock is off. */
enum { ABANDONED_SECONDS = 3600 };

typedef struct record {
    char text[256];
    size_t length;
} record;

static wfx_filename record_path(const wfx_list *list, const wfx_item *item)
{
    const wfx_digest_text hex = wfx_digest_hex(wfx_digest_bytes(item->out, strlen(item->out)));
    char name[64];
    snprintf(name, sizeof name, WFX_LEDGER_FOLDER "/%.1s/%s", hex.text, hex.text);
    return wfx_filename_join(list->out_dir, name);
}

/* Up to the first digest that is NULL. */
static record compose(const wfx_item *item, const wfx_digest *input, const wfx_digest *output)
{
    const wfx_digest *const digests[] = {&item->variant->print.whole, input, output};
    static const char *const names[] = {"chain", "input", "output"};
    record made = {"warpfx-batch 1\n", .length = strlen("warpfx-batch 1\n")};
    for (size_t i = 0; i < sizeof names / sizeof *names && digests[i]; i++)
        made.length += (size_t)snprintf(made.text + made.length, sizeof made.text - made.length,
                                        "%s %s\n", names[i], wfx_digest_hex(*digests[i]).text);
    return made;
}

static bool begins_with(const record *stored, record start)
{
    return stored->length >= start.length && !memcmp(stored->text, start.text, start.length);
}

wfx_status wfx_ledger_create(const wfx_list *list, wfx_error *err)
{
    return wfx_filename_make_folders(wfx_filename_join(list->out_dir, WFX_LEDGER_FOLDER "/").text,
                                     err);
}

bool wfx_ledger_holds(const wfx_list *list, const wfx_item *item)
{
    FILE *stream = fopen(record_path(list, item).text, "re");
    if (!stream)
        return false;
    record stored;
    stored.length = fread(stored.text, 1, sizeof stored.text, stream);
    fclose(stream);

    /* Line by line, so that no file is read once the answer is known. */
    wfx_digest input, output;
    wfx_error unread;
    return begins_with(&stored, compose(item, NULL, NULL)) &&
           wfx_digest_file(item->in, &input, &unread) == WFX_OK &&
           begins_with(&stored, compose(item, &input, NULL)) &&
           wfx_digest_file(wfx_filename_join(list->out_dir, item->out).text, &output, &unread) ==
               WFX_OK &&
           begins_with(&stored, compose(item, &input, &output));
}

wfx_status wfx_ledger_record(const wfx_list *list, const wfx_item *item, wfx_digest input,
                             wfx_error *err)
{
    const wfx_filename path = record_path(list, item);
    wfx_digest output;
    wfx_status status =
        wfx_digest_file(wfx_filename_join(list->out_dir, item->out).text, &output, err);
    if (status == WFX_OK)
        status = wfx_filename_make_folders(path.text, err);
    if (status != WFX_OK)
        return status;

    FILE *stream = fopen(path.text, "we");
    const bool written = stream && fputs(compose(item, &input, &output).text, stream) >= 0;
    if (stream && fclose(stream) == 0 && written)
        return WFX_OK;
    return wfx_fail(err, WFX_ERR_FILE, "%.1500s: cannot write: %s", path.text, strerror(errno));
}

static bool is_aside(const char *name)
{
    const size_t prefix = strlen(ASIDE_PREFIX);
    return !strncmp(name, ASIDE_PREFIX, prefix) && strlen(name + prefix) == ASIDE_DIGITS &&
           strspn(name + prefix, "0123456789abcdef") == ASIDE_DIGITS;
}

static void sweep_folder(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        return;
    struct stat file;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (is_aside(entry->d_name) &&
            fstatat(dirfd(folder), entry->d_name, &file, AT_SYMLINK_NOFOLLOW) == 0 &&
            time(NULL) - file.st_mtime > ABANDONED_SECONDS)
            unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
}

static int by_text(const void *a, const void *b)
{
    return strcmp(a, b);
}

void wfx_ledger_sweep(const wfx_list *list)
{
    void *swept = NULL;
    for (const wfx_item *item = list->items; item < list->items + list->count; item++) {
        char *folder = strndup(item->out, (size_t)(basename(item->out) - item->out));
        char *const *known = folder ? tsearch(folder, &swept, by_text) : NULL;
        if (known && *known == folder)
            sweep_folder(wfx_filename_join(list->out_dir, folder).text);
        else
            free(folder);
    }
    tdestroy(swept, free);
}
