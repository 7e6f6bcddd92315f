/* A datagram of OSC, and what it does to a chain that is playing. */
#include <unistd.h>

#include "host/control/router.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/live.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static wfx_router router;
    static wfx_osc_inbox inbox = {.handle = wfx_router_handle, .context = &router};
    int ends[2];
    fuzz_enter_empty_folder();
    fuzz_require(socketpair(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0, ends) == 0);
    fuzz_require(send(ends[0], data, size, 0) == (ssize_t)size);

    test_card *card = fuzz_live_open((const char *[]){NULL});
    router = (wfx_router){test_editor, ends[1]};
    wfx_osc_receive(router.socket, &inbox);
    fuzz_require(inbox.count == 0);
    fuzz_live_finish(card);
    close(ends[0]);
    close(ends[1]);
    return 0;
}
