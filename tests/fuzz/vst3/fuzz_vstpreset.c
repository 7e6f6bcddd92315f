/* A .vstpreset, for a plugin whose class id is all zeros. The state that it is given lies wholly
 * within the file, and a refusal names the file. */
#include <string.h>

#include "host/plugins/vst3/preset_file.h"
#include "tests/fuzz/fuzz.h"

static v3_result read_state(void *plugin, struct v3_bstream **stream)
{
    (void)plugin;
    int64_t bytes = 0;
    fuzz_require((*stream)->seek(stream, 0, V3_SEEK_END, &bytes) == V3_OK && bytes > 0);
    fuzz_require((*stream)->seek(stream, -bytes, V3_SEEK_CUR, NULL) == V3_OK);
    char piece[64];
    for (int32_t got = 1; got > 0; bytes -= got)
        fuzz_require((*stream)->read(stream, piece, sizeof piece, &got) == V3_OK);
    fuzz_require(bytes == 0);
    return V3_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct v3_component component = {.set_state = read_state};
    static struct v3_edit_controller controller = {.set_component_state = read_state,
                                                   .set_state = read_state};
    const wfx_vst3_session session = {.class = &(wfx_vst3_class){0},
                                      .component = &(struct v3_component *){&component},
                                      .controller = &(struct v3_edit_controller *){&controller}};
    const char *path = fuzz_file(data, size);
    wfx_error err = {""};
    if (wfx_vst3_load_preset(&session, path, &err) != WFX_OK)
        fuzz_require(strstr(err.message, path) == err.message);
    return 0;
}
