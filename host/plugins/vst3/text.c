#include "host/plugins/vst3/text.h"

#include <iconv.h>
#include <stdio.h>

/* `to` arrives zeroed. glibc has UTF-8 and UCS-2 built in, and would load a module for UTF-16. */
static void convert(const char *to_code, void *to, size_t to_bytes, const char *from_code,
                    const void *from, size_t from_bytes)
{
    iconv_t converter = iconv_open(to_code, from_code);
    if ((intptr_t)converter == -1)
        return;
    iconv(converter, &(char *){(char *)from}, &from_bytes, &(char *){to}, &to_bytes);
    iconv_close(converter);
}

wfx_vst3_text wfx_vst3_read_text(const v3_str_128 wide)
{
    size_t length = 0;
    while (length < WFX_VST3_TEXT_UNITS && wide[length])
        length++;
    wfx_vst3_text narrow = {""};
    convert("UTF-8//IGNORE", narrow.text, sizeof narrow.text - 1, "UCS-2LE", wide,
            length * sizeof *wide);
    return narrow;
}

void wfx_vst3_write_text(const char *text, v3_str_128 wide)
{
    memset(wide, 0, sizeof(v3_str_128));
    convert("UCS-2LE", wide, sizeof(v3_str_128) - sizeof *wide, "UTF-8", text, strlen(text));
}

wfx_vst3_text wfx_vst3_id_text(const v3_tuid id)
{
    wfx_vst3_text digits;
    for (size_t i = 0; i < sizeof(v3_tuid); i++)
        snprintf(digits.text + 2 * i, 3, "%02X", id[i]);
    return digits;
}
