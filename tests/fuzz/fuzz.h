/* What the fuzz targets share. libFuzzer calls them in ./dev fuzz, and replay.c in the tests. */
#ifndef WFX_TESTS_FUZZ_H
#define WFX_TESTS_FUZZ_H

#include <stdbool.h>

#include "host/graph/spec.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Aborts unless the condition holds. */
#define fuzz_require(condition) fuzz_check(condition, #condition)
void fuzz_check(bool holds, const char *what);

/* The path of a file in memory that holds these bytes until the next call. */
const char *fuzz_file(const uint8_t *data, size_t size);

/* Makes an empty folder the working directory and the whole PATH, so that no input starts ffmpeg.
 * It is removed at the end of the program. */
void fuzz_enter_empty_folder(void);

void fuzz_write(const char *path, const void *data, size_t size);

/* The bytes as a string; free() it. */
char *fuzz_text(const uint8_t *data, size_t size);

#endif
