/* The known-answer test of kernels/gpu/wavenet.cl. */
#include "effects/common/self_test.h"
#include "effects/amp/amp.h"
#include "effects/common/reverberation.h"
#include "kernels/gpu/programs.h"

/* The first array is wider than a thread's tile. Every matrix is a window on one noise. */
enum { WIDE = 9, NARROW = 3, TAPS = 3, LAYERS = ACTIVATION_SOFTSIGN + 1, WIDE_LAYERS = 2 };
enum { WINDOWS = 5 * LAYERS };

static const wfx_test_glide glides[] = {{WFX_AMP_INPUT, 12, 150}, {WFX_AMP_OUTPUT, -6, 400}};

static wfx_status run(const wfx_host *host, wfx_gpu *gpu, double *residual_db, wfx_error *err)
{
    float noise[WINDOWS + WIDE * WIDE * TAPS];
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof noise / sizeof *noise; i++)
        noise[i] = (float)(wfx_random_next(&seed) - 0.5);

    wfx_wavenet_layer layers[LAYERS];
    uint32_t history_frames = 2 * (TAPS - 1);
    for (unsigned i = 0; i < LAYERS; i++) {
        const float *at = noise + (size_t)5 * i;
        layers[i] =
            (wfx_wavenet_layer){TAPS, 1 + 7 * i, i, 0.1f, at, at + 1, at + 2, at + 3, at + 4};
        history_frames += (TAPS - 1) * layers[i].dilation;
    }
    wfx_wavenet_array arrays[] = {
        {1, WIDE, noise, WIDE_LAYERS, layers, NARROW, TAPS, noise + 1, NULL},
        {WIDE, NARROW, noise + 2, LAYERS - WIDE_LAYERS, layers + WIDE_LAYERS, 1, TAPS, noise + 3,
         noise},
    };
    const wfx_amp_model model = {.wavenet = {2, arrays, 0.5f, history_frames}, .rate_hz = 48000};
    const wfx_amp amp = {&model, 2, 1, {{.end = 1}, {.end = 1}, 1}, .dc_rate = 0.01};

    /* One group takes a short call through every step, and several share a longer one. */
    wfx_status status = WFX_OK;
    for (uint32_t frames = 100; frames <= 300 && status == WFX_OK; frames += 200) {
        const wfx_path_test test = {.effect = &amp,
                                    .gpu_path = &wfx_amp_gpu,
                                    .reference_path = &wfx_amp_reference,
                                    .channels = amp.channels,
                                    .block_frames = frames,
                                    .call_frames = frames,
                                    .calls = 2,
                                    .glides = glides,
                                    .glide_count = sizeof glides / sizeof *glides};
        status = wfx_path_test_run(&test, host, gpu, residual_db, err);
    }
    return status;
}

const wfx_self_test wfx_amp_self_test = {&wfx_gpu_wavenet, -100, run};
