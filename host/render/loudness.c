#include "host/render/loudness.h"

#include <math.h>

#include "host/analysis/gated_loudness.h"
#include "host/render/replay.h"

/* The limiter aims this far under the ceiling, and a file passes at half as far, since no two
 * meters read a peak quite alike. */
static const double meter_margin_db = 0.1;

/* How near the search comes to the loudness, and how far a codec may then move it. */
static const double search_tolerance_lu = 0.05, file_tolerance_lu = 0.1;

/* A lossy codec raises limited peaks, and differently in each try. So the first leaves some room,
 * and each further one leaves twice the margin of the one before. */
static const double first_codec_room_db = 0.3, first_retry_margin_db = 0.1;

/* For the same reason, a lossy file cannot be relied on to reach a loudness a second time. */
static const double lossy_reach_margin_lu = 0.5;

/* Dither and rounding move a sample by up to 1.5 steps, and a peak between samples by more. */
enum { ROUNDING_STEPS = 4 };

/* Room tone is raised by no more than this. Beyond it, the user would get a file of loud hiss. */
enum { MOST_BACKGROUND_GAIN_DB = 20 };

enum { MAX_SEARCH_PASSES = 16, MAX_TRIES = 8, LOWEST_LIMITER_CEILING_DB = -60 };

typedef struct delivery {
    const wfx_loudness_job *job;
    double share_done; /* each pass that writes counts as half of what was left */

    /* Of the present file. */
    wfx_replay replay;
    double ceiling_db;   /* less room for rounding */
    wfx_levels original; /* as the chain left it */
    wfx_levels sent;     /* to the encoder, in the last pass */
    wfx_levels decoded;
} delivery;

static bool keep_going(void *context, double share)
{
    const delivery *self = context;
    const double part = self->replay.writes ? share / 2 : 0;
    return self->job->progress(self->job->context,
                               self->share_done + part * (1 - self->share_done));
}

static double limiting_db(const delivery *self)
{
    return fmax(self->original.cautious_peak_db + self->replay.gain_db - self->replay.ceiling_db,
                0);
}

static double most_gain_db(const delivery *self)
{
    return self->replay.ceiling_db + WFX_MAX_LIMITING_DB - self->original.cautious_peak_db;
}

static wfx_status run_pass(delivery *self, bool writes, wfx_error *err)
{
    self->replay.limits = limiting_db(self) > 0;
    self->replay.writes = writes;
    const wfx_status status = wfx_replay_run(&self->replay, &self->sent, err);
    self->share_done += writes ? (1 - self->share_done) / 2 : 0;
    self->replay.writes = false;
    return status;
}

/* Writing a lossless file costs less than another pass would, so every pass does. */
static bool writes_every_pass(const delivery *self)
{
    return !self->replay.sound.lossy && !self->replay.sound.stream;
}

/* LU for each further dB of gain. What the limiter takes grows about as the square of its depth. */
static double guess_slope(const delivery *self)
{
    const double taken_lu = self->original.lufs + self->replay.gain_db - self->sent.lufs;
    return 1 - 2 * taken_lu / fmax(limiting_db(self), 1);
}

/* Moves the gain until the sound is sent at this loudness, or the limiter may do no more. It is the
 * secant method, kept between the gains that are known to be too low and too high. */
static wfx_status search_gain(delivery *self, double lufs, wfx_error *err)
{
    double *gain_db = &self->replay.gain_db;
    double low_db = -INFINITY, high_db = INFINITY, last_db = 0, last_lufs = 0;
    for (int pass = 0;; pass++) {
        *gain_db = fmin(*gain_db, most_gain_db(self));
        const wfx_status status = run_pass(self, writes_every_pass(self), err);
        const double lack_lu = lufs - self->sent.lufs;
        if (status != WFX_OK || fabs(lack_lu) <= search_tolerance_lu || pass == MAX_SEARCH_PASSES ||
            (lack_lu > 0 && *gain_db >= most_gain_db(self)))
            return status;

        const double slope = !self->replay.limits ? 1
                             : pass == 0          ? guess_slope(self)
                                         : (self->sent.lufs - last_lufs) / (*gain_db - last_db);
        *(lack_lu > 0 ? &low_db : &high_db) = last_db = *gain_db;
        last_lufs = self->sent.lufs;
        *gain_db += lack_lu / fmin(fmax(slope, 0.1), 1);
        if (*gain_db <= low_db || *gain_db >= high_db)
            *gain_db = (low_db + high_db) / 2;
    }
}

/* Leaves in `decoded` what the file would be with the settings of the last pass. */
static wfx_status check_encoded(delivery *self, wfx_error *err)
{
    self->decoded = self->sent;
    if (!self->replay.sound.lossy)
        return WFX_OK;
    const wfx_status status = run_pass(self, true, err);
    return status == WFX_OK ? wfx_replay_measure_file(&self->replay, &self->decoded, err) : status;
}

static wfx_status refuse_loudness(const delivery *self, wfx_error *err)
{
    const double reach_lufs =
        self->decoded.lufs - (self->replay.sound.lossy ? lossy_reach_margin_lu : 0);
    return wfx_fail(err, WFX_ERR_CONTENT,
                    "%s: %g LUFS would need over %d dB of limiting, and %.1f LUFS is within reach; "
                    "lower option 'loudness', or add a compressor to the chain",
                    self->replay.sound.name, self->job->target.lufs, WFX_MAX_LIMITING_DB,
                    floor(10 * reach_lufs) / 10);
}

static wfx_status refuse_ceiling(const delivery *self, wfx_error *err)
{
    return wfx_fail(
        err, WFX_ERR_CONTENT,
        "%s: would need %.1f dB of limiting to stay under the ceiling, and %d dB is the "
        "most; turn it down in the chain with 'gain'",
        self->replay.sound.name, ceil(10 * limiting_db(self)) / 10, WFX_MAX_LIMITING_DB);
}

/* Tries until the file decodes under the ceiling and, if it `aims`, at the target's loudness. */
static wfx_status settle(delivery *self, bool aims, wfx_error *err)
{
    const double lufs = self->job->target.lufs;
    double codec_lu = 0;
    for (int tries = 0; tries < MAX_TRIES; tries++) {
        if (!aims && limiting_db(self) > WFX_MAX_LIMITING_DB)
            return refuse_ceiling(self, err);
        wfx_status status = aims ? search_gain(self, lufs - codec_lu, err)
                                 : run_pass(self, writes_every_pass(self), err);
        if (status == WFX_OK)
            status = check_encoded(self, err);
        if (status != WFX_OK)
            return status;

        const double over_db =
            self->decoded.cautious_peak_db - (self->ceiling_db - meter_margin_db / 2);
        const double lack_lu = aims ? lufs - self->decoded.lufs : 0;
        if (!isfinite(lack_lu))
            break;
        if (over_db > 0)
            self->replay.ceiling_db =
                fmax(fmin(self->replay.ceiling_db, self->sent.cautious_peak_db) - over_db -
                         ldexp(first_retry_margin_db, tries),
                     LOWEST_LIMITER_CEILING_DB);
        else if (fabs(lack_lu) <= file_tolerance_lu)
            return WFX_OK;
        else if (lack_lu > 0 && self->replay.gain_db >= most_gain_db(self))
            return refuse_loudness(self, err);
        codec_lu = self->decoded.lufs - self->sent.lufs;
    }
    return wfx_fail(err, WFX_ERR_CONTENT,
                    "%s: does not keep its loudness and peak once it is encoded; raise option "
                    "'bitrate', or write a .flac",
                    self->replay.sound.name);
}

static wfx_status begin_file(delivery *self, wfx_writer *writer, wfx_error *err)
{
    const wfx_loudness_job *job = self->job;
    wfx_replay *replay = &self->replay;
    *replay = (wfx_replay){.writer = writer,
                           .shared = job->shared,
                           .in_float64 = job->in_float64,
                           .progress = keep_going,
                           .context = self};
    wfx_status status = wfx_writer_end_held(writer, &replay->sound, err);
    if (status == WFX_OK)
        status = wfx_replay_run(replay, &self->original, err);
    if (status == WFX_OK && self->original.cautious_peak_db == INFINITY)
        return wfx_fail(err, WFX_ERR_CONTENT, "%s: is too loud to measure; lower the gain",
                        replay->sound.name);
    const double ceiling = pow(10, job->target.ceiling_db / 20);
    self->ceiling_db = 20 * log10(fmax(ceiling - ROUNDING_STEPS * replay->sound.step, ceiling / 8));
    replay->ceiling_db = self->ceiling_db - meter_margin_db;
    return status;
}

/* With `aims`, the gain is where the search starts. */
static wfx_status write_file(delivery *self, double gain_db, bool aims, wfx_loudness_result *out,
                             wfx_error *err)
{
    self->replay.gain_db = gain_db;
    if (self->replay.sound.lossy && limiting_db(self) > 0)
        self->replay.ceiling_db -= first_codec_room_db;
    wfx_status status = settle(self, aims, err);
    if (status == WFX_OK && self->replay.sound.stream)
        status = run_pass(self, true, err);
    *out = (wfx_loudness_result){self->decoded.lufs, self->decoded.true_peak_db,
                                 self->replay.gain_db, limiting_db(self)};
    return status;
}

/* Warns if the sound is to keep its level, although there is a target. */
static bool should_reach_target(const delivery *self)
{
    const wfx_loudness_job *job = self->job;
    const wfx_levels *sound = &self->original;
    if (!job->target.has_lufs)
        return false;
    if (!isfinite(sound->lufs))
        wfx_tell(job->listener, WFX_WARNING,
                 "%s: is silent (under %d LUFS), so it was not raised to the target",
                 self->replay.sound.name, WFX_SILENT_LUFS);
    else if (sound->is_background && job->target.lufs - sound->lufs > MOST_BACKGROUND_GAIN_DB)
        wfx_tell(job->listener, WFX_WARNING,
                 "%s: has only steady background noise at %.0f LUFS, so it was not raised to the "
                 "target; to raise it anyway, end the chain with 'gain level=30dB'",
                 self->replay.sound.name, sound->lufs);
    else
        return true;
    return false;
}

wfx_status wfx_loudness_deliver(const wfx_loudness_job *job, wfx_loudness_result *results,
                                wfx_error *err)
{
    delivery self = {.job = job};
    wfx_status status = begin_file(&self, job->outputs->writers[0], err);
    if (status != WFX_OK)
        return status;
    const bool aims = should_reach_target(&self);
    status =
        write_file(&self, aims ? job->target.lufs - self.original.lufs : 0, aims, results, err);

    for (size_t i = 1; i < job->outputs->count && status == WFX_OK; i++) {
        status = begin_file(&self, job->outputs->writers[i], err);
        if (status == WFX_OK)
            status = write_file(&self, results[0].gain_db, false, &results[i], err);
    }
    return status;
}
