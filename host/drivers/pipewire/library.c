#include "host/drivers/pipewire/library.h"

#include <stdlib.h>

#include "host/base/shared_library.h"

#define SYMBOL(name) {"pw_" #name, offsetof(wfx_pw_library, name)},

wfx_pw_library wfx_pw;

wfx_status wfx_pw_load(wfx_error *err)
{
    static const wfx_symbol symbols[] = {WFX_PW_FUNCTIONS(SYMBOL){0}};
    wfx_error cause;
    if (wfx_shared_library_load("libpipewire-0.3.so.0", symbols, &wfx_pw, &cause) != WFX_OK)
        return wfx_fail(err, WFX_ERR_DEVICE, "cannot use PipeWire (%s); install it", cause.message);
    wfx_pw.init(NULL, NULL);
    if (!getenv("PIPEWIRE_DEBUG"))
        wfx_pw.log_set_level(SPA_LOG_LEVEL_NONE);
    return WFX_OK;
}
