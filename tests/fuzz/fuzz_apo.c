/* An Equalizer APO configuration on disk, and after a form feed the file "Sub Folder/More.txt". It
 * reaches what fuzz_eq.c cannot: the survey of files, and the search for Windows' paths. */
#include "tests/unit/fixtures.h"

#include <string.h>
#include <sys/stat.h>

#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/render.h"

enum { RATE_HZ = 4000 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *feed = memchr(data, '\f', size);
    const size_t first_bytes = feed ? (size_t)(feed - data) : size;
    fuzz_enter_empty_folder();
    fuzz_require(mkdir("Sub Folder", S_IRWXU) == 0);
    fuzz_write("config.txt", data, first_bytes);
    if (feed)
        fuzz_write("Sub Folder/More.txt", feed + 1, size - first_bytes - 1);
    test_write_ir("Sub Folder/IR.wav", (double[]){1, 0.5}, 1, 2);
    fuzz_render((const char *[]){"apo", "file=config.txt", NULL}, RATE_HZ, 2);
    return 0;
}
