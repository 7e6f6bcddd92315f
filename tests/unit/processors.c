#include "tests/unit/processors.h"

#include <string.h>

wfx_status test_processor_create(wfx_processor **out, test_processor_request request,
                                 const char *options, ...)
{
    char text[TEST_LINE_BYTES];
    va_list arguments;
    va_start(arguments, options);
    vsnprintf(text, sizeof text, options, arguments);
    va_end(arguments);

    wfx_config *config;
    expect_success(wfx_config_create(&config));
    expect_success(wfx_config_use_spec(config, request.spec));
    expect_success(wfx_config_set_layout(config, &request.layout));
    for (char *name = strtok(text, "= "); name; name = strtok(NULL, "= "))
        expect_success(wfx_config_set(config, name, strtok(NULL, " ")));
    snprintf(text, sizeof text, "%s", request.words ? request.words : "");
    for (const char *word = strtok(text, " "); word; word = strtok(NULL, " "))
        expect_success(wfx_config_add_words(config, (const char *[]){word, NULL}));
    if (request.key_channels)
        expect_success(wfx_config_add_input(config, "key", request.key_channels, NULL));

    const wfx_stream in = request.input;
    const wfx_status status = request.callback_frames
                                  ? wfx_processor_create_realtime(config, in.rate_hz, in.channels,
                                                                  request.callback_frames, out)
                                  : wfx_processor_create_offline(config, in.rate_hz, in.channels,
                                                                 request.expected_frames, out);
    wfx_config_destroy(config);
    return status;
}
