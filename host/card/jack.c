#include "host/card/jack.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

typedef struct jack_client jack_client;
typedef struct jack_port jack_port;

enum { JACK_NO_START_SERVER = 1 };

/* Each is NULL if PortAudio was built without JACK. */
#define OPTIONAL __attribute__((weak))
OPTIONAL int PaJack_SetClientName(const char *name);
OPTIONAL int PaJack_GetClientName(const char **name);
OPTIONAL void jack_set_error_function(void (*print)(const char *));
OPTIONAL void jack_set_info_function(void (*print)(const char *));
OPTIONAL int jack_client_name_size(void);
OPTIONAL uint32_t jack_get_buffer_size(jack_client *client);
OPTIONAL jack_client *jack_client_open(const char *name, int options, int *status, ...);
OPTIONAL int jack_client_close(jack_client *client);
OPTIONAL jack_port *jack_port_by_name(jack_client *client, const char *name);
OPTIONAL int jack_port_disconnect(jack_client *client, jack_port *port);

/* PortAudio calls this in place of libjack's, which frees an entry of the list of ports with no
 * lock. Another of its threads walks that list after each change of wiring, such as the one that
 * stopping a stream has just made, and may crash. The ports go when the client closes. */
int jack_port_unregister(jack_client *client, jack_port *port);
int jack_port_unregister(jack_client *client, jack_port *port)
{
    (void)client, (void)port;
    return 0;
}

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
    /* PortAudio lets through names that the server refuses, and then finds no JACK at all. */
    if ((int)strlen(client_name) >= jack_client_name_size() - 1 ||
        PaJack_SetClientName(client_name) != 0)
        return wfx_fail(err, WFX_ERR_ARGUMENT, "the name '%s' is too long for JACK; shorten it",
                        client_name);
    return WFX_OK;
}

const char *wfx_jack_client_name(void)
{
    const char *name = NULL;
    return PaJack_GetClientName && PaJack_GetClientName(&name) == 0 ? name : NULL;
}

/* A temporary client, since PortAudio does not expose its own. NULL if the server refuses. */
static jack_client *open_temporary_client(void)
{
    int status;
    return jack_client_open("warpfx-errand", JACK_NO_START_SERVER, &status);
}

uint32_t wfx_jack_period_frames(void)
{
    jack_client *client = open_temporary_client();
    if (!client)
        return 0;
    const uint32_t frames = jack_get_buffer_size(client);
    jack_client_close(client);
    return frames;
}

static bool disconnect_ports(jack_client *client, const char *prefix, uint32_t count)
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

wfx_status wfx_jack_disconnect_ports(uint32_t inputs, uint32_t outputs, wfx_error *err)
{
    jack_client *client = open_temporary_client();
    const bool disconnected = client && disconnect_ports(client, "in", inputs) &&
                              disconnect_ports(client, "out", outputs);
    if (client)
        jack_client_close(client);
    if (!disconnected)
        return wfx_fail(
            err, WFX_ERR_DEVICE,
            "the JACK server refuses to unwire the ports; leave out option 'no-connect'");
    return WFX_OK;
}
