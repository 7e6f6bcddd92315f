/* A plugin's description, from a child whose memory the plugin may have overwritten. What is
 * accepted has its names and known units, and all that is read can be released. */
#include <stdlib.h>

#include "host/graph/value.h"
#include "host/plugins/sandbox/message.h"
#include "tests/fuzz/fuzz.h"

static void check_description(const wfx_plugin_info *info)
{
    fuzz_require(info->name != NULL);
    for (size_t i = 0; i < info->control_count; i++) {
        const wfx_plugin_control *control = &info->controls[i];
        fuzz_require(control->name && wfx_unit_name(control->unit));
        for (size_t label = 0; label < control->label_count; label++)
            fuzz_require(control->labels[label].text != NULL);
    }
    for (size_t i = 0; i < info->preset_count; i++)
        fuzz_require(info->presets[i] != NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    wfx_message reply = {.is_received = true, .bytes = fuzz_text(data, size), .size = size};
    wfx_plugin_info info = {0};
    wfx_message_info(&reply, &info);
    fuzz_require(!info.format && !info.own && reply.position <= size);
    if (!reply.has_failed)
        check_description(&info);
    wfx_plugin_info_release(&info);
    wfx_message_release(&reply);
    return 0;
}
