#include "host/plugins/file_check.h"

#include <errno.h>
#include <sys/inotify.h>
#include <unistd.h>

int wfx_file_check_begin(const wfx_plugin_setup *setup)
{
    int opens = -1;
    for (size_t i = 0; i < setup->setting_count; i++) {
        const char *path = setup->settings[i].path;
        if (path && opens < 0)
            opens = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
        if (path && inotify_add_watch(opens, path, IN_OPEN | IN_ONESHOT) < 0) {
            if (opens >= 0)
                close(opens);
            return -1;
        }
    }
    return opens;
}

/* The first open ends a file's watch, so one that is still there means that there was none. */
static bool was_never_opened(int opens, const char *path)
{
    const int watch = inotify_add_watch(opens, path, IN_OPEN | IN_MASK_CREATE);
    if (watch < 0)
        return errno == EEXIST;
    inotify_rm_watch(opens, watch); /* another key may name the same file */
    return false;
}

wfx_status wfx_file_check(int opens, const wfx_plugin_info *info, const wfx_plugin_setup *setup,
                          void *instance, bool silent, wfx_error *err)
{
    /* Silence proves nothing if other keys are set, since one of them might mute the plugin. */
    const bool only_files =
        !setup->preset && !setup->state_path && wfx_setup_files(setup) == setup->setting_count;
    for (size_t i = 0; i < setup->setting_count; i++) {
        const wfx_plugin_setting *setting = &setup->settings[i];
        if (!setting->path)
            continue;
        const char *key = info->controls[setting->control].symbol;
        if (was_never_opened(opens, setting->path) && !info->format->shows_file(instance, setting))
            return wfx_fail(err, WFX_ERR_CONTENT,
                            "%s: the plugin did not take the file as %s=; give host.state= a saved "
                            "state that names it",
                            setting->path, key);
        if (silent && only_files)
            return wfx_fail(
                err, WFX_ERR_CONTENT,
                "%s: the plugin makes only silence with it; give %s= a file that it can read",
                setting->path, key);
    }
    return WFX_OK;
}
