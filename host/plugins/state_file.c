#include "host/plugins/state_file.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

static wfx_status refuse(const char *path, const char *cause, wfx_error *err)
{
    return wfx_fail(err, WFX_ERR_FILE, "%s: cannot write the state: %s; check the path", path,
                    cause);
}

wfx_status wfx_state_file_open(wfx_state_file *file, const char *path, wfx_error *err)
{
    struct stat old;
    if (stat(path, &old) == 0 && !S_ISREG(old.st_mode))
        return refuse(path, "it is not a plain file", err);
    file->path = path;
    file->error = 0;
    int cause = wfx_staged_open(&file->staged, path);
    if (!cause && !(file->stream = fopen(wfx_staged_path(&file->staged), "wbe")))
        cause = errno;
    if (!cause)
        return WFX_OK;
    wfx_staged_close(&file->staged);
    return refuse(path, strerror(cause), err);
}

wfx_status wfx_state_file_close(wfx_state_file *file, bool given, wfx_error *err)
{
    int cause = ferror(file->stream) ? EIO : file->error;
    if (fclose(file->stream) != 0)
        cause = errno;
    if (!cause && given)
        cause = wfx_staged_publish(&file->staged, true);
    wfx_staged_close(&file->staged);
    if (cause)
        return refuse(file->path, strerror(cause), err);
    if (!given)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "the plugin failed to save its state; save its keys in a preset instead");
    return WFX_OK;
}
