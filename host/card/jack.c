#include "host/card/jack.h"

#include <stdbool.h>
#include <stdlib.h>

typedef struct jack_client jack_client;
typedef struct jack_port jack_port;

enum { JACK_NO_START_SERVER = 1 };

/* Each is NULL if PortAudio was built without JACK. */
#define OPTIONAL __attribute__((weak))
OPTIONAL int PaJack_SetClientName(const char *name);
OPTIONAL int PaJack_GetClientName(const char **name);
OPTIONAL void jack_set_error_function(void (*print)(const char *));
OPTIONAL void jack_set_info_function(void (*print)(const char *));
OPTIONAL jack_client *jack_client_open(const char *name, int options, int *status, ...);
OPTIONAL int jack_client_close(jack_client *client);
OPTIONAL jack_port *jack_port_by_name(jack_client *client, const char *name);
OPTIONAL int jack_port_disconnect(jack_client *client, jack_port *port);

static void print_nothing(const char *line)
{
    (void)line;
}

wfx_status wfx_jack_prepare(const char *client_name, wfx_error *err)
{
    /* PortAudio starts no server, but ALSA's JACK plugin would when it is probed. */
    setenv("JACK_NO_START_SERVER", "1", true);
    if (!PaJack_SetClientName)
        return WFX_OK;
    jack_set_error_function(print_nothing);
    jack_set_info_function(print_nothing);
    if (PaJack_SetClientName(client_name) != 0)
        return wfx_fail(err, WFX_ERR_ARGUMENT, "the name '%s' is too long for JACK; shorten it",
                        client_name);
    return WFX_OK;
}

const char *wfx_jack_client_name(void)
{
    const char *name = NULL;
    return PaJack_GetClientName && PaJack_GetClientName(&name) == 0 ? name : NULL;
}

static bool unwire_ports(jack_client *client, const char *prefix, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        char name[256];
        snprintf(name, sizeof name, "%s:%s_%u", wfx_jack_client_name(), prefix, i);
        jack_port *port = jack_port_by_name(client, name);
        if (!port || jack_port_disconnect(client, port) != 0)
            return false;
    }
    return true;
}

wfx_status wfx_jack_unwire(uint32_t inputs, uint32_t outputs, wfx_error *err)
{
    /* PortAudio keeps its own client to itself. */
    int status;
    jack_client *client = jack_client_open("warpfx-unwire", JACK_NO_START_SERVER, &status);
    const bool unwired =
        client && unwire_ports(client, "in", inputs) && unwire_ports(client, "out", outputs);
    if (client)
        jack_client_close(client);
    if (!unwired)
        return wfx_fail(err, WFX_ERR_DEVICE,
                        "the JACK server refuses to unwire the ports; leave out --no-connect");
    return WFX_OK;
}
