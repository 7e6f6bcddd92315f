#include "host/base/shared_library.h"

#include <dlfcn.h>
#include <string.h>

wfx_status wfx_shared_library_load(const char *library, const wfx_symbol *symbols, void *table,
                                   wfx_error *err)
{
    void *handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
    if (!handle)
        return wfx_fail(err, WFX_ERR_DEVICE, "%s", dlerror());

    for (; symbols->name; symbols++) {
        void *function = dlsym(handle, symbols->name);
        if (!function)
            return wfx_fail(err, WFX_ERR_DEVICE, "%s is too old to have %s", library,
                            symbols->name);
        memcpy((char *)table + symbols->offset, &function, sizeof function);
    }
    return WFX_OK;
}
