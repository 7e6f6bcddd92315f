#include "host/page/websockets_library.h"

#include "host/base/shared_library.h"

#define SYMBOL(name) {"lws_" #name, offsetof(struct wfx_lws, name)},

struct wfx_lws wfx_lws;

wfx_status wfx_lws_load(wfx_error *err)
{
    static const wfx_symbol symbols[] = {WFX_LWS_FUNCTIONS(SYMBOL){0}};
    if (wfx_shared_library_load(WFX_WEBSOCKETS_LIBRARY, symbols, &wfx_lws, err) != WFX_OK)
        return wfx_fail(err, WFX_ERR_FILE, "option 'ui' needs libwebsockets (%s); install it",
                        err->message);
    wfx_lws.set_log_level(0, NULL);
    return WFX_OK;
}
