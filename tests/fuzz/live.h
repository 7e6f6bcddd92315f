/* A live setlist of two chains, for the targets that control one. */
#ifndef WFX_TESTS_FUZZ_LIVE_H
#define WFX_TESTS_FUZZ_LIVE_H

#include "tests/realtime/controller.h"

enum { FUZZ_CALLBACK_FRAMES = 64, FUZZ_CALLBACKS = 8 };

/* `maps` are as for --map, and end in NULL. */
test_card *fuzz_live_open(const char *const *maps);

/* Plays every callback, requires that the sound is finite, and releases the card. */
void fuzz_live_finish(test_card *card);

extern const char *const fuzz_live_chains[3];

#endif
