/* A configuration, and after a form feed the text of every file that it includes. What is accepted
 * is a series of stable filters that fit each other, and a refusal names the file. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/limits.h>

#include "effects/apo/channel_names.h"
#include "effects/convolver/convolver.h"
#include "effects/eq/settings.h"
#include "tests/fuzz/fuzz.h"

/* The rate is low, which keeps the fit of a graphic curve short. */
enum { RATE_HZ = 4000, IR_CHANNELS = 3, IR_FRAMES = 4 };

static const char *settings, *included;

static wfx_status read_text(const char *path, char **out, wfx_error *err)
{
    *out = strdup(strcmp(path, "eq.txt") ? included : settings);
    return *out ? WFX_OK : wfx_out_of_memory(err);
}

static wfx_status read_clip(const wfx_host *host, const char *path, wfx_clip *out, wfx_error *err)
{
    (void)host, (void)path;
    double *taps = calloc(IR_CHANNELS * IR_FRAMES, sizeof *taps);
    *out = (wfx_clip){
        taps, {WFX_DOMAIN_F64, IR_CHANNELS, 0, IR_FRAMES, .f64 = taps}, IR_FRAMES, RATE_HZ};
    return taps ? WFX_OK : wfx_out_of_memory(err);
}

static void tell(const wfx_host *host, wfx_severity severity, const char *format, ...)
{
    (void)host, (void)severity, (void)format;
}

static void check_cascade(const wfx_cascade *cascade, const wfx_member *member)
{
    fuzz_require(cascade->stream.channels == member->inputs && isfinite(cascade->gain_db) &&
                 wfx_bands_ring_frames(cascade->bands, cascade->count, RATE_HZ) >= 0);
    for (size_t i = 0; i < cascade->count; i++) {
        const wfx_svf svf = wfx_svf_of(cascade->bands[i], RATE_HZ);
        fuzz_require(svf.g > 0 && svf.k > 0);
        fuzz_require(isfinite(svf.g + svf.k + svf.direct + svf.band + svf.low));
    }
}

static void check_copy(const wfx_copy *copy, const wfx_member *member)
{
    for (const wfx_copy_term *t = copy->terms; t < copy->terms + copy->term_count; t++)
        fuzz_require((t->input < member->inputs || t->input == WFX_COPY_CONSTANT) &&
                     t->output < member->shape.outputs && !isnan(t->gain));
}

static void check_filter(const wfx_filter *filter, const wfx_member *member)
{
    fuzz_require(filter->inputs == member->inputs && filter->route_count == member->inputs);
    for (uint32_t i = 0; i < filter->route_count; i++)
        fuzz_require(filter->routes[i].output == i &&
                     filter->routes[i].response < filter->response_count);
}

static void check_members(const wfx_shape *shape, uint32_t inputs)
{
    uint32_t channels = inputs;
    fuzz_require(shape->member_count >= 1 && shape->member_count <= WFX_MAX_MEMBERS);
    for (const wfx_member *each = shape->members; each < shape->members + shape->member_count;
         each++) {
        for (uint32_t i = 0; each->channels && i < each->inputs; i++)
            fuzz_require(each->channels[i] < channels);
        fuzz_require(each->inputs > 0 &&
                     each->inputs == (each->channels ? each->shape.outputs : channels));
        channels = each->channels ? channels : each->shape.outputs;
        if (each->descriptor == &wfx_member_copy)
            check_copy(each->effect, each);
        else if (each->descriptor->cpu == &wfx_cascade_cpu)
            check_cascade(each->effect, each);
        else
            check_filter(each->effect, each);
    }
    fuzz_require(channels == inputs && shape->outputs == inputs);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const wfx_host host = {
        .release = free, .read_clip = read_clip, .read_text = read_text, .tell = tell};
    static const wfx_layout unnamed;
    const wfx_stream stream = {RATE_HZ, .channels = size % 3 ? 2 : 6};
    const wfx_settings_request request = {&host, stream,
                                          wfx_layout_or_usual(&unnamed, stream.channels),
                                          size % 2 ? 0 : 48000, .device = size % 5 ? NULL : "a_b"};
    char *text = fuzz_text(data, size), *rest = text;
    settings = strsep(&rest, "\f");
    included = rest ? rest : "";

    wfx_members *members =
        wfx_members_create(&host, stream, stream.channels + WFX_MAX_VIRTUAL_CHANNELS);
    wfx_shape shape = {0};
    wfx_error err = {""};
    if (wfx_settings_read(&request, "eq.txt", members, &shape.routes, &err) != WFX_OK)
        fuzz_require(strstr(err.message, "eq.txt:") == err.message || (rest && *err.message));
    else if (wfx_members_finish(members, &shape, &err) == WFX_OK)
        check_members(&shape, stream.channels);
    wfx_members_destroy(members);
    free(text);
    return 0;
}
