/* The transform's use of shared memory, checked address by address with the kernels' own code. */
#include "tests/support/signals.h"

#include <stdbool.h>

#include "kernels/gpu/fft.h"

/* Of four bytes each. A GPU serves 8-byte accesses half a warp at a time. */
enum { BANKS = 32, THREADS_AT_ONCE = WARP_THREADS / 2 };

static const u32 passes[] = {SAMPLE_PASS, MIDDLE_PASS, BIN_PASS};

wfx_fiber_place wfx_fiber;

static u32 place_of(u32 thread, u32 pass, u32 held)
{
    wfx_fiber.thread = thread;
    return shared_place(point_index(pass, held));
}

static void no_two_threads_meet_in_a_bank(void **state)
{
    (void)state;
    for (size_t pass = 0; pass < COUNT_OF(passes); pass++) {
        for (u32 held = 0; held < FFT_RADIX; held++) {
            for (u32 first = 0; first < FFT_THREADS; first += THREADS_AT_ONCE) {
                u32 banks = 0;
                for (u32 thread = first; thread < first + THREADS_AT_ONCE; thread++)
                    banks |= 3u << 2 * place_of(thread, passes[pass], held) % BANKS;
                assert_int_equal(banks, UINT32_MAX);
            }
        }
    }
}

static void each_pass_gives_every_place_one_owner(void **state)
{
    (void)state;
    for (size_t pass = 0; pass < COUNT_OF(passes); pass++) {
        bool owned[FFT_POINTS] = {false};
        for (u32 point = 0; point < FFT_POINTS; point++) {
            const u32 place = place_of(point / FFT_RADIX, passes[pass], point % FFT_RADIX);
            assert_in_range(place, 0, FFT_POINTS - 1);
            assert_false(owned[place]);
            owned[place] = true;
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_two_threads_meet_in_a_bank),
        cmocka_unit_test(each_pass_gives_every_place_one_owner),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
