#include "host/batch/records.h"

#include <dirent.h>
#include <fcntl.h>
#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "host/batch/filename.h"
#include "host/io/sink.h"

/* The prefix of host/io/staged.c's temporary files, on file systems without O_TMPFILE. */
#define TEMPORARY_PREFIX ".warpfx-"
enum { TEMPORARY_DIGITS = 16 };

/* A younger file might be in use by another shard, on a machine whose clock is off. */
enum { ABANDONED_SECONDS = 3600 };

#define FIRST_LINE "warpfx-batch 1\n"

typedef struct record {
    char text[512];
    size_t length;
} record;

static wfx_filename record_path(const wfx_list *list, const wfx_item *item)
{
    const wfx_digest_text hex = wfx_digest_hex(wfx_digest_bytes(item->out, strlen(item->out)));
    char name[64];
    snprintf(name, sizeof name, WFX_RECORDS_FOLDER "/%.1s/%s", hex.text, hex.text);
    return wfx_filename_join(list->out_dir, name);
}

WFX_PRINTF(2, 3) static void add_line(record *made, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    made->length += (size_t)vsnprintf(made->text + made->length, sizeof made->text - made->length,
                                      format, arguments);
    va_end(arguments);
}

/* Builds a record's text, up to the first digest that is NULL. */
static record compose(const wfx_item *item, const wfx_digest *input, const wfx_digest *output)
{
    const wfx_digest *const digests[] = {&item->variant->print.whole, input, output};
    static const char *const names[] = {"chain", "input", "output"};
    record made = {FIRST_LINE, .length = strlen(FIRST_LINE)};
    for (size_t i = 0; i < sizeof names / sizeof *names && digests[i]; i++)
        add_line(&made, "%s %s\n", names[i], wfx_digest_hex(*digests[i]).text);
    return made;
}

static bool begins_with(const record *stored, record start)
{
    return stored->length >= start.length && !memcmp(stored->text, start.text, start.length);
}

wfx_status wfx_records_create(const wfx_list *list, wfx_error *err)
{
    return wfx_filename_make_folders(wfx_filename_join(list->out_dir, WFX_RECORDS_FOLDER "/").text,
                                     err);
}

/* Reads a record, which is empty if there is none. */
static record load(const wfx_list *list, const wfx_item *item)
{
    record stored = {0};
    FILE *stream = fopen(record_path(list, item).text, "re");
    if (stream) {
        stored.length = fread(stored.text, 1, sizeof stored.text - 1, stream);
        fclose(stream);
    }
    return stored;
}

static bool digest_output(const wfx_list *list, const wfx_item *item, wfx_digest *out)
{
    return wfx_digest_file(wfx_filename_join(list->out_dir, item->out).text, out,
                           &(wfx_error){0}) == WFX_OK;
}

static bool read_loudness(const record *stored, wfx_loudness_result *out)
{
    double *const numbers[] = {&out->lufs, &out->true_peak_db, &out->gain_db, &out->limiting_db};
    char *at = strstr(stored->text, "\nloudness ");
    if (!at)
        return false;
    at += strlen("\nloudness ");
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        *numbers[i] = strtod(at, &at);
    return *at == '\n' && isfinite(out->gain_db + out->limiting_db) && out->true_peak_db < INFINITY;
}

bool wfx_records_up_to_date(const wfx_list *list, wfx_item *item)
{
    /* Line by line, so that no file is read once the answer is known. */
    const record stored = load(list, item);
    wfx_digest input, output;
    wfx_error unread;
    if (!begins_with(&stored, compose(item, NULL, NULL)) ||
        wfx_digest_file(item->in, &input, &unread) != WFX_OK ||
        !begins_with(&stored, compose(item, &input, NULL)) || !digest_output(list, item, &output) ||
        !begins_with(&stored, compose(item, &input, &output)))
        return false;
    const char *line = strstr(stored.text, "\ngain ");
    const double gain = line ? strtod(line + strlen("\ngain "), NULL) : 1;
    item->totals.gain = gain > 0 && gain < 1 ? gain : 1;
    return !list->target.has_ceiling || read_loudness(&stored, &item->loudness);
}

static bool has_line(const record *stored, const char *name, wfx_digest digest)
{
    char line[64];
    snprintf(line, sizeof line, "\n%s %s\n", name, wfx_digest_hex(digest).text);
    return strstr(stored->text, line);
}

bool wfx_records_own_output(const wfx_list *list, const wfx_item *item, wfx_digest *output)
{
    const record stored = load(list, item);
    return !strncmp(stored.text, FIRST_LINE, strlen(FIRST_LINE)) &&
           digest_output(list, item, output) &&
           (has_line(&stored, "output", *output) || has_line(&stored, "replaces", *output));
}

wfx_status wfx_records_add(const wfx_list *list, const wfx_item *item, wfx_digest input,
                           const char *path, const wfx_digest *replaced, wfx_error *err)
{
    const wfx_filename name = record_path(list, item);
    wfx_digest output;
    wfx_sink *sink = NULL;
    wfx_status status = wfx_digest_file(path, &output, err);
    if (status == WFX_OK)
        status = wfx_filename_make_folders(name.text, err);
    if (status == WFX_OK)
        status = wfx_sink_open(name.text, name.text, &sink, err);
    if (status != WFX_OK)
        return status;

    record made = compose(item, &input, &output);
    if (item->totals.gain < 1)
        add_line(&made, "gain %.17g\n", item->totals.gain);
    if (list->target.has_ceiling)
        add_line(&made, "loudness %.17g %.17g %.17g %.17g\n", item->loudness.lufs,
                 item->loudness.true_peak_db, item->loudness.gain_db, item->loudness.limiting_db);
    if (replaced)
        add_line(&made, "replaces %s\n", wfx_digest_hex(*replaced).text);
    wfx_sink_write(sink, made.text, made.length);
    status = wfx_sink_commit(sink, err);
    wfx_sink_close(sink);
    return status;
}

static bool is_temporary(const char *name)
{
    const size_t prefix = strlen(TEMPORARY_PREFIX);
    return !strncmp(name, TEMPORARY_PREFIX, prefix) && strlen(name + prefix) == TEMPORARY_DIGITS &&
           strspn(name + prefix, "0123456789abcdef") == TEMPORARY_DIGITS;
}

static void clean_folder(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        return;
    struct stat file;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (is_temporary(entry->d_name) &&
            fstatat(dirfd(folder), entry->d_name, &file, AT_SYMLINK_NOFOLLOW) == 0 &&
            time(NULL) - file.st_mtime > ABANDONED_SECONDS)
            unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
}

static int by_text(const void *a, const void *b)
{
    return strcmp(a, b);
}

void wfx_records_remove_abandoned(const wfx_list *list)
{
    void *swept = NULL;
    for (const wfx_item *item = list->items; item < list->items + list->count; item++) {
        char *folder = strndup(item->out, (size_t)(basename(item->out) - item->out));
        char *const *known = folder ? tsearch(folder, &swept, by_text) : NULL;
        if (known && *known == folder)
            clean_folder(wfx_filename_join(list->out_dir, folder).text);
        else
            free(folder);
    }
    tdestroy(swept, free);
}
