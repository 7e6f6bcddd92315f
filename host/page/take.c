#include "host/page/take.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#define STEM "take-"

/* One past the highest, so that the numbers keep their order when a take is deleted. */
static uint64_t next_number(const char *folder)
{
    uint64_t highest = 0;
    DIR *files = opendir(folder);
    for (const struct dirent *file; files && (file = readdir(files));)
        if (!strncmp(file->d_name, STEM, strlen(STEM)))
            highest = wfx_max(highest, (uint32_t)strtoul(file->d_name + strlen(STEM), NULL, 10));
    if (files)
        closedir(files);
    return highest + 1;
}

wfx_status wfx_take_start(wfx_take *take, const wfx_library *library, wfx_stream stream,
                          wfx_layout layout, wfx_error *err)
{
    if (take->recording)
        return WFX_OK;
    char name[32];
    snprintf(name, sizeof name, STEM "%llu",
             (unsigned long long)(library->count ? next_number(library->folders[0]) : 1));
    wfx_status status = wfx_library_place(library, name, ".wav", take->path, err);
    if (status == WFX_OK)
        status = wfx_recording_open(take->path, stream, layout, false, take->listener,
                                    &take->recording, err);
    if (status != WFX_OK)
        return status;
    take->rate_hz = stream.rate_hz;
    wfx_monitor_record(take->monitor, take->recording);
    wfx_tell(take->listener, WFX_NOTE, "recording %s", take->path);
    return WFX_OK;
}

wfx_status wfx_take_stop(wfx_take *take, wfx_error *err)
{
    if (!take->recording)
        return WFX_OK;
    wfx_monitor_record(take->monitor, NULL);
    const wfx_status status = wfx_recording_finish(take->recording, err);
    const uint64_t dropped_frames = wfx_recording_dropped_frames(take->recording);
    if (status == WFX_OK)
        wfx_tell(take->listener, WFX_NOTE, "wrote %s", take->path);
    if (status == WFX_OK && dropped_frames)
        wfx_tell(take->listener, WFX_WARNING,
                 "%s lacks %.2f s, since the disk was too slow; record to a faster one", take->path,
                 (double)dropped_frames / take->rate_hz);
    wfx_recording_close(take->recording);
    take->recording = NULL;
    return status;
}
