/* warpfx batch: many sound files through a chain, into a folder. */
#include "host/batch/batch.h"
#include "host/base/clock.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "host/base/memory.h"
#include "host/batch/manifest.h"
#include "host/cli/batch_summary.h"
#include "host/cli/chain.h"
#include "host/cli/command.h"
#include "host/cli/output.h"
#include "host/cli/print.h"
#include "host/cli/progress.h"
#include "host/cli/signals.h"
#include "host/graph/effects.h"
#include "host/io/container.h"

enum { PROGRESS_STEPS = 1 << 20, MAX_SHARDS = 1000000 };

typedef struct session {
    const cli_line *line;
    wfx_list list;
    wfx_batch_options options;
    wfx_backend backend;
    cli_progress progress;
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
    const wfx_spec_source source = cli_spec_source(line, 0);
    *count = line->operand_count;
    for (size_t i = 0; i < *count && !cli_given(line, OPTION_PRESET); i++) {
        const char *word = line->operands[i];
        const wfx_descriptor *effect;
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

    list->source = cli_spec_source(line, paths);
    if (cli_given(line, OPTION_EXT))
        status = read_extension(cli_text(line, OPTION_EXT), list, err);
    for (size_t i = 0; i < paths && status == WFX_OK; i++)
        status = wfx_list_add_path(list, line->operands[i], err);
    if (status == WFX_OK && cli_given(line, OPTION_MANIFEST))
        status = wfx_manifest_read(list, cli_text(line, OPTION_MANIFEST), err);
    if (status == WFX_OK && list->count == 0)
        return wfx_fail(err, WFX_ERR_FILE,
                        "%s: no sound file was found, and %zu skipped; check the path",
                        paths ? line->operands[0] : list->manifest, list->passed_over_count);
    return status == WFX_OK ? wfx_list_separate_converted(list, err) : status;
}

static void hear(void *context, wfx_severity severity, const char *text)
{
    const session *batch = context;
    cli_progress_clear(&batch->progress);
    wfx_tell(cli_listener(batch->line), severity, "%s", text);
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
                  .tempo_bpm = line->values[OPTION_TEMPO].number,
                  .whole_tail = tail->word == TAIL_FULL,
                  .tail_seconds = tail->word == WFX_NO_WORD ? tail->number : 0},
        .gpu = cli_given(line, OPTION_GPU) ? (int)cli_integer(line, OPTION_GPU) : WFX_EVERY_GPU,
        .threads = cli_integer(line, OPTION_THREADS),
        .jobs = cli_integer(line, OPTION_JOBS),
        .force = cli_given(line, OPTION_FORCE),
        .replace = cli_given(line, OPTION_REPLACE),
        .observer = {{hear, batch}, note_failed, keep_going, batch},
    };
}

static wfx_status run(const cli_line *line, wfx_error *err)
{
    const double started_seconds = wfx_seconds();
    session batch = {.line = line, .list = {.out_dir = cli_text(line, OPTION_OUT_DIR)}};
    batch.options = read_options(&batch);
    wfx_status status = read_shard(cli_text(line, OPTION_SHARD), &batch.options, err);
    if (status == WFX_OK)
        status = cli_output_choices(line, &batch.options.sound.choices, err);
    if (status == WFX_OK)
        status = cli_loudness_target(line, &batch.list.target, err);
    if (status == WFX_OK)
        status = cli_time_range(line, &batch.list.range, err);
    if (status == WFX_OK)
        status = cli_buses_read_inputs(line, NULL, CLI_FILES_ONLY, &batch.list.buses, err);
    if (status == WFX_OK)
        status = cli_buses_count_channels(&batch.list.buses, err);
    if (status == WFX_OK)
        status = make_list(line, &batch.list, err);
    if (status == WFX_OK) {
        batch.progress = cli_progress_start(PROGRESS_STEPS, 1, cli_given(line, OPTION_QUIET));
        wfx_memory_recycle();
        cli_signals_defer();
        status = wfx_batch_render(&batch.list, &batch.options, &batch.backend, err);
        cli_progress_clear(&batch.progress);
    }
    if (status == WFX_OK)
        status = cli_batch_summary(line, &batch.list, batch.backend,
                                   wfx_seconds() - started_seconds, err);
    wfx_list_release(&batch.list);
    return status;
}

const cli_command cli_batch = {
    .name = "batch",
    .operands = "--out-dir DIR [PATH...] [CHAIN]",
    .summary = "Run many files and folders through a chain",
    .example = "warpfx batch --out-dir wet dry --preset hall --ext flac",
    .max_operands = SIZE_MAX,
    .options = GENERAL_OPTIONS | CHAIN_OPTIONS | RENDER_OPTIONS | OPTION_BIT(OPTION_IN) |
               OPTION_BIT(OPTION_OUT_DIR) | OPTION_BIT(OPTION_EXT) | OPTION_BIT(OPTION_MANIFEST) |
               OPTION_BIT(OPTION_JOBS) | OPTION_BIT(OPTION_SHARD),
    .own_help = {{OPTION_FORCE, "Render every file again, even if it is up to date"},
                 {OPTION_GPU, "One GPU, as 'list backends' numbers it; by default all"}},
    .run = run,
};
