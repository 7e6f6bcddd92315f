/* What PortAudio leaves undone under JACK. libjack is used only where PortAudio has loaded it. */
#ifndef WFX_CARD_JACK_H
#define WFX_CARD_JACK_H

#include <stdint.h>

#include <warpfx/status.h>

/* Call it before PortAudio starts, and with no other thread running. It keeps libjack from printing
 * and from starting a server. The name is borrowed for good. Errors: WFX_ERR_ARGUMENT. */
wfx_status wfx_jack_prepare(const char *client_name, wfx_error *err);

/* The name that the server granted, or NULL if there is no server. */
const char *wfx_jack_client_name(void);

/* The server's period, or 0 if it does not answer. */
uint32_t wfx_jack_period_frames(void);

/* Removes the connections that starting a stream has made. Errors: WFX_ERR_DEVICE. */
wfx_status wfx_jack_disconnect_ports(uint32_t inputs, uint32_t outputs, wfx_error *err);

#endif
