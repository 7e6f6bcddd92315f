#include "host/cli/buses.h"

#include <ctype.h>

#include <warpfx/plan.h>

#include "host/io/sink.h"
#include "host/io/staged.h"

/* The library checks the names. */
static wfx_status split(const cli_line *line, cli_option_id id, size_t most, wfx_bus_files *out,
                        wfx_error *err)
{
    const wfx_value *value = &line->values[id];
    const char *flag = cli_options[id].param.name;
    out->count = 0;
    if (value->count > most)
        return wfx_fail(err, WFX_ERR_ARGUMENT, "%s is given %zu times; it takes at most %zu", flag,
                        value->count, most);
    for (size_t i = 0; i < value->count; i++) {
        const char *text = value->texts[i], *equals = strchr(text, '=');
        if (!equals || equals == text || !equals[1])
            return wfx_fail(err, WFX_ERR_ARGUMENT,
                            "%s takes the name of a bus and a file, not " WFX_QUOTED
                            "; write %s NAME=FILE",
                            flag, text, flag);
        wfx_bus_file *bus = &out->all[out->count++];
        *bus = (wfx_bus_file){.path = equals + 1};
        snprintf(bus->name, sizeof bus->name, "%.*s", (int)(equals - text), text);
    }
    return WFX_OK;
}

bool cli_bus_is_card(const wfx_bus_file *bus)
{
    return isdigit((unsigned char)*bus->path) && !bus->path[strspn(bus->path, "0123456789,-")];
}

wfx_status cli_buses_read_inputs(const cli_line *line, const char *own_path, unsigned sources,
                                 wfx_bus_files *out, wfx_error *err)
{
    const wfx_status status = split(line, OPTION_IN, WFX_MAX_INPUTS - 1, out, err);
    unsigned dashes = own_path && cli_is_dash(own_path);
    for (size_t i = 0; i < out->count && status == WFX_OK; i++) {
        const wfx_bus_file *bus = &out->all[i];
        dashes += cli_is_dash(bus->path);
        if (cli_bus_is_card(bus) && !(sources & CLI_CARD_INPUTS))
            return wfx_fail(err, WFX_ERR_ARGUMENT,
                            "--in %s=%s lists a sound card's inputs, and %s has no card; name a "
                            "file",
                            bus->name, bus->path, line->command);
        if (wfx_sink_is_stream(bus->path) && !(sources & CLI_PIPES))
            return wfx_fail(err, WFX_ERR_ARGUMENT,
                            "--in %s=%s is a pipe or a device, and %s reads it more than once; "
                            "name a file",
                            bus->name, bus->path, line->command);
        if (dashes > 1)
            return wfx_fail(err, WFX_ERR_ARGUMENT,
                            "--in %s=-: another input is standard input already; name a file",
                            bus->name);
    }
    return status;
}

wfx_status cli_buses_read_outputs(const cli_line *line, const char *own_path, wfx_bus_files *out,
                                  wfx_error *err)
{
    const wfx_status status = split(line, OPTION_OUT, WFX_MAX_BUS_OUTPUTS, out, err);
    for (size_t i = 0; i < out->count && status == WFX_OK; i++) {
        for (size_t j = 0; j <= i; j++) {
            const char *other = j < i ? out->all[j].path : own_path;
            if (other && wfx_staged_same_target(out->all[i].path, other))
                return wfx_fail(err, WFX_ERR_ARGUMENT,
                                "%s: two outputs would be written to it; give each its own name",
                                out->all[i].path);
        }
    }
    return status;
}

wfx_status cli_bus_card_inputs(wfx_bus_file *bus, wfx_value *list, wfx_error *err)
{
    static const wfx_param param = {"--in", .type = WFX_PARAM_CHANNELS};
    const wfx_status status = wfx_value_parse(&param, bus->path, list, err);
    bus->channels = (uint32_t)list->count;
    return status;
}

wfx_status cli_buses_count_channels(wfx_bus_files *buses, wfx_error *err)
{
    wfx_status status = WFX_OK;
    for (wfx_bus_file *bus = buses->all; bus < buses->all + buses->count && status == WFX_OK;
         bus++) {
        wfx_value list = {0};
        wfx_reader *reader = NULL;
        status = cli_bus_is_card(bus) ? cli_bus_card_inputs(bus, &list, err)
                                      : wfx_reader_open(bus->path, 0, &reader, err);
        if (reader)
            bus->channels = wfx_reader_info(reader)->channels;
        wfx_reader_close(reader);
        wfx_value_clear(&list);
    }
    return status;
}
