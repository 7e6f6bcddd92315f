#include "host/engine/services.h"

#include "host/base/memory.h"
#include "host/context/cache.h"
#include "host/engine/crew.h"
#include "host/io/clip.h"
#include "host/io/text.h"

static const wfx_services *services_of(const wfx_host *host)
{
    return (const wfx_services *)host;
}

static void parallel(const wfx_host *host, size_t count, wfx_task *task, void *context)
{
    if (services_of(host)->pool) {
        wfx_pool_loop(services_of(host)->pool, count, task, context);
        return;
    }
    for (size_t index = 0; index < count; index++) {
        task(context, index, 0);
        wfx_crew_yield();
    }
}

/* On one thread, since a plugin may be reading several files in tasks of its own. */
static wfx_status read_clip(const wfx_host *host, const char *path, wfx_clip *out, wfx_error *err)
{
    wfx_layout layout;
    return wfx_clip_read(NULL, path, services_of(host)->listener, out, &layout, err);
}

static wfx_status read_taps(const wfx_host *host, const char *path, wfx_taps_format format,
                            wfx_clip *out, wfx_layout *layout, wfx_error *err)
{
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
    wfx_tell(services_of(host)->listener, severity, "%s: %s", services_of(host)->speaker,
             line.message);
}

static wfx_cache cache = WFX_EMPTY_CACHE;

static wfx_status share(const wfx_host *host, const void *key, size_t key_bytes, wfx_maker *make,
                        void *argument, void **out, wfx_error *err)
{
    (void)host;
    return wfx_cache_share(&cache, key, key_bytes, make, argument, out, err);
}

static bool end_share(const wfx_host *host, const void *shared)
{
    (void)host;
    return wfx_cache_unshare(&cache, shared);
}

wfx_status wfx_services_start(wfx_services *services, unsigned threads, wfx_listener listener,
                              wfx_error *err)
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
    *services = (wfx_services){.host = host, .listener = listener, .speaker = ""};
    return wfx_pool_create(services->host.threads, &services->pool, err);
}

void wfx_services_stop(wfx_services *services)
{
    wfx_pool_destroy(services->pool);
    services->pool = NULL;
}
