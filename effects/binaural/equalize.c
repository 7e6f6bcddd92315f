/* One filter makes the diffuse field flat. It serves every response, so the ears differ as before.
 * A measuring speaker gives little bass, and raising that would mostly raise noise. So each
 * response crosses over to a plain gain and delay there. */
#include "effects/binaural/equalize.h"

#include "effects/binaural/bass.h"
#include "effects/binaural/diffuse_field.h"

enum {
    /* A real diffuse field is nearly level below this. Where the measured one is not, it is bad. */
    MAX_CROSSOVER_HZ = 500,
    MAX_SLOPE_DB = 6,
    /* Above this, a fall is mostly the measuring speaker's, and there is only noise to raise. */
    HIGH_HZ = 16000,
    /* Over the gain at the mean level, for bands that were not measured. */
    MAX_BOOST_DB = 24,
    RINGING_MS = 20,
};

static double choose_crossover(const wfx_diffuse_field *field, uint32_t rate_hz)
{
    const double level = wfx_diffuse_field_mean_gain(field, MAX_CROSSOVER_HZ, 2 * MAX_CROSSOVER_HZ);
    double hz = fmin(MAX_CROSSOVER_HZ, rate_hz / 5.0);
    while (hz > WFX_BASS_HZ &&
           fabs(20 * log10(wfx_diffuse_field_gain(field, hz) / level)) < MAX_SLOPE_DB)
        hz--;
    return hz;
}

/* Of minimum phase, by folding the cepstrum. It is level outside the band. */
static void design_filter(const wfx_diffuse_field *field, double low_hz, double high_hz,
                          uint32_t rate_hz, double scale, const wfx_spectrum *filter)
{
    const double least =
        wfx_diffuse_field_mean_gain(field, low_hz, high_hz) * pow(10, -MAX_BOOST_DB / 20.0);
    for (size_t k = 0; k <= filter->size / 2; k++) {
        const double hz = fmin(fmax((double)k * rate_hz / (double)filter->size, low_hz), high_hz);
        filter->bins[k] = log(scale / fmax(least, wfx_diffuse_field_gain(field, hz)));
    }
    wfx_spectrum_invert(filter);
    for (size_t i = 1; i < filter->size / 2; i++) {
        filter->bins[i] *= 2;
        filter->bins[filter->size - i] = 0;
    }
    wfx_spectrum_transform(filter);
    for (size_t k = 0; k <= filter->size / 2; k++)
        filter->bins[k] = cexp(filter->bins[k]);
}

/* Through a Linkwitz-Riley crossover of the fourth order. */
static void cross_over(const wfx_clip *from, const wfx_spectrum *filter, double crossover_hz,
                       const wfx_spectrum *work, const wfx_clip *to)
{
    wfx_bass basses[WFX_MAX_DIRECTIONS * WFX_EARS];
    wfx_bass_fit(from, filter, crossover_hz, basses);
    const double corner = tan(M_PI * crossover_hz / from->rate_hz);
    for (size_t channel = 0; channel < from->bus.channels; channel++) {
        for (size_t i = 0; i < work->size; i++)
            work->bins[i] = i < from->frames ? wfx_bus_f64(from->bus, channel)[i] : 0;
        wfx_spectrum_transform(work);
        const double delay_frames = basses[channel].delay_seconds * from->rate_hz;
        for (size_t k = 0; k <= work->size / 2; k++) {
            const double cycles = (double)k / (double)work->size, x = tan(M_PI * cycles) / corner;
            const double complex poles = 1 - x * x + I * M_SQRT2 * x;
            const double complex low = basses[channel].gain * wfx_phasor(-cycles * delay_frames);
            const double complex high = work->bins[k] * filter->bins[k];
            work->bins[k] = (low + x * x * x * x * high) / (poles * poles);
        }
        wfx_spectrum_invert(work);
        for (size_t i = 0; i < to->frames; i++)
            wfx_bus_f64(to->bus, channel)[i] = creal(work->bins[i]);
    }
}

wfx_status wfx_equalize(const wfx_host *host, const wfx_head *head, wfx_clip *clip, wfx_error *err)
{
    const uint32_t channels = clip->bus.channels, rate_hz = clip->rate_hz;
    const size_t frames = clip->frames + rate_hz * RINGING_MS / 1000;
    const wfx_spectrum filter = wfx_spectrum_create(2 * frames);
    const wfx_spectrum work = wfx_spectrum_create(2 * frames);
    const wfx_diffuse_field field = wfx_diffuse_field_measure(head);
    double *taps = filter.bins && work.bins && field.sums
                       ? host->allocate(channels * frames * sizeof *taps)
                       : NULL;
    if (taps) {
        const wfx_clip equalized = {
            taps, {WFX_DOMAIN_F64, channels, .stride = frames, .f64 = taps}, frames, rate_hz};
        const double crossover_hz = choose_crossover(&field, rate_hz);
        /* Resampling to twice the rate has made the responses twice as loud. */
        design_filter(&field, crossover_hz / 2, fmin(HIGH_HZ, 0.45 * head->rate_hz), rate_hz,
                      (double)head->rate_hz / rate_hz, &filter);
        cross_over(clip, &filter, crossover_hz, &work, &equalized);
        host->release(clip->memory);
        *clip = equalized;
    }
    free(filter.bins);
    free(work.bins);
    free(field.sums);
    return taps ? WFX_OK : wfx_out_of_memory(err);
}
