#include "host/cli/compare/comparison.h"

#include <stdlib.h>

#include <warpfx/counts.h>

#include "host/analysis/decibels.h"
#include "host/analysis/match.h"
#include "host/cli/compare/findings.h"
#include "host/cli/output.h"
#include "host/cli/plugin_guard.h"
#include "host/cli/print.h"
#include "host/cli/progress.h"
#include "host/cli/signals.h"
#include "host/report/report.h"

typedef struct measures {
    wfx_stats stats[2];
    wfx_difference difference;
    wfx_matching matching;
} measures;

/* One bar for several passes. */
typedef struct passes {
    cli_progress progress;
    uint64_t earlier_frames, last_frames;
} passes;

enum { USUAL_PASSES = 4, REPORT_PASSES = 2 };

wfx_status cli_comparison_start(cli_comparison *self, const cli_line *line, uint32_t rate_hz,
                                uint32_t channels, wfx_error *err)
{
    *self = (cli_comparison){.line = line,
                             .pair = {.rate_hz = rate_hz, .channels = channels},
                             .sides = {json_object(), json_object()}};
    cli_signals_defer();
    if (!cli_given(line, OPTION_DIFFERENCE))
        return WFX_OK;
    const wfx_writer_options options = {.channels = channels,
                                        .rate_hz = rate_hz,
                                        .frames = WFX_UNKNOWN_FRAMES,
                                        .choices.format = WFX_FORMAT_OF_INPUT};
    return wfx_writer_open(cli_text(line, OPTION_DIFFERENCE), NULL, &options, cli_listener(line),
                           &self->difference, err);
}

static bool keep_going(void *context, uint64_t frames_done)
{
    passes *self = context;
    if (frames_done < self->last_frames)
        self->earlier_frames += self->last_frames;
    self->last_frames = frames_done;
    return cli_progress_advance(&self->progress, self->earlier_frames + frames_done);
}

static void expect_passes(cli_comparison *self, uint64_t count)
{
    const uint64_t frames = wfx_max(self->pair.frames[0], self->pair.frames[1]);
    *(passes *)self->pair.context = (passes){
        .progress = cli_progress_start(frames == WFX_UNKNOWN_FRAMES ? frames : count * frames,
                                       self->pair.rate_hz, cli_given(self->line, OPTION_QUIET))};
}

/* The readers' warnings would otherwise be printed on the progress bar. */
static void hear_above_progress(void *context, wfx_severity severity, const char *text)
{
    const cli_comparison *self = context;
    cli_progress_clear(&((passes *)self->pair.context)->progress);
    wfx_tell(cli_listener(self->line), severity, "%s", text);
}

static wfx_status measure(cli_comparison *self, measures *out, wfx_error *err)
{
    wfx_pair *pair = &self->pair;
    expect_passes(self, USUAL_PASSES);
    wfx_status status =
        wfx_stats_measure(pair, (wfx_listener){hear_above_progress, self}, out->stats, err);
    if (status != WFX_OK)
        return status;
    for (size_t i = 0; i < 2; i++) {
        pair->frames[i] = out->stats[i].frames;
        if (out->stats[i].channels < pair->channels)
            wfx_tell((wfx_listener){hear_above_progress, self}, WFX_NOTE,
                     "%c is mono, and is measured as if it fed all %u channels", i ? 'B' : 'A',
                     pair->channels);
    }
    status = wfx_difference_measure(pair, self->difference, &out->difference, err);
    if (status == WFX_OK)
        status = wfx_match_pair(pair, out->stats, &out->difference, &out->matching, err);
    return status;
}

static json_t *describe_side(json_t *side, const wfx_stats *sound)
{
    json_object_update_new(
        side,
        json_pack("{si sI so sf}",                     //
                  "channels", (int)sound->channels,    //
                  "frames", (json_int_t)sound->frames, //
                  "loudness_lufs",
                  isfinite(sound->loudness_lufs) ? json_real(sound->loudness_lufs) : json_null(), //
                  "true_peak_dbtp", wfx_magnitude_db(sound->true_peak)));
    return side;
}

static json_t *describe_deviation(const wfx_deviation *deviation, double energy_of_a)
{
    return json_pack("{sf sf}", "residual_db", wfx_energy_db(deviation->energy, energy_of_a),
                     "peak_error_dbfs", wfx_magnitude_db(deviation->peak));
}

/* The worst moment is measured against A's average level, and not against that moment's, or the
 * last bit of a fade would count as worse than a click. */
static json_t *describe_difference(const wfx_pair *pair, const wfx_difference *difference,
                                   const wfx_stats *a)
{
    json_t *object = describe_deviation(&difference->whole, a->energy), *channels = json_array();
    for (size_t i = 0; i < pair->channels; i++)
        json_array_append_new(channels,
                              describe_deviation(&difference->channels[i], a->channel_energies[i]));
    const double samples = (double)wfx_max(pair->frames[0], pair->frames[1]) * pair->channels;
    const double worst_db = wfx_energy_db(difference->worst_energy * samples,
                                          a->energy * (double)difference->worst_frames);
    json_object_update_new(
        object,
        json_pack("{sb sf so sf sf si}",                                                      //
                  "identical", difference->whole.peak == 0,                                   //
                  "peak_error_seconds", (double)difference->whole.peak_frame / pair->rate_hz, //
                  "per_channel", channels,                                                    //
                  "worst_residual_db", worst_db,                                              //
                  "worst_seconds", (double)difference->worst_first_frame / pair->rate_hz,     //
                  "worst_channel", (int)difference->worst_channel + 1));
    return object;
}

static json_t *describe(const cli_comparison *self, const measures *found)
{
    const wfx_pair *pair = &self->pair;
    const wfx_match match = found->matching.match;
    json_t *findings = json_pack("{ss sn si si sI}", "command", self->line->command, "verdict",
                                 "rate", (int)pair->rate_hz, "channels", (int)pair->channels,
                                 "frames", (json_int_t)wfx_max(pair->frames[0], pair->frames[1]));
    json_object_update_new(findings,
                           describe_difference(pair, &found->difference, &found->stats[0]));
    json_object_update_new(findings,
                           json_pack("{sb sf sI sb sf sO sO}",                             //
                                     "related", found->matching.related,                   //
                                     "gain_db", wfx_magnitude_db(match.gain),              //
                                     "delay_frames", (json_int_t)match.delay_frames,       //
                                     "inverted", match.gain < 0,                           //
                                     "matched_residual_db", found->matching.residual_db,   //
                                     "a", describe_side(self->sides[0], &found->stats[0]), //
                                     "b", describe_side(self->sides[1], &found->stats[1])));
    json_object_set_new(findings, "verdict", json_string(cli_verdict(findings).text));
    return findings;
}

static wfx_status commit_difference(const cli_comparison *self, wfx_error *err)
{
    const char *path = cli_text(self->line, OPTION_DIFFERENCE);
    wfx_writer_totals totals;
    const wfx_status status = wfx_writer_commit(self->difference, &totals, err);
    if (status != WFX_OK)
        return status;
    wfx_tell(cli_listener(self->line), WFX_NOTE, "wrote the difference to %s", path);
    if (!totals.floating)
        cli_tell_overs(cli_listener(self->line), path, &totals);
    return WFX_OK;
}

static wfx_status write_report(cli_comparison *self, wfx_match match, json_t *findings,
                               wfx_error *err)
{
    const char *path = cli_text(self->line, OPTION_REPORT);
    expect_passes(self, REPORT_PASSES);
    const wfx_status status = wfx_report_write(path, &self->pair, match, findings, err);
    cli_progress_clear(&((passes *)self->pair.context)->progress);
    if (status == WFX_OK)
        wfx_tell(cli_listener(self->line), WFX_NOTE, "wrote the report to %s", path);
    return status;
}

static wfx_status check_limit(const cli_line *line, double residual_db, wfx_error *err)
{
    const double limit_db = line->values[OPTION_MAX_RESIDUAL].number;
    if (!cli_given(line, OPTION_MAX_RESIDUAL) || residual_db <= limit_db)
        return WFX_OK;
    return wfx_fail(err, cli_over_limit(), "the residual of %.2f dB is over --max-residual %g dB",
                    residual_db, limit_db);
}

/* The findings are printed first, since they are valid even if an output then fails. */
static wfx_status publish(cli_comparison *self, const measures *found, wfx_error *err)
{
    json_t *findings = describe(self, found);
    if (cli_given(self->line, OPTION_JSON))
        cli_print_json(findings);
    else
        cli_findings_print(findings);
    fflush(cli_results());

    wfx_status status = self->difference ? commit_difference(self, err) : WFX_OK;
    if (status == WFX_OK && cli_given(self->line, OPTION_REPORT))
        status = write_report(self, found->matching.match, findings, err);
    if (status == WFX_OK)
        status = check_limit(self->line, cli_get_number(findings, "residual_db"), err);
    json_decref(findings);
    return status;
}

wfx_status cli_comparison_conclude(cli_comparison *self, wfx_error *err)
{
    const unsigned threads = cli_integer_or(self->line, OPTION_THREADS, wfx_core_count());
    passes shown = {0};
    measures found;
    self->pair.progress = keep_going;
    self->pair.context = &shown;
    self->pair.scheduler = threads > 1 ? wfx_scheduler_create() : NULL;
    wfx_status status = measure(self, &found, err);
    cli_progress_clear(&shown.progress);
    if (status == WFX_OK)
        status = publish(self, &found, err);
    self->pair.context = NULL;
    return status;
}

void cli_comparison_release(cli_comparison *self)
{
    wfx_scheduler_destroy(self->pair.scheduler);
    wfx_writer_close(self->difference);
    json_decref(self->sides[0]);
    json_decref(self->sides[1]);
}
