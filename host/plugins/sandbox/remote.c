#include "host/plugins/sandbox/remote.h"

#include <stdlib.h>

#include "host/plugins/hosted.h"
#include "host/plugins/sandbox/sandbox.h"

struct wfx_remote {
    wfx_format format; /* a proxy for the real format */
    const char *selectors[WFX_MAX_SELECTORS];
    _Atomic(wfx_child *) spare;
};

/* Fills a zeroed description, which the caller releases. */
static wfx_status load(const wfx_remote *self, wfx_child_request request, wfx_plugin_info *info,
                       wfx_child **out, wfx_error *err)
{
    wfx_status status = wfx_child_spawn(request.title, out, err);
    request.message = (wfx_message){.type = WFX_REQUEST_LOAD};
    request.timeout_seconds = WFX_LOAD_SECONDS;
    wfx_message_text(&request.message, &wfx_message_version);
    wfx_message_text(&request.message, &self->format.name);
    for (size_t i = 0; i < WFX_MAX_SELECTORS; i++)
        wfx_message_text(&request.message, &self->selectors[i]);
    if (status == WFX_OK)
        status = wfx_child_ask(*out, &request, err);
    if (status == WFX_OK)
        wfx_message_info(&request.message, info);
    if (status == WFX_OK && request.message.has_failed)
        status = wfx_fail(err, WFX_ERR_CONTENT,
                          "the plugin '%s' gave a damaged description of itself; leave it out",
                          request.title);
    wfx_message_release(&request.message);
    return status;
}

wfx_status wfx_remote_take(wfx_remote *self, const wfx_plugin_info *info,
                           const atomic_bool *cancelled, wfx_child **out, wfx_error *err)
{
    *out = atomic_exchange(&self->spare, NULL);
    if (*out && wfx_child_is_alive(*out))
        return WFX_OK;
    wfx_child_destroy(*out);

    wfx_plugin_info now = {0};
    wfx_status status = load(self, (wfx_child_request){.title = info->name, .cancelled = cancelled},
                             &now, out, err);
    if (status == WFX_OK)
        status = wfx_plugin_info_check_same(info, &now, err);
    wfx_plugin_info_release(&now);
    if (status != WFX_OK) {
        wfx_child_destroy(*out);
        *out = NULL;
    }
    return status;
}

void wfx_remote_give_back(wfx_remote *self, wfx_child *child)
{
    wfx_child *none = NULL;
    if (child &&
        !(wfx_child_is_alive(child) && atomic_compare_exchange_strong(&self->spare, &none, child)))
        wfx_child_destroy(child);
}

/* The caller releases the request's message. */
static wfx_status ask(const wfx_plugin_info *info, wfx_child_request *request, wfx_error *err)
{
    wfx_remote *self = wfx_hosted_of(info)->remote;
    wfx_child *child;
    request->title = info->name;
    wfx_status status = wfx_remote_take(self, info, NULL, &child, err);
    if (status == WFX_OK)
        status = wfx_child_ask(child, request, err);
    wfx_remote_give_back(self, child);
    return status;
}

static wfx_status parse(const wfx_plugin_info *info, size_t control, const char *text,
                        double *number, wfx_error *err)
{
    wfx_child_request request = {.message = {.type = WFX_REQUEST_PARSE}};
    WFX_MESSAGE_VALUE(&request.message, control);
    wfx_message_text(&request.message, &text);
    const wfx_status status = ask(info, &request, err);
    if (status == WFX_OK)
        WFX_MESSAGE_VALUE(&request.message, *number);
    wfx_message_release(&request.message);
    return status;
}

static void trace(const wfx_plugin_info *info, const char *preset, const char *state_path,
                  const wfx_tracer *tracer)
{
    wfx_child_request request = {.message = {.type = WFX_REQUEST_TRACE}, .tracer = tracer};
    wfx_message_text(&request.message, &preset);
    wfx_message_text(&request.message, &state_path);
    ask(info, &request, &(wfx_error){0});
    wfx_message_release(&request.message);
}

wfx_status wfx_remote_probe(wfx_adapted *adapted, const wfx_host *host, wfx_error *err)
{
    wfx_child_request request = {.message = {.type = WFX_REQUEST_PROBE}, .host = host};
    wfx_message_adapted(&request.message, adapted);
    const wfx_status status = ask(adapted->info, &request, err);
    if (status == WFX_OK)
        wfx_message_probed(&request.message, adapted);
    wfx_message_release(&request.message);
    return status;
}

wfx_remote *wfx_remote_create(const wfx_format *format, const char *const *selectors)
{
    wfx_remote *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->format =
        (wfx_format){format->name, .takes_state = format->takes_state,
                     .trace = format->trace ? trace : NULL, .parse = format->parse ? parse : NULL};
    for (size_t i = 0; i < WFX_MAX_SELECTORS; i++) {
        self->format.selectors[i] = format->selectors[i];
        self->selectors[i] = selectors[i];
    }
    return self;
}

wfx_status wfx_remote_describe(wfx_remote *self, wfx_plugin_info *info, wfx_error *err)
{
    wfx_child *child;
    info->format = &self->format;
    const wfx_status status =
        load(self, (wfx_child_request){.title = self->selectors[0]}, info, &child, err);
    wfx_remote_give_back(self, child);
    return status;
}

void wfx_remote_end_spare(wfx_remote *self)
{
    if (self)
        wfx_child_destroy(atomic_exchange(&self->spare, NULL));
}

void wfx_remote_destroy(wfx_remote *self)
{
    wfx_remote_end_spare(self);
    free(self);
}
