#include "tests/fuzz/live.h"

#include <math.h>

#include "tests/fuzz/fuzz.h"

enum { FRAMES = FUZZ_CALLBACKS * FUZZ_CALLBACK_FRAMES };

const char *const fuzz_live_chains[] = {"gain compressor delay", "gain gate", NULL};

test_card *fuzz_live_open(const char *const *maps)
{
    test_card_options options = test_options(WFX_BACKEND_CPU, FUZZ_CALLBACK_FRAMES);
    options.threads = 1;
    options.sync = options.latency_grows = true;
    test_card *card = test_controller_open(fuzz_live_chains, maps, options, FRAMES);
    test_card_feed_noise(card, 0.1);
    return card;
}

void fuzz_live_finish(test_card *card)
{
    test_controller_play(card, FRAMES);
    for (size_t i = 0; i < FRAMES; i++)
        fuzz_require(isfinite(card->out.f32[i]));
    test_controller_close(card);
}
