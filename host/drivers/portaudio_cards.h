/* PortAudio's devices, with the channels and rates of the cards behind them. PortAudio itself
 * reports what ALSA's plugins can convert: up to 128 channels, and 44.1 kHz. [main-thread] */
#ifndef WFX_DRIVERS_PORTAUDIO_CARDS_H
#define WFX_DRIVERS_PORTAUDIO_CARDS_H

#include "host/drivers/driver.h"

/* As in wfx_driver. */
wfx_status wfx_portaudio_begin(const char *client_name, wfx_error *err);
void wfx_portaudio_end(void);
bool wfx_portaudio_card_at(int index, wfx_card *out);

/* How many channels to open, so that the first `used` are the card's own and no mix or copy. */
uint32_t wfx_portaudio_open_channels(const wfx_card *card, wfx_direction direction, uint32_t used);

/* Whether it records at this rate with no conversion. */
bool wfx_portaudio_captures_at(const wfx_card *card, uint32_t rate_hz);

bool wfx_portaudio_share_clock(const wfx_card *capture, const wfx_card *playback);

#endif
