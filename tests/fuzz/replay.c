/* Runs a fuzz target on each file named, with any compiler. */
#include <stdlib.h>

#include "tests/fuzz/fuzz.h"

enum { MAX_SEED_BYTES = 1 << 16 };

int main(int count, char **paths)
{
    static uint8_t seed[MAX_SEED_BYTES];
    for (int i = 1; i < count; i++) {
        fprintf(stderr, "%s\n", paths[i]);
        FILE *file = fopen(paths[i], "rb");
        if (!file)
            return EXIT_FAILURE;
        const size_t size = fread(seed, 1, sizeof seed, file);
        fuzz_require(feof(file));
        fclose(file);
        LLVMFuzzerTestOneInput(seed, size);
    }
    return count > 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
