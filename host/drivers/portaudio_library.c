#include "host/drivers/portaudio_library.h"

#include "host/base/shared_library.h"

#define LIBRARY "libportaudio.so.2"

#define PORTAUDIO_SYMBOL(name) {"Pa_" #name, offsetof(struct wfx_pa, name)},
#define ALSA_SYMBOL(name) {"snd_" #name, offsetof(struct wfx_alsa, name)},

struct wfx_pa wfx_pa;
struct wfx_alsa wfx_alsa;

static void ignore_alsa(const char *file, int line, const char *function, int error,
                        const char *format, ...)
{
    (void)file, (void)line, (void)function, (void)error, (void)format;
}

static void ignore_jack(const char *line)
{
    (void)line;
}

/* A PortAudio that was built with JACK looks for its server. */
static void silence_jack(void)
{
    struct printers {
        void (*set_error)(void (*print)(const char *)), (*set_info)(void (*print)(const char *));
    } jack;
    static const wfx_symbol symbols[] = {
        {"jack_set_error_function", offsetof(struct printers, set_error)},
        {"jack_set_info_function", offsetof(struct printers, set_info)},
        {0}};
    if (wfx_shared_library_load(LIBRARY, symbols, &jack, &(wfx_error){0}) == WFX_OK) {
        jack.set_error(ignore_jack);
        jack.set_info(ignore_jack);
    }
}

wfx_status wfx_portaudio_load(wfx_error *err)
{
    static const wfx_symbol portaudio[] = {WFX_PORTAUDIO_FUNCTIONS(PORTAUDIO_SYMBOL){0}};
    static const wfx_symbol alsa[] = {WFX_ALSA_FUNCTIONS(ALSA_SYMBOL){0}};
    wfx_error cause;
    if (wfx_shared_library_load(LIBRARY, portaudio, &wfx_pa, &cause) != WFX_OK ||
        wfx_shared_library_load("libasound.so.2", alsa, &wfx_alsa, &cause) != WFX_OK)
        return wfx_fail(err, WFX_ERR_DEVICE, "cannot use PortAudio (%s); install it",
                        cause.message);
    wfx_alsa.lib_error_set_handler(ignore_alsa);
    silence_jack();
    return WFX_OK;
}
