/* warpfx batch: many sound files through a chain, into a folder. */
#include "host/batch/batch.h"
#include "host/base/clock.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "host/base/memory.h"
#include "host/batch/filename.h"
#include "host/batch/manifest.h"
#include "host/cli/chain.h"
#include "host/cli/command.h"
#include "host/cli/output.h"
#include "host/cli/print.h"
#include "host/cli/progress.h"
#include "host/cli/signals.h"
#include "host/io/container.h"
#include "host/preset/effects.h"

enum { PROGRESS_STEPS = 1 << 20, MOST_NAMED = 10, MAX_SHARDS = 1000000 };

typedef struct session {
    const cli_line *line;
    wfx_list list;
    wfx_batch_options options;
    wfx_backend backend;
    cli_progress progress;
    uint64_t clipped;
} session;

static wfx_status read_shard(const char *text, wfx_batch_options *options, wfx_error *err)
{
    char *slash, *end = NULL;
    const long index = strtol(text, &slash, 10);
    const long count = *slash == '/' ? strtol(slash + 1, &end, 10) : 0;
    if (index < 1 || index > count || count > MAX_SHARDS || *end)
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "--shard: " WFX_QUOTED " is not I/N; count I from 1 to N, as in 2/8", text);
    options->shard = (uint32_t)index;
    options->shard_count = (uint32_t)count;
    return WFX_OK;
}

static wfx_status read_extension(const char *text, wfx_list *list, wfx_error *err)
{
    const wfx_container *container;
    wfx_phrase name = {0};
    list->extension = text + (*text == '.');
    wfx_phrase_add(&name, "--ext .%s", list->extension);
    if (strpbrk(list->extension, "./"))
        return wfx_fail(err, WFX_ERR_ARGUMENT, "%s: is more than an extension; write one like flac",
                        name.text);
    return wfx_container_choose(name.text, false, &container, err);
}

static bool is_path(const char *word)
{
    return lstat(word, &(struct stat){0}) == 0;
}

/* Only an effect can stand before key=value. */
static bool is_followed_by_a_key(const cli_line *line, size_t index)
{
    const char *next = index + 1 < line->operand_count ? line->operands[index + 1] : "";
    return strchr(next, '=') && !is_path(next);
}

/* The chain's words begin at the first operand that is no file or folder. */
static wfx_status count_paths(const cli_line *line, size_t *count, wfx_error *err)
{
    const wfx_recipe_source source = cli_recipe_source(line, 0);
    *count = line->operand_count;
    for (size_t i = 0; i < *count && !cli_given(line, OPTION_PRESET); i++) {
        const char *word = line->operands[i];
        const wfx_effect *effect;
        const bool is_effect = wfx_effect_find(source.effects, word, &effect, err) == WFX_OK ||
                               wfx_loader_find(source.loaders, source.effects, word);
        const bool exists = is_path(word) && !(is_effect && is_followed_by_a_key(line, i));
        if (exists && is_effect)
            return wfx_fail(err, WFX_ERR_ARGUMENT,
                            "'%s' is both a path and an effect; write ./%s for the path, or give "
                            "the chain as a --preset",
                            word, word);
        if (!exists && !is_effect)
            return wfx_fail(err, WFX_ERR_ARGUMENT, WFX_QUOTED " is no file or folder, and an %s",
                            word, err->message);
        if (!exists)
            *count = i;
    }
    return WFX_OK;
}

static wfx_status make_list(const cli_line *line, wfx_list *list, wfx_error *err)
{
    size_t paths;
    wfx_status status = count_paths(line, &paths, err);
    if (status != WFX_OK)
        return status;
    if (!list->out_dir || (paths == 0 && !cli_given(line, OPTION_MANIFEST)))
        return wfx_fail(err, WFX_ERR_ARGUMENT, "%s; usage: warpfx batch %s",
                        list->out_dir ? "no file, folder or --manifest is given"
                                      : "--out-dir is missing",
                        cli_batch.operands);
    if (line->values[OPTION_MANIFEST].count > 1)
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "--manifest is given twice; join the files into one");

    list->source = cli_recipe_source(line, paths);
    if (cli_given(line, OPTION_EXT))
        status = read_extension(cli_text(line, OPTION_EXT), list, err);
    for (size_t i = 0; i < paths && status == WFX_OK; i++)
        status = wfx_list_add_path(list, line->operands[i], err);
    if (status == WFX_OK && cli_given(line, OPTION_MANIFEST))
        status = wfx_manifest_read(list, cli_text(line, OPTION_MANIFEST), err);
    if (status == WFX_OK && list->count == 0)
        return wfx_fail(err, WFX_ERR_FILE,
                        "%s: no sound file was found, and %zu passed over; check the path",
                        paths ? line->operands[0] : list->manifest, list->passed_over);
    return status;
}

static void hear(void *context, wfx_severity severity, const char *text)
{
    const session *batch = context;
    cli_progress_clear(&batch->progress);
    wfx_tell(cli_listener(batch->line), severity, "%s", text);
}

static void note_rendered(void *context, const char *path, const wfx_writer_totals *totals)
{
    session *batch = context;
    batch->clipped += totals->clipped;
    if (totals->clipped)
        wfx_tell(batch->options.observer.listener, WFX_WARNING, "%s: %s", path,
                 cli_overs_phrase(totals).text);
}

static void note_failed(void *context, const char *message)
{
    const session *batch = context;
    cli_progress_clear(&batch->progress);
    cli_print_error(message);
}

static bool keep_going(void *context, double fraction)
{
    session *batch = context;
    cli_progress_show(&batch->progress, (uint64_t)(fraction * PROGRESS_STEPS));
    return !cli_signals_pending();
}

static wfx_batch_options read_options(session *batch)
{
    const cli_line *line = batch->line;
    const wfx_value *tail = &line->values[OPTION_TAIL];
    return (wfx_batch_options){
        .sound = {.version = WFX_VERSION,
                  .backend = (wfx_backend)line->values[OPTION_BACKEND].word,
                  .block_frames = cli_integer(line, OPTION_BLOCK),
                  .rate_hz = cli_integer(line, OPTION_RATE),
                  .format = cli_given(line, OPTION_FORMAT)
                                ? (wfx_sample_format)line->values[OPTION_FORMAT].word
                                : WFX_FORMAT_OF_INPUT,
                  .dither = line->values[OPTION_DITHER].word == DITHER_TPDF,
                  .whole_tail = tail->word == TAIL_FULL,
                  .tail_seconds = tail->word == WFX_NO_WORD ? tail->number : 0},
        .gpu = cli_given(line, OPTION_GPU) ? (int)cli_integer(line, OPTION_GPU) : WFX_EVERY_GPU,
        .threads = cli_integer(line, OPTION_THREADS),
        .jobs = cli_integer(line, OPTION_JOBS),
        .force = cli_given(line, OPTION_FORCE),
        .observer = {{hear, batch}, note_rendered, note_failed, keep_going, batch},
    };
}

static void print_json(const session *batch, const size_t *counts, double seconds)
{
    const wfx_list *list = &batch->list;
    json_t *failures = json_array();
    for (const wfx_item *item = list->items; item < list->items + list->count; item++)
        if (item->outcome == WFX_OUTCOME_FAILED)
            json_array_append_new(
                failures, json_pack("{so so so}", "in", cli_json_text(item->in), "out",
                                    cli_json_text(wfx_filename_join(list->out_dir, item->out).text),
                                    "error", cli_json_text(item->error)));

    const bool chosen = batch->backend != WFX_BACKEND_AUTO;
    json_t *result = json_pack("{ss? sI sI sI sI sI sI sI so sf}",                           //
                               "backend", chosen ? wfx_backend_names[batch->backend] : NULL, //
                               "files", (json_int_t)list->count,                             //
                               "rendered", (json_int_t)counts[WFX_OUTCOME_RENDERED],         //
                               "skipped", (json_int_t)counts[WFX_OUTCOME_SKIPPED],           //
                               "failed", (json_int_t)counts[WFX_OUTCOME_FAILED],             //
                               "unfinished", (json_int_t)counts[WFX_OUTCOME_PENDING],        //
                               "passed_over", (json_int_t)list->passed_over,                 //
                               "clipped", (json_int_t)batch->clipped,                        //
                               "failures", failures,                                         //
                               "seconds", seconds);
    cli_print_json(result);
    json_decref(result);
}

static wfx_status name_failures(const wfx_list *list, const size_t *counts, wfx_error *err)
{
    const size_t failed = counts[WFX_OUTCOME_FAILED];
    wfx_error_set(err, "%zu of %s failed", failed, cli_count(list->count, "file").text);
    size_t named = 0;
    for (size_t i = 0; i < list->count && named < MOST_NAMED; i++)
        if (list->items[i].outcome == WFX_OUTCOME_FAILED)
            wfx_error_set(err, "%s%s %s", err->message, named++ ? "," : ":", list->items[i].in);
    if (named < failed)
        wfx_error_set(err, "%s and %zu more, which --json lists", err->message, failed - named);
    if (counts[WFX_OUTCOME_PENDING])
        wfx_error_set(err, "%s; no GPU was left for the other %zu, so run it again", err->message,
                      counts[WFX_OUTCOME_PENDING]);
    return WFX_ERR_FILE;
}

static wfx_status report(const session *batch, double seconds, wfx_error *err)
{
    const wfx_list *list = &batch->list;
    size_t counts[WFX_OUTCOME_COUNT] = {0};
    for (size_t i = 0; i < list->count; i++)
        counts[list->items[i].outcome]++;

    wfx_phrase others = {0};
    if (list->passed_over)
        wfx_phrase_add(&others, "; passed over %zu hidden or not sound", list->passed_over);
    wfx_tell(cli_listener(batch->line), WFX_NOTE,
             "%s: %zu rendered, %zu up to date, %zu failed, in %.2f s%s", list->out_dir,
             counts[WFX_OUTCOME_RENDERED], counts[WFX_OUTCOME_SKIPPED], counts[WFX_OUTCOME_FAILED],
             seconds, others.text);
    if (cli_given(batch->line, OPTION_JSON))
        print_json(batch, counts, seconds);
    return counts[WFX_OUTCOME_FAILED] ? name_failures(list, counts, err) : WFX_OK;
}

static wfx_status run(const cli_line *line, wfx_error *err)
{
    const double started_seconds = wfx_seconds();
    session batch = {.line = line, .list = {.out_dir = cli_text(line, OPTION_OUT_DIR)}};
    batch.options = read_options(&batch);
    wfx_status status = read_shard(cli_text(line, OPTION_SHARD), &batch.options, err);
    if (status == WFX_OK)
        status = make_list(line, &batch.list, err);
    if (status == WFX_OK) {
        batch.progress = cli_progress_start(PROGRESS_STEPS, 1, cli_given(line, OPTION_QUIET));
        wfx_memory_recycle();
        cli_signals_defer();
        status = wfx_batch_run(&batch.list, &batch.options, &batch.backend, err);
        cli_progress_clear(&batch.progress);
    }
    if (status == WFX_OK)
        status = report(&batch, wfx_seconds() - started_seconds, err);
    wfx_list_release(&batch.list);
    return status;
}

const cli_command cli_batch = {
    .name = "batch",
    .operands = "--out-dir DIR [PATH...] [CHAIN]",
    .summary = "Run many files and folders through a chain",
    .example = "warpfx batch --out-dir wet dry --preset hall --ext flac",
    .max_operands = SIZE_MAX,
    .options = GENERAL_OPTIONS | CHAIN_OPTIONS | RENDER_OPTIONS | OPTION_BIT(OPTION_OUT_DIR) |
               OPTION_BIT(OPTION_EXT) | OPTION_BIT(OPTION_MANIFEST) | OPTION_BIT(OPTION_JOBS) |
               OPTION_BIT(OPTION_SHARD),
    .run = run,
};
