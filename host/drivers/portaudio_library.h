/* PortAudio and ALSA, opened at run time: PortAudio may need libjack, which warpfx does not. */
#ifndef WFX_DRIVERS_PORTAUDIO_LIBRARY_H
#define WFX_DRIVERS_PORTAUDIO_LIBRARY_H

#include <alsa/asoundlib.h>
#include <portaudio.h>

#include <warpfx/status.h>

// clang-format off
#define WFX_PORTAUDIO_FUNCTIONS(X)                                                                \
    X(CloseStream) X(GetDefaultInputDevice) X(GetDefaultOutputDevice) X(GetDeviceCount)           \
    X(GetDeviceInfo) X(GetErrorText) X(GetHostApiInfo) X(GetLastHostErrorInfo) X(GetStreamInfo)   \
    X(Initialize) X(IsStreamActive) X(OpenStream) X(StartStream) X(StopStream) X(Terminate)
#define WFX_ALSA_FUNCTIONS(X)                                                                     \
    X(lib_error_set_handler) X(output_buffer_open) X(output_buffer_string) X(output_close)        \
    X(pcm_close) X(pcm_dump) X(pcm_hw_params_any) X(pcm_hw_params_free)                           \
    X(pcm_hw_params_get_channels_max) X(pcm_hw_params_malloc) X(pcm_hw_params_test_channels)      \
    X(pcm_hw_params_test_rate) X(pcm_info) X(pcm_info_free) X(pcm_info_get_card)                  \
    X(pcm_info_malloc) X(pcm_open)
// clang-format on

#define WFX_PORTAUDIO_POINTER(name) __typeof__(Pa_##name) *(name);
#define WFX_ALSA_POINTER(name) __typeof__(snd_##name) *(name);

extern struct wfx_pa {
    WFX_PORTAUDIO_FUNCTIONS(WFX_PORTAUDIO_POINTER)
} wfx_pa;

extern struct wfx_alsa {
    WFX_ALSA_FUNCTIONS(WFX_ALSA_POINTER)
} wfx_alsa;

/* Fills both tables, and keeps ALSA and JACK from printing.
 * Errors: WFX_ERR_DEVICE. [main-thread] */
wfx_status wfx_portaudio_load(wfx_error *err);

#endif
