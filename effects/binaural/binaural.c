/* Speakers on headphones: each channel reaches both ears as it would from its speaker's place. */
#include <complex.h>
#include <math.h>
#include <stdlib.h>

#include "effects/binaural/head.h"
#include "effects/common/impulse.h"

/* In WAV order. */
enum { LEFT, RIGHT, CENTRE, LFE };

/* The band in which the level is matched, and how many frequencies sample it. */
enum { LOW_HZ = 100, HIGH_HZ = 10000, LEVEL_POINTS = 256 };

static const wfx_param params[] = {
    {.name = "sofa",
     .help = "the head's impulse responses, as a SOFA file",
     .type = WFX_PARAM_FILES,
     .fallback = "/usr/share/libmysofa/default.sofa"},
};

/* Every layout measures the front pair, which sets the level. */
typedef struct layout {
    const char *name;
    uint32_t first_speaker, channels;
    float azimuths[WFX_MAX_DIRECTIONS]; /* degrees to the left */
} layout;

static const layout layouts[] = {
    {"mono", CENTRE, 1, {30, -30, 0}},
    {"stereo", LEFT, 2, {30, -30}},
    {"5.1 (L, R, C, LFE, Ls, Rs)", LEFT, 6, {30, -30, 0, 0, 110, -110}},
    {"7.1 (L, R, C, LFE, Lb, Rb, Ls, Rs)", LEFT, 8, {30, -30, 0, 0, 135, -135, 90, -90}},
};

static const layout *find_layout(uint32_t channels)
{
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++)
        if (layouts[i].channels == channels)
            return &layouts[i];
    return NULL;
}

/* The power that one front speaker's pink noise brings to the two ears together. */
static double front_power(const wfx_clip *clip)
{
    const double high_hz = fmin(HIGH_HZ, clip->rate_hz / 2.0);
    double sum = 0;
    for (int point = 0; point < LEVEL_POINTS; point++) {
        const double hz = LOW_HZ * pow(high_hz / LOW_HZ, (point + 0.5) / LEVEL_POINTS);
        const double complex step = cexp(-2 * M_PI * I * hz / clip->rate_hz);
        for (size_t channel = 0; channel < (size_t)CENTRE * WFX_EARS; channel++) {
            double complex response = 0;
            for (size_t i = clip->frames; i-- > 0;)
                response = response * step + wfx_bus_f64(clip->bus, channel)[i];
            sum += creal(response * conj(response));
        }
    }
    return sum / LEVEL_POINTS / 2;
}

static double arrival_seconds(const wfx_clip *clip, size_t speaker)
{
    const double *taps = wfx_bus_f64(clip->bus, speaker * WFX_EARS);
    size_t loudest = 0;
    for (size_t i = 0; i < clip->frames; i++)
        loudest = fabs(taps[i]) > fabs(taps[loudest]) ? i : loudest;
    return (double)loudest / clip->rate_hz;
}

static wfx_status read_speakers(wfx_impulse *impulse, const char *path, const layout *speakers,
                                wfx_error *err)
{
    struct MYSOFA_HRTF *head;
    wfx_status status = wfx_head_read(path, &head, err);
    if (status != WFX_OK)
        return status;
    wfx_clip clip;
    status = wfx_head_listen(impulse->host, path, head, speakers->azimuths,
                             speakers->first_speaker + speakers->channels, &clip, err);
    wfx_head_release(head);
    return status == WFX_OK ? wfx_impulse_add_file(impulse, path, clip, err) : status;
}

/* Measured heads hold little deep bass, so the LFE passes through a single tap. */
static wfx_status add_single_tap(wfx_impulse *impulse, uint32_t rate_hz, wfx_error *err)
{
    double *tap = impulse->host->allocate(sizeof *tap);
    if (!tap)
        return wfx_out_of_memory(err);
    *tap = 1;
    const wfx_clip clip = {tap, {WFX_DOMAIN_F64, 1, .f64 = tap}, 1, rate_hz};
    return wfx_impulse_add_file(impulse, "LFE", clip, err);
}

static wfx_status route(wfx_impulse_effect *self, const layout *speakers, uint32_t rate_hz,
                        wfx_error *err)
{
    const wfx_impulse_file head = self->impulse.files[0];
    const double gain = 1 / sqrt(front_power(&head.clip));
    if (!isnormal(gain))
        return wfx_fail(err, WFX_ERR_CONTENT, "%s: is silent from the front; use another file",
                        head.path);

    wfx_filter *filter = &self->filter;
    *filter =
        (wfx_filter){speakers->channels, WFX_EARS, .route_count = speakers->channels * WFX_EARS};
    filter->routes = calloc(filter->route_count, sizeof *filter->routes);
    wfx_status status =
        filter->routes ? add_single_tap(&self->impulse, rate_hz, err) : wfx_out_of_memory(err);

    for (uint32_t i = 0; i < filter->route_count && status == WFX_OK; i++) {
        const uint32_t input = i % filter->inputs, ear = i / filter->inputs;
        const uint32_t speaker = speakers->first_speaker + input;
        wfx_impulse_source source = {.channel = speaker * WFX_EARS + ear, .gain = gain};
        if (speaker == LFE)
            source = (wfx_impulse_source){
                .file = 1, .gain = M_SQRT1_2, .delay_seconds = arrival_seconds(&head.clip, LFE)};
        filter->routes[i] = (wfx_route){input, ear, i};
        status = wfx_impulse_add_channel(&self->impulse, source, err);
    }
    return status;
}

static wfx_status open_binaural(const wfx_opening *opening, void **effect, wfx_shape *shape,
                                wfx_error *err)
{
    const wfx_host *host = opening->host;
    const wfx_stream input = opening->input;
    const layout *speakers = find_layout(input.channels);
    if (!speakers)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "takes mono, stereo, 5.1 or 7.1 (1, 2, 6 or 8 channels), not %u channels; "
                        "arrange them first with the channels effect",
                        input.channels);
    if (opening->values[0].count > 1)
        return wfx_fail(err, WFX_ERR_CONTENT, "sofa is given more than once; keep one file");
    wfx_impulse_effect *self = *effect = calloc(1, sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    self->impulse.host = host;

    wfx_status status = read_speakers(&self->impulse, opening->values[0].texts[0], speakers, err);
    if (status == WFX_OK)
        status = route(self, speakers, input.rate_hz, err);
    if (status != WFX_OK)
        return status;
    host->tell(host, WFX_NOTE, "speakers: %s", speakers->name);
    return wfx_impulse_respond(&self->impulse, input.rate_hz, 0, 1, &self->filter, shape, err);
}

const wfx_effect wfx_effect_binaural = {
    .name = "binaural",
    .summary = "Plays mono, stereo, 5.1 or 7.1 on headphones as if from speakers",
    .params = params,
    .param_count = sizeof params / sizeof *params,
    .open = open_binaural,
    .close = wfx_impulse_effect_close,
    .paths = {&wfx_convolver_reference, &wfx_convolver_cpu, &wfx_convolver_gpu},
    .largest_buffer = wfx_convolver_largest_buffer,
    .self_tests = {&wfx_convolver_self_test},
    .split = wfx_convolver_split,
};
