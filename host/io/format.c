#include "host/io/format.h"

#include <stddef.h>

const char *const wfx_sample_format_names[] = {"pcm16", "pcm24", "pcm32", "float", "double", NULL};
