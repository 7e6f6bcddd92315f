/* Stands in for a format that is not built. */
#include "host/plugins/format.h"

static void search(wfx_guest_found *found, void *context)
{
    (void)found, (void)context;
}

static wfx_status describe(const char *const *selectors, wfx_guest *guest, wfx_error *err)
{
    return wfx_fail(err, WFX_ERR_CONTENT, "%s: built without %s", selectors[0], guest->format->name);
}

#ifdef NO_lv2
const wfx_format wfx_lv2_format = {"lv2", {"uri"}, .search = search, .describe = describe};
#endif
#ifdef NO_clap
const wfx_format wfx_clap_format = {"clap", {"file"}, .search = search, .describe = describe};
#endif
