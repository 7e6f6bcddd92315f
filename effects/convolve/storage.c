#include "effects/convolve/storage.h"

wfx_status wfx_ir_read(wfx_impulse *impulse, const char *path, wfx_ir_storage storage,
                       wfx_error *err)
{
    const wfx_host *host = impulse->host;
    wfx_clip clip;
    wfx_layout layout;
    wfx_status status = host->read_taps(host, path, storage.format, &clip, &layout, err);
    if (status != WFX_OK)
        return status;

    if (!clip.rate_hz && !storage.rate_is_stated)
        host->tell(host, WFX_NOTE,
                   "%s: states no rate, so %u Hz is assumed; ir_rate= gives another", path,
                   storage.rate_hz);
    if (clip.rate_hz && storage.rate_is_stated && clip.rate_hz != storage.rate_hz)
        host->tell(host, WFX_WARNING, "%s: states its own rate, %u Hz, so ir_rate does not apply",
                   path, clip.rate_hz);
    if (!clip.rate_hz)
        clip.rate_hz = storage.rate_hz;
    status = wfx_impulse_add_file(impulse, path, clip, err);
    if (status == WFX_OK)
        impulse->files[impulse->file_count - 1].layout = layout;
    return status;
}
