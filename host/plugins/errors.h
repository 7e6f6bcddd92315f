/* The errors that several plugin formats have in common. Each returns WFX_ERR_CONTENT. */
#ifndef WFX_PLUGINS_ERRORS_H
#define WFX_PLUGINS_ERRORS_H

#include "host/graph/phrase.h"
#include "host/plugins/format.h"

/* For a file in which the selector `key` did not pick a plugin. The hint has the key's value, or ""
 * if it was not given, and has been offered the file's plugins. */
static inline wfx_status wfx_fail_plugin_choice(const char *file, const char *key,
                                                const wfx_hint *hint, wfx_error *err)
{
    if (!*hint->choices.text)
        return wfx_fail(err, WFX_ERR_CONTENT, "%s: holds no audio plugin; use another", file);
    if (!*hint->typed)
        return wfx_fail(err, WFX_ERR_CONTENT, "%s: holds several plugins, so it needs %s=; %s",
                        file, key, wfx_hint_phrase(hint).text);
    return wfx_fail(err, WFX_ERR_CONTENT, "%s: holds no plugin " WFX_QUOTED "; %s", file,
                    hint->typed, wfx_hint_phrase(hint).text);
}

static inline wfx_status wfx_fail_plugin_creation(const char *name, wfx_error *err)
{
    return wfx_fail(err, WFX_ERR_CONTENT,
                    "%s failed to start, and gave no reason; check that it is fully installed",
                    name);
}

/* `detail` is what the plugin logged, or "". */
static inline wfx_status wfx_fail_plugin_activation(uint32_t rate_hz, uint32_t block_frames,
                                                    bool live, const char *detail, wfx_error *err)
{
    return wfx_fail(err, WFX_ERR_CONTENT,
                    "the plugin failed to start at %u Hz with blocks of %u frames%s; change "
                    "option 'rate'%s",
                    rate_hz, block_frames, detail, live ? " or option 'block'" : "");
}

static inline wfx_status wfx_fail_plugin_channels(const wfx_plugin_info *info, wfx_error *err)
{
    return wfx_fail(err, WFX_ERR_CONTENT,
                    "a setting or the state changes the plugin's channels; keep its usual %u "
                    "inputs and %u outputs",
                    info->inputs, info->outputs);
}

#endif
