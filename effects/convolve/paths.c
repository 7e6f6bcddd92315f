#include "effects/convolve/paths.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>
#include <warpfx/limits.h>

/* Paths that agree from FILE_NAME on share a response. */
enum { INPUT, OUTPUT, FILE_NAME, CHANNEL, GAIN, DELAY };

const wfx_param wfx_path_fields[WFX_PATH_FIELD_COUNT] = {
    [INPUT] = {"input", "the channel that it starts from", WFX_PARAM_INTEGER, .min = 1,
               .max = WFX_MAX_CHANNELS},
    [OUTPUT] = {"output", "the channel that it adds to", WFX_PARAM_INTEGER, .min = 1,
                .max = WFX_MAX_CHANNELS},
    [FILE_NAME] = {"file", "its impulse response", .type = WFX_PARAM_FILES},
    [CHANNEL] = {"channel", "which channel of the file", WFX_PARAM_INTEGER, .min = 1,
                 .max = WFX_MAX_FILE_CHANNELS, .fallback = "1"},
    [GAIN] = {"gain", "its level", WFX_PARAM_NUMBER, WFX_UNIT_DB, .min = -144, .max = 96,
              .fallback = "0dB"},
    [DELAY] = {"delay", "silence before its response", WFX_PARAM_NUMBER, WFX_UNIT_MS, .max = 10000,
               .fallback = "0ms"},
};

typedef struct path {
    const wfx_value *cells;
    const char *origin;
} path;

static int compare(double a, double b)
{
    return (a > b) - (a < b);
}

static int compare_files(const path *a, const path *b)
{
    return strcmp(a->cells[FILE_NAME].texts[0], b->cells[FILE_NAME].texts[0]);
}

static int compare_responses(const path *a, const path *b)
{
    int order = compare_files(a, b);
    for (size_t field = CHANNEL; field <= DELAY && order == 0; field++)
        order = compare(a->cells[field].number, b->cells[field].number);
    return order;
}

/* Ties keep the order written, so that an error names the first line at fault. */
static int compare_paths(const void *left, const void *right)
{
    const path *a = left, *b = right;
    const int order = compare_responses(a, b);
    return order ? order : (a->cells > b->cells) - (a->cells < b->cells);
}

static int compare_routes(const void *left, const void *right)
{
    const wfx_route *a = left, *b = right;
    if (a->output != b->output)
        return compare(a->output, b->output);
    return a->input != b->input ? compare(a->input, b->input) : compare(a->response, b->response);
}

static uint32_t index_in(const path *self, size_t field)
{
    return (uint32_t)self->cells[field].number - 1;
}

/* From the newest file. */
static wfx_status add_response(const path *self, wfx_impulse *impulse, wfx_error *err)
{
    const wfx_impulse_source source = {impulse->file_count - 1, index_in(self, CHANNEL),
                                       pow(10, self->cells[GAIN].number / 20),
                                       self->cells[DELAY].number / 1000};
    const wfx_impulse_file *file = &impulse->files[source.file];
    if (source.channel >= file->clip.bus.channels)
        return wfx_fail(err, WFX_ERR_CONTENT, "%s: has no channel %u; choose one up to %u",
                        file->path, source.channel + 1, file->clip.bus.channels);
    return wfx_impulse_add_channel(impulse, source, err);
}

/* `previous` is NULL for the first. */
static wfx_status add_path(const path *self, const path *previous, wfx_ir_storage storage,
                           wfx_impulse *impulse, wfx_filter *filter, wfx_error *err)
{
    const uint32_t input = index_in(self, INPUT), output = index_in(self, OUTPUT);
    if (input >= filter->inputs)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "the sound has no channel %u; choose an input up to %u", input + 1,
                        filter->inputs);

    wfx_status status = WFX_OK;
    if (!previous || compare_files(previous, self) != 0)
        status = wfx_ir_read(impulse, self->cells[FILE_NAME].texts[0], storage, err);
    if (status == WFX_OK && (!previous || compare_responses(previous, self) != 0))
        status = add_response(self, impulse, err);
    filter->routes[filter->route_count++] = (wfx_route){input, output, impulse->channels - 1};
    filter->outputs = (uint32_t)wfx_max(filter->outputs, output + 1);
    return status;
}

/* The convolver wants a route to every output, so one with no path gets one silent tap. */
static wfx_status fill_gaps(wfx_impulse *impulse, wfx_filter *filter, wfx_error *err)
{
    const uint32_t paths = filter->route_count, silence = impulse->channels;
    wfx_route *routes = filter->routes;
    qsort(routes, paths, sizeof *routes, compare_routes);

    for (uint32_t i = 0, output = 0; i < paths; output = routes[i++].output + 1)
        for (; output < routes[i].output; output++)
            routes[filter->route_count++] = (wfx_route){routes[i].input, output, silence};
    if (filter->route_count == paths)
        return WFX_OK;

    qsort(routes, filter->route_count, sizeof *routes, compare_routes);
    wfx_impulse_source source = impulse->sources[0];
    source.gain = 0;
    return wfx_impulse_add_channel(impulse, source, err);
}

wfx_status wfx_paths_route(const wfx_value *table, wfx_ir_storage storage, uint32_t inputs,
                           wfx_impulse *impulse, wfx_filter *filter, wfx_error *err)
{
    filter->inputs = inputs;
    /* With room to fill every gap. */
    filter->routes = calloc(table->count + WFX_MAX_CHANNELS, sizeof *filter->routes);
    path *paths = filter->routes ? calloc(table->count, sizeof *paths) : NULL;
    if (!paths)
        return wfx_out_of_memory(err);
    for (size_t i = 0; i < table->count; i++)
        paths[i] = (path){table->cells + i * table->width, table->texts[i]};
    qsort(paths, table->count, sizeof *paths, compare_paths);

    wfx_status status = WFX_OK;
    for (size_t i = 0; i < table->count && status == WFX_OK; i++) {
        status = add_path(&paths[i], i ? &paths[i - 1] : NULL, storage, impulse, filter, err);
        if (status != WFX_OK)
            wfx_error_set(err, "the path at %s: %s", paths[i].origin, err->message);
    }
    free(paths);
    if (status != WFX_OK)
        return status;

    impulse->host->tell(impulse->host, WFX_NOTE, "layout: %zu path%s, %u in and %u out",
                        table->count, table->count == 1 ? "" : "s", inputs, filter->outputs);
    return fill_gaps(impulse, filter, err);
}
