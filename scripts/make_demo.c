/* Makes the demo's two sounds: a few plucked notes, and the impulse response of a hall. */
#include <math.h>
#include <sndfile.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { RATE_HZ = 48000, PLUCKS_FRAMES = 6 * RATE_HZ, HALL_FRAMES = 3 * RATE_HZ };

typedef struct note {
    double start_s;
    int semitones; /* from A at 440 Hz */
    double ring_s; /* then a finger stops the string, and the hall is heard alone */
} note;

static const note tune[] = {
    {0.10, -19, 1.1}, {0.32, -12, 0.9}, {0.54, -5, 0.7}, {0.76, -3, 0.5}, {0.98, 0, 0.3},
    {2.00, -26, 1.1}, {2.22, -14, 0.9}, {2.44, -7, 0.7}, {2.66, -3, 0.5}, {2.88, 2, 0.3},
    {3.90, -19, 1.2}, {3.94, -12, 1.2}, {3.98, -3, 1.1}, {4.02, 0, 1.1},  {4.06, 5, 1.0},
};

/* An ideal string, plucked a fifth of the way along, whose higher modes die sooner. */
static void add_pluck(float *out, note pluck)
{
    const double pitch_hz = 440 * exp2(pluck.semitones / 12.0);
    const int start = (int)(pluck.start_s * RATE_HZ);
    for (int frame = start; frame < PLUCKS_FRAMES; frame++) {
        const double time_s = (double)(frame - start) / RATE_HZ;
        const double envelope = fmin(time_s / 0.002, 1) * exp(-40 * fmax(time_s - pluck.ring_s, 0));
        if (time_s > pluck.ring_s + 0.4)
            break;
        for (int mode = 1; mode <= 12; mode++) {
            const double level = 0.16 * sin(M_PI * mode / 5) / pow(mode, 1.5);
            const double decay = exp(-time_s * (1.2 + 0.9 * mode));
            out[frame] +=
                (float)(envelope * level * decay * sin(2 * M_PI * mode * pitch_hz * time_s));
        }
    }
}

static double next_noise(uint32_t *state)
{
    *state = *state * 1664525 + 1013904223;
    return *state * 0x1p-31 - 1;
}

/* One ear's diffuse tail: noise that swells after 20 ms, then darkens and falls 60 dB in 2.4 s. */
static void add_hall(float *interleaved, uint32_t seed)
{
    const int gap_frames = RATE_HZ / 50;
    double darkened = 0;
    for (int frame = gap_frames; frame < HALL_FRAMES; frame++) {
        const double time_s = (double)(frame - gap_frames) / RATE_HZ;
        darkened += (0.15 + 0.6 * exp(-2 * time_s)) * (next_noise(&seed) - darkened);
        const double envelope = (1 - exp(-time_s / 0.015)) * pow(1000, -time_s / 2.4);
        interleaved[2 * frame] += (float)(0.5 * envelope * darkened);
    }
}

static bool save(const char *path, const float *samples, int channels, sf_count_t frames)
{
    SF_INFO info = {
        .samplerate = RATE_HZ, .channels = channels, .format = SF_FORMAT_WAV | SF_FORMAT_PCM_24};
    SNDFILE *file = sf_open(path, SFM_WRITE, &info);
    const bool written = file && sf_writef_float(file, samples, frames) == frames;
    if (!written)
        fprintf(stderr, "%s: %s\n", path, sf_strerror(file));
    return file && sf_close(file) == 0 && written;
}

int main(int argc, char **argv)
{
    static float plucks[PLUCKS_FRAMES];
    static float hall[2 * HALL_FRAMES];
    if (argc != 3) {
        fputs("usage: make_demo PLUCKS.wav HALL.wav\n", stderr);
        return 2;
    }
    for (size_t i = 0; i < sizeof tune / sizeof *tune; i++)
        add_pluck(plucks, tune[i]);
    add_hall(hall, 1);
    add_hall(hall + 1, 0x9e3779b9);
    return save(argv[1], plucks, 1, PLUCKS_FRAMES) && save(argv[2], hall, 2, HALL_FRAMES) ? 0 : 1;
}
