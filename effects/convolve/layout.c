#include "effects/convolve/layout.h"

#include <stdlib.h>

static const char *describe(uint32_t inputs, uint32_t channels, bool matrix)
{
    if (matrix)
        return channels % inputs == 0 ? "matrix" : NULL;
    if (channels == 1)
        return inputs == 1 ? "mono" : "one mono IR for every channel";
    if (channels == inputs)
        return "channels in pairs";
    if (inputs == 1)
        return "one output per IR channel";
    if (inputs == 2 && channels == 4)
        return "true stereo (LL, LR, RL, RR)";
    return NULL;
}

/* Programs write a mask for any four channels by default, so a mask causes only a warning. */
static wfx_status check_true_stereo(const wfx_impulse *impulse, wfx_error *err)
{
    const wfx_impulse_file *first = impulse->files;
    for (const wfx_impulse_file *file = first; file < first + impulse->file_count; file++)
        if (file->layout.b_format)
            return wfx_fail(err, WFX_ERR_CONTENT,
                            "%s: is B-format, not true stereo; put 'channels mix=mono' before "
                            "convolve for B-format output, or use its channel 1 (W) in a "
                            "preset's paths",
                            file->path);
    if (impulse->file_count == 1 && wfx_layout_is_named(&first->layout))
        impulse->host->tell(impulse->host, WFX_WARNING,
                            "%s: is taken for true stereo, though it names speakers; "
                            "layout=matrix confirms that, and 'channels mix=mono' before convolve "
                            "feeds the four speakers",
                            first->path);
    return WFX_OK;
}

wfx_status wfx_layout_route(const wfx_impulse *impulse, uint32_t inputs, bool matrix,
                            wfx_filter *filter, wfx_error *err)
{
    const uint32_t channels = impulse->channels;
    const char *layout = describe(inputs, channels, matrix);
    if (!layout)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s%s: no layout joins %u input channels and %u IR channel%s; layout=auto "
                        "takes a mono IR, equal counts, a mono input, or stereo with 4 (true "
                        "stereo), and layout=matrix takes a multiple of the inputs",
                        impulse->files[0].path, impulse->file_count > 1 ? " and the rest" : "",
                        inputs, channels, channels == 1 ? "" : "s");

    const bool true_stereo = !matrix && inputs == 2 && channels == 4;
    const wfx_status status = true_stereo ? check_true_stereo(impulse, err) : WFX_OK;
    if (status != WFX_OK)
        return status;

    /* A mono input and true stereo are matrices too. */
    const bool straight = !matrix && (channels == 1 || channels == inputs);
    filter->inputs = inputs;
    filter->outputs = straight ? inputs : channels / inputs;
    filter->route_count = straight ? inputs : channels;
    filter->routes = calloc(filter->route_count, sizeof *filter->routes);
    if (!filter->routes)
        return wfx_out_of_memory(err);

    for (uint32_t i = 0; i < filter->route_count; i++) {
        const uint32_t input = i % inputs;
        const uint32_t output = i / inputs;
        filter->routes[i] = straight ? (wfx_route){i, i, i % channels}
                                     : (wfx_route){input, output, input * filter->outputs + output};
    }
    impulse->host->tell(impulse->host, WFX_NOTE, "layout: %s, %u in and %u out", layout, inputs,
                        filter->outputs);
    return WFX_OK;
}
