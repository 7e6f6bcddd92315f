/* A batch's manifest. No output lies outside its folder, and a refusal names the file. The source
 * has no loaders, so no line can load a plugin. */
#include <string.h>

#include "effects/builtin.h"
#include "host/batch/manifest.h"
#include "tests/fuzz/fuzz.h"

static void check_output(const char *path)
{
    fuzz_require(*path && *path != '/' && path[strlen(path) - 1] != '/');
    fuzz_require(strncmp(path, "../", 3) != 0 && !strstr(path, "/../"));
    fuzz_require(strcmp(basename(path), "..") != 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const words[] = {"convolve", "ir=a.wav", "gain", "matrix", "row=1,0"};
    static const char *const overrides[] = {"gain.level=-3dB"};
    wfx_list list = {{wfx_builtin_effects, .words = words,
                      .word_count = sizeof words / sizeof *words, .overrides = overrides,
                      .override_count = 1},
                     "out",
                     .extension = size % 2 ? NULL : "flac"};
    const char *path = fuzz_file(data, size);
    wfx_error err = {""};
    fuzz_enter_empty_folder();
    if (wfx_manifest_read(&list, path, &err) == WFX_OK) {
        fuzz_require(wfx_list_separate_converted(&list, &err) == WFX_OK);
        for (const wfx_item *item = list.items; item && item < list.items + list.count; item++) {
            fuzz_require(*item->in && item->variant->spec);
            check_output(item->out);
        }
    } else {
        fuzz_require(strstr(err.message, path) == err.message);
    }
    wfx_list_release(&list);
    return 0;
}
