#include "host/cli/phrases.h"

#include <inttypes.h>
#include <math.h>

wfx_phrase cli_say(const char *format, ...)
{
    wfx_phrase phrase;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(phrase.text, sizeof phrase.text, format, arguments);
    va_end(arguments);
    return phrase;
}

wfx_phrase cli_count(uint64_t count, const char *noun)
{
    return cli_say("%" PRIu64 " %s%s", count, noun, count == 1 ? "" : "s");
}

wfx_phrase cli_length(uint64_t frames, uint32_t rate_hz)
{
    return cli_say("%s (%.3f s)", cli_count(frames, "frame").text, (double)frames / rate_hz);
}

wfx_phrase cli_clock_time(double seconds)
{
    const long long whole = llround(seconds);
    if (whole >= 3600)
        return cli_say("%lld:%02lld:%02lld", whole / 3600, whole / 60 % 60, whole % 60);
    return cli_say("%lld:%02lld", whole / 60, whole % 60);
}

wfx_phrase cli_moment(double seconds)
{
    const long long ms = llround(1000 * seconds), whole = ms / 1000;
    return cli_say("%s.%03lld", cli_clock_time((double)whole).text, ms % 1000);
}
