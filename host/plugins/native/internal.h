/* What the files of the native loader share. */
#ifndef WFX_PLUGINS_NATIVE_INTERNAL_H
#define WFX_PLUGINS_NATIVE_INTERNAL_H

#include "host/plugins/native.h"

/* A loaded plugin. Its declarations are copies, widened to this host's structures. */
typedef struct wfx_native wfx_native;
struct wfx_native {
    wfx_descriptor effect;
    wfx_path adapters[WFX_DOMAIN_COUNT]; /* the effect's paths */

    const wfx_plugin_export *entry;
    wfx_descriptor plugin; /* its pointers lead to the copies below */
    wfx_path paths[WFX_DOMAIN_COUNT];
    wfx_native *next;
    wfx_param params[];
};

/* Says what is wrong with a plugin's declarations. Errors: WFX_ERR_CONTENT, WFX_ERR_MEMORY. */
wfx_status wfx_native_validate(const wfx_descriptor *plugin, wfx_error *err);

/* Likewise for what its open() or check_glide(), and its split(), have stated.
 * Errors: WFX_ERR_CONTENT. */
wfx_status wfx_native_validate_shape(const char *function, const wfx_shape *shape, uint32_t rate_hz,
                                     wfx_error *err);
wfx_status wfx_native_validate_parts(const wfx_descriptor *plugin, const wfx_split_request *request,
                                     wfx_part whole, const wfx_part *parts, size_t count,
                                     wfx_error *err);

/* Fills `effect` and `adapters`, from a plugin that has been validated. */
void wfx_native_adapt(wfx_native *native);

/* A wfx_gpu that is the CPU: a launch calls the kernel's C build, and is done when it returns.
 * Its buffers are plain addresses, so a float32 bus is one of its buses too. */
typedef struct wfx_soft_gpu {
    wfx_gpu gpu; /* first, so that its functions can find the rest */
    const wfx_host *host;
    const wfx_c_build *builds;
} wfx_soft_gpu;

wfx_soft_gpu wfx_soft_gpu_on(const wfx_host *host, const wfx_c_build *builds);

#endif
