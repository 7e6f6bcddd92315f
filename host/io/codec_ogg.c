/* Vorbis and Opus. A file may be a chain of streams, called links, of which libsndfile reads only
 * the first; so libogg finds each, and libsndfile is shown one at a time. */
#include <ogg/ogg.h>
#include <stdlib.h>

#include <warpfx/counts.h>

#include "host/io/bytes.h"
#include "host/io/codec.h"
#include "host/io/opus_timing.h"

enum { READ_BYTES = 64 << 10, OPUS_RATE_HZ = 48000 };

/* Byte offsets in the first packet of a link. */
enum { VORBIS_BITRATE_AT = 20, OPUS_MAPPING_AT = 18, OPUS_SURROUND = 1 };

typedef struct ogg_link {
    int64_t start, end;
    bool ended;     /* its last page says so */
    long next_page; /* its number; or 0 after the headers, which a broadcast sends to each new
                       listener */
    bool is_opus;
    wfx_opus_timing timing;
} ogg_link;

typedef struct ogg_state {
    ogg_link *links;
    size_t count, next;
    SNDFILE *file;
    bool interleaved; /* with another stream, such as video */
    bool overlaps;    /* libsndfile would stop at such a page, so ffmpeg gets the file */
    bool surround;
    int32_t nominal_bitrate;
    double sound_bytes;
} ogg_state;

/* NULL if there is no memory. */
static ogg_link *begin_link(ogg_state *self, const ogg_page *page, int64_t at)
{
    ogg_link *links = reallocarray(self->links, self->count + 1, sizeof *links);
    if (!links)
        return NULL;
    self->links = links;
    const bool opus = page->body_len > OPUS_MAPPING_AT && wfx_id_is(page->body, "Opus");
    links[self->count++] = (ogg_link){.start = at, .is_opus = opus};
    if (self->count > 1 || page->body_len <= OPUS_MAPPING_AT)
        return &links[self->count - 1];
    self->surround = !opus || page->body[OPUS_MAPPING_AT] == OPUS_SURROUND;
    if (!opus && page->body_len >= VORBIS_BITRATE_AT + 4)
        self->nominal_bitrate = (int32_t)wfx_load_le(page->body + VORBIS_BITRATE_AT, 4);
    return &links[self->count - 1];
}

/* libogg skips a page that fails its checksum, which leaves a gap. */
static wfx_status take_page(wfx_decoder *decoder, const ogg_page *page, int64_t at,
                            bool after_first, wfx_error *err)
{
    ogg_state *self = decoder->state;
    ogg_link *last = self->count ? &self->links[self->count - 1] : NULL;
    const bool follows = last && last->end == at &&
                         (self->interleaved || ogg_page_bos(page) || !last->next_page ||
                          last->next_page == ogg_page_pageno(page));
    if (!follows && !(ogg_page_bos(page) && (!last || last->ended)))
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: is damaged before byte %lld; copy it again, or save what is left with "
                        "'ffmpeg -i FILE rest.flac'",
                        decoder->name, (long long)at);
    if (ogg_page_bos(page)) {
        self->interleaved = self->interleaved || after_first;
        last = begin_link(self, page, at);
    }
    if (!last)
        return wfx_out_of_memory(err);
    if (last->is_opus)
        wfx_opus_timing_add(&last->timing, page);
    self->overlaps = self->overlaps || last->timing.overlaps;
    const bool sounds = last->next_page || ogg_page_granulepos(page) > 0;
    last->end = at + page->header_len + page->body_len;
    last->ended = ogg_page_eos(page);
    last->next_page = sounds ? ogg_page_pageno(page) + 1 : 0;
    self->sound_bytes += sounds ? (double)(last->end - at) : 0;
    return WFX_OK;
}

static wfx_status find_links(wfx_decoder *decoder, wfx_error *err)
{
    ogg_sync_state sync;
    ogg_sync_init(&sync);
    wfx_status status = WFX_OK;
    bool after_first = false;
    for (int64_t at = 0, fed = 0; status == WFX_OK;) {
        ogg_page page;
        const long bytes = ogg_sync_pageseek(&sync, &page);
        if (bytes > 0) {
            status = take_page(decoder, &page, at, after_first, err);
            after_first = ogg_page_bos(&page);
        }
        at += labs(bytes);
        if (bytes != 0)
            continue;
        char *room = ogg_sync_buffer(&sync, READ_BYTES);
        const size_t got = room ? wfx_source_read(&decoder->source, fed, room, READ_BYTES) : 0;
        if (!room)
            status = wfx_out_of_memory(err);
        if (!got)
            break;
        ogg_sync_wrote(&sync, (long)got);
        fed += (int64_t)got;
    }
    ogg_sync_clear(&sync);
    return status;
}

static void close_link(ogg_state *self)
{
    if (self->file)
        sf_close(self->file);
    self->file = NULL;
}

/* libsndfile applies the header's gain, but is wrong about its rate and pre-skip in two cases. */
static void prepare_opus(SNDFILE *file, const ogg_link *link, bool as_played, SF_INFO *format)
{
    /* A rate of 0 means that it is unknown, and would be taken for 8 kHz. */
    int original_hz = 0;
    sf_command(file, SFC_GET_ORIGINAL_SAMPLERATE, &original_hz, sizeof original_hz);
    if (as_played || original_hz <= 0) {
        sf_command(file, SFC_SET_ORIGINAL_SAMPLERATE, &(int){OPUS_RATE_HZ}, sizeof(int));
        sf_command(file, SFC_GET_CURRENT_SF_INFO, format, sizeof *format);
    }
    /* A read counts the pre-skip from position 0, and only a seek counts it from the start. */
    if (link->timing.starts_late)
        sf_seek(file, 0, SEEK_SET);
}

static wfx_status open_next_link(wfx_decoder *decoder, SF_INFO *format, wfx_error *err)
{
    ogg_state *self = decoder->state;
    const ogg_link *link = &self->links[self->next++];
    close_link(self);
    *format = (SF_INFO){0};
    const wfx_status status = wfx_source_decode(&decoder->source, decoder->name, link->start,
                                                link->end - link->start, format, &self->file, err);
    if (status == WFX_OK && link->is_opus)
        prepare_opus(self->file, link, decoder->as_played, format);
    return status;
}

/* Adds up the links in the first's description. False unless libsndfile reads them all alike. */
static bool measure_links(wfx_decoder *decoder, SF_INFO *whole)
{
    ogg_state *self = decoder->state;
    wfx_error unread;
    wfx_stream widest = {0};
    bool opened = true, alike = true;
    for (SF_INFO link; opened && self->next < self->count;) {
        opened = open_next_link(decoder, &link, &unread) == WFX_OK &&
                 (link.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_OGG;
        if (self->next == 1)
            *whole = link;
        else if (__builtin_add_overflow(whole->frames, link.frames, &whole->frames))
            whole->frames = SF_COUNT_MAX;
        alike = alike && link.format == whole->format && link.channels == whole->channels &&
                link.samplerate == whole->samplerate;
        widest.rate_hz = (uint32_t)wfx_max(widest.rate_hz, (uint32_t)link.samplerate);
        widest.channels = (uint32_t)wfx_max(widest.channels, (uint32_t)link.channels);
    }
    if (opened && !alike)
        decoder->widest = widest;
    if (self->count > 1) {
        close_link(self);
        self->next = 0;
    }
    return opened && alike;
}

static wfx_status open_ogg(wfx_decoder *decoder, wfx_error *err)
{
    ogg_state *self = decoder->state;
    char magic[4] = "";
    wfx_source_read(&decoder->source, decoder->chunks.start, magic, sizeof magic);
    const wfx_status status = wfx_id_is(magic, "OggS") ? find_links(decoder, err) : WFX_OK;
    SF_INFO format = {0};
    if (status != WFX_OK || self->count == 0 || self->interleaved || self->overlaps ||
        !measure_links(decoder, &format))
        return status;

    wfx_codec_describe(decoder, &format);
    if (self->surround)
        decoder->info.layout = wfx_surround_of_ogg(decoder->info.channels);
    for (size_t i = 0; i < self->count; i++)
        decoder->cut_short = decoder->cut_short || !self->links[i].ended;
    if (!decoder->cut_short)
        decoder->chunks.stray_bytes = decoder->source.length - self->links[self->count - 1].end;
    /* Vorbis states the rate that stands for its quality, whatever the sound then took. */
    const double seconds = (double)format.frames / format.samplerate;
    decoder->bitrate = self->nominal_bitrate > 0 ? (uint32_t)self->nominal_bitrate
                                                 : wfx_average_bitrate(self->sound_bytes, seconds);
    return WFX_OK;
}

static wfx_status read_ogg(wfx_decoder *decoder, wfx_domain wanted, size_t frames, wfx_samples *out,
                           wfx_error *err)
{
    ogg_state *self = decoder->state;
    for (;;) {
        wfx_status status =
            self->file ? wfx_codec_read_sndfile(decoder, self->file, wanted, frames, out, err)
                       : WFX_OK;
        if (status != WFX_OK || out->count || self->next == self->count)
            return status;
        SF_INFO format;
        status = open_next_link(decoder, &format, err);
        if (status != WFX_OK)
            return status;
        if ((uint32_t)format.channels != decoder->info.channels)
            return wfx_codec_damaged(decoder, "it changed while it was read", err);
    }
}

static void close_ogg(void *state)
{
    ogg_state *self = state;
    close_link(self);
    free(self->links);
}

const wfx_codec wfx_codec_ogg = {sizeof(ogg_state), open_ogg, read_ogg, close_ogg};
