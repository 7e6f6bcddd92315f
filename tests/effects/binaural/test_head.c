/* Delays and sparse directions, which the default head does not have, and reading on threads. */
#include "tests/support/signals.h"

#include <math.h>
#include <pthread.h>

#include "effects/binaural/sofa.h"
#include "host/context/services.h"

enum { PLACES = 3, RESPONSES = PLACES * WFX_EARS };

/* One tap for each ear at each place: near on the left, on the right, and far on the left. */
static wfx_position places[PLACES] = {{0, 1, 0, 0.5}, {0, -1, 0, 1}, {0, 1, 0, 2}};
static float taps[RESPONSES] = {1, 2, 3, 4, 5, 6};

/* Checks the far left and the right at one frequency, in radians per frame. */
static void expect_delays(float *delays, unsigned count, double frequency, double tolerance)
{
    const wfx_head head = {48000, PLACES, 1, places, taps, delays, count};
    const wfx_head_direction directions[] = {{80, 0}, {-90, 0}};
    size_t lead_frames;
    wfx_clip clip;
    wfx_error err;
    const wfx_services services = wfx_services_of(wfx_context_make(), 1, (wfx_listener){0});
    expect_ok(
        wfx_head_responses(&services.host, "head", &head, directions, 2, &clip, &lead_frames, &err),
        &err);

    static const size_t responses[] = {4, 5, 2, 3};
    assert_int_equal(clip.bus.channels, COUNT_OF(responses));
    for (size_t channel = 0; channel < COUNT_OF(responses); channel++) {
        const double delay = (double)lead_frames + (count ? delays[responses[channel] % count] : 0);
        double in_phase = 0, quadrature = 0;
        for (size_t i = 0; i < clip.frames; i++) {
            const double tap = wfx_bus_f64(clip.bus, channel)[i] / taps[responses[channel]];
            in_phase += tap * cos(frequency * ((double)i - delay));
            quadrature += tap * sin(frequency * ((double)i - delay));
        }
        assert_true(hypot(in_phase - 1, quadrature) < tolerance);
    }
    services.host.release(clip.memory);
    wfx_context_release(services.context);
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
    expect_delays((float[]){0, 0, 9.5f, 12.3f, 10.1f, 20.7f}, RESPONSES, 2.5, 0.001);
    expect_delays((float[]){0.5f, 1.5f}, WFX_EARS, 2.5, 0.001);
}

static void *read_default(void *head)
{
    wfx_error err;
    return wfx_sofa_read(WFX_DEFAULT_SOFA, head, &err) == WFX_OK ? head : NULL;
}

static void threads_can_read_at_once(void **state)
{
    (void)state;
    enum { THREADS = 4 };
    pthread_t threads[THREADS];
    wfx_head heads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, read_default, &heads[i]), 0);
    for (size_t i = 0; i < THREADS; i++) {
        void *head;
        pthread_join(threads[i], &head);
        assert_non_null(head);
        assert_memory_equal(heads[i].taps, heads[0].taps,
                            heads[0].measurements * WFX_EARS * heads[0].frames * sizeof(float));
    }
    for (size_t i = 0; i < THREADS; i++)
        wfx_sofa_release(&heads[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whole_delays_are_exact),
        cmocka_unit_test(fractions_of_a_frame_count),
        cmocka_unit_test(threads_can_read_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
