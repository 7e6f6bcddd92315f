/* For the targets whose input is a file that an effect reads. */
#ifndef WFX_TESTS_FUZZ_RENDER_H
#define WFX_TESTS_FUZZ_RENDER_H

#include <stdint.h>

/* Opens a chain of words, which end in NULL, and plays a block through it. The sound must be
 * finite, and a refusal must give a reason. */
void fuzz_render(const char *const *words, uint32_t rate_hz, uint32_t channels);

#endif
