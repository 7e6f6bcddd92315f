/* Anything beyond these is refused before work starts. */
#ifndef WARPFX_LIMITS_H
#define WARPFX_LIMITS_H

enum {
    WFX_MAX_FILE_CHANNELS = 1024,
    WFX_MAX_CHANNELS = 16384,
    WFX_MAX_IR_FRAMES = 1 << 24,
    WFX_MIN_RATE_HZ = 1000,
    WFX_MAX_RATE_HZ = 768000,
    WFX_MAX_EFFECTS = 256,
    WFX_MAX_MEMBERS = 256, /* the steps into which the configurations of one chain expand */
    WFX_MAX_INPUTS = 64,   /* the chain's own, and those that are buses */
    WFX_MAX_GROUP_DEPTH = 8,
    WFX_MAX_PRESET_BYTES = 1 << 20,
    WFX_MAX_TEXT_BYTES = 1 << 20,
    WFX_MAX_BLOCK_FRAMES = 1 << 22,
    WFX_MAX_THREADS = 256,
    WFX_MIN_TEMPO_BPM = 20,
    WFX_USUAL_TEMPO_BPM = 120,
    WFX_MAX_TEMPO_BPM = 999,
};

#endif
