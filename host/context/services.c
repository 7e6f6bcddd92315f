#include "host/context/services.h"

#include "host/base/memory.h"
#include "host/context/lent_sounds.h"
#include "host/io/clip.h"
#include "host/io/text.h"

static const wfx_services *services_of(const wfx_host *host)
{
    return (const wfx_services *)host;
}

static void parallel(const wfx_host *host, size_t count, wfx_task *task, void *context)
{
    wfx_scheduler_run(services_of(host)->context->scheduler,
                      (wfx_loop){task, context, count, .threads = host->threads});
}

/* On one thread, since a plugin may be reading several files in tasks of its own. */
static wfx_status read_clip(const wfx_host *host, const char *path, wfx_clip *out, wfx_error *err)
{
    wfx_lent_sound lent;
    if (wfx_lent_sound_find(services_of(host)->context, path, &lent))
        return wfx_lent_sound_read(&lent, path, out, err);
    wfx_layout layout;
    return wfx_clip_read(NULL, path, services_of(host)->listener, out, &layout, err);
}

static wfx_status read_taps(const wfx_host *host, const char *path, wfx_taps_format format,
                            wfx_clip *out, wfx_layout *layout, wfx_error *err)
{
    wfx_lent_sound lent;
    *layout = (wfx_layout){0};
    if (wfx_lent_sound_find(services_of(host)->context, path, &lent))
        return wfx_lent_sound_read(&lent, path, out, err);
    return wfx_clip_read_taps(host, path, format, services_of(host)->listener, out, layout, err);
}

WFX_PRINTF(3, 4)
static void tell(const wfx_host *host, wfx_severity severity, const char *format, ...)
{
    wfx_error line;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line.message, sizeof line.message, format, arguments);
    va_end(arguments);
    wfx_tell(services_of(host)->listener, severity, "%s: %s", services_of(host)->effect_id,
             line.message);
}

static wfx_status share(const wfx_host *host, const void *key, size_t key_bytes, wfx_maker *make,
                        void *argument, void **out, wfx_error *err)
{
    return wfx_cache_share(&services_of(host)->context->cache, key, key_bytes, make, argument, out,
                           err);
}

static bool end_share(const wfx_host *host, const void *shared)
{
    return wfx_cache_unshare(&services_of(host)->context->cache, shared);
}

wfx_services wfx_services_of(wfx_context *context, unsigned threads, wfx_listener listener)
{
    const wfx_host host = {.threads = threads ? threads : wfx_core_count(),
                           .allocate = wfx_memory_allocate,
                           .release = wfx_memory_release,
                           .parallel = parallel,
                           .read_clip = read_clip,
                           .resample_clip = wfx_clip_resample,
                           .read_text = wfx_text_read,
                           .tell = tell,
                           .read_taps = read_taps,
                           .share = share,
                           .unshare = end_share};
    return (wfx_services){host, context, listener, ""};
}
