/* Delays and sparse directions, which the SOFA files at hand do not have. */
#include "tests/support/signals.h"

#include <math.h>

#include <mysofa.h>

#include "effects/binaural/head.h"
#include "host/engine/services.h"

enum { PLACES = 3, RESPONSES = PLACES * WFX_EARS };

/* One tap for each ear at each place: near on the left, on the right, and far on the left. */
static float places[PLACES * 3] = {0, 0.5f, 0, 0, -1, 0, 0, 2, 0};
static float taps[RESPONSES] = {1, 2, 3, 4, 5, 6};

/* Checks the far left and the right at one frequency, in radians per frame. */
static void expect_delays(float *delays, unsigned count, double frequency, double tolerance)
{
    float rate_hz = 48000;
    const struct MYSOFA_HRTF head = {.C = 3,
                                     .M = PLACES,
                                     .N = 1,
                                     .SourcePosition = {places, PLACES * 3, NULL},
                                     .DataIR = {taps, RESPONSES, NULL},
                                     .DataSamplingRate = {&rate_hz, 1, NULL},
                                     .DataDelay = {delays, count, NULL}};
    wfx_services services;
    wfx_clip clip;
    wfx_error err;
    expect_ok(wfx_services_start(&services, 1, (wfx_listener){0}, &err), &err);
    expect_ok(wfx_head_listen(&services.host, "head", &head, (float[]){80, -90}, 2, &clip, &err),
              &err);

    static const size_t responses[] = {4, 5, 2, 3};
    assert_int_equal(clip.bus.channels, COUNT_OF(responses));
    for (size_t channel = 0; channel < COUNT_OF(responses); channel++) {
        const double delay = count ? delays[responses[channel] % count] : 0;
        double in_phase = 0, quadrature = 0;
        for (size_t i = 0; i < clip.frames; i++) {
            const double tap = wfx_bus_f64(clip.bus, channel)[i] / taps[responses[channel]];
            in_phase += tap * cos(frequency * ((double)i - delay));
            quadrature += tap * sin(frequency * ((double)i - delay));
        }
        assert_true(hypot(in_phase - 1, quadrature) < tolerance);
    }
    services.host.release(clip.memory);
    wfx_services_stop(&services);
}

static void whole_delays_are_exact(void **state)
{
    (void)state;
    expect_delays(NULL, 0, 2.5, 1e-12);
    expect_delays((float[]){7, 0}, WFX_EARS, 2.5, 1e-12);
    expect_delays((float[]){1, 2, 30, 0, 5, 600}, RESPONSES, 2.5, 1e-12);
}

static void fractions_of_a_frame_count(void **state)
{
    (void)state;
    expect_delays((float[]){0, 0, 31.5f, 40.25f, 99.9f, 32}, RESPONSES, 2.5, 0.001);
    expect_delays((float[]){0, 0, 9.5f, 12.3f, 10.1f, 20.7f}, RESPONSES, 2, 0.01);
    expect_delays((float[]){0.5f, 1.5f}, WFX_EARS, 0.2, 0.01);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whole_delays_are_exact),
        cmocka_unit_test(fractions_of_a_frame_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
