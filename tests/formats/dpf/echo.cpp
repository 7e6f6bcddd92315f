/* One plugin that DPF, an independent framework, wraps as CLAP, LV2 and VST3. In each of two
 * channels, y[n] = polarity * gain * (x[n - lag] + echo * x[n - lag - 1]) + side chain. `lag` is
 * reported as latency, and `echo` is state. `report` replaces that sound with what the host says:
 * the tempo and the beats so far, or the status and the last byte of each MIDI message. */
#include <cstdlib>

#include <DistrhoPlugin.hpp>

START_NAMESPACE_DISTRHO

class Echo : public Plugin
{
  public:
    Echo() : Plugin(PARAMETER_COUNT, 0, 1)
    {
        setLatency(static_cast<uint32_t>(values[LAG]));
    }

  private:
    enum { GAIN, LAG, POLARITY, REPORT, PARAMETER_COUNT };
    enum { NOTHING, TRANSPORT, MIDI };
    enum { CHANNELS = 2, HISTORY_FRAMES = 256 };

    float values[PARAMETER_COUNT] = {1, 64, 0, NOTHING};
    float echo = 0;
    float history[CHANNELS][HISTORY_FRAMES] = {};
    uint32_t now = 0;

    const char *getLabel() const override
    {
        return "echo";
    }

    const char *getMaker() const override
    {
        return "warpfx";
    }

    const char *getLicense() const override
    {
        return "MIT";
    }

    uint32_t getVersion() const override
    {
        return d_version(1, 0, 0);
    }

    int64_t getUniqueId() const override
    {
        return d_cconst('w', 'f', 'x', 'e');
    }

    void initAudioPort(bool input, uint32_t index, AudioPort &port) override
    {
        if (index < CHANNELS)
            port.groupId = kPortGroupStereo;
        else
            port.hints = kAudioPortIsSidechain;
        Plugin::initAudioPort(input, index, port);
    }

    void initParameter(uint32_t index, Parameter &parameter) override
    {
        static const char *const NAMES[] = {"gain", "lag", "polarity", "report"};
        static const float MAXIMA[] = {4, HISTORY_FRAMES - 2, 1, MIDI};
        parameter.name = parameter.symbol = NAMES[index];
        parameter.hints = kParameterIsAutomatable | (index == GAIN ? 0 : kParameterIsInteger);
        parameter.ranges = ParameterRanges(values[index], 0, MAXIMA[index]);
        if (index == POLARITY) {
            parameter.enumValues.count = 2;
            parameter.enumValues.restrictedMode = true;
            parameter.enumValues.values =
                new ParameterEnumerationValue[2]{{0, "upright"}, {1, "inverted"}};
        }
    }

    void initState(uint32_t, State &state) override
    {
        state.key = "echo";
        state.defaultValue = "0";
    }

    float getParameterValue(uint32_t index) const override
    {
        return values[index];
    }

    void setParameterValue(uint32_t index, float value) override
    {
        values[index] = value;
        setLatency(static_cast<uint32_t>(values[LAG]));
    }

    void setState(const char *, const char *value) override
    {
        echo = std::strtof(value, nullptr);
    }

    void reportTransport(float **out, uint32_t frames) const
    {
        const TimePosition &time = getTimePosition();
        const TimePosition::BarBeatTick &at = time.bbt;
        const bool rolls = time.playing && at.valid;
        const double beats = static_cast<double>(at.bar - 1) * at.beatsPerBar + at.beat - 1 +
                             at.tick / at.ticksPerBeat;
        for (uint32_t i = 0; i < frames; i++) {
            out[0][i] = rolls ? static_cast<float>(at.beatsPerMinute) : 0;
            out[1][i] =
                rolls ? static_cast<float>(beats + i * at.beatsPerMinute / 60 / getSampleRate())
                      : 0;
        }
    }

    static void reportMidi(float **out, uint32_t frames, const MidiEvent *events, uint32_t count)
    {
        for (uint32_t i = 0; i < frames; i++)
            out[0][i] = out[1][i] = 0;
        for (const MidiEvent *event = events; event < events + count; event++) {
            out[0][event->frame] = event->data[0];
            out[1][event->frame] = event->data[2];
        }
    }

    void run(const float **in, float **out, uint32_t frames, const MidiEvent *events,
             uint32_t count) override
    {
        if (values[REPORT] == TRANSPORT)
            reportTransport(out, frames);
        else if (values[REPORT] == MIDI)
            reportMidi(out, frames, events, count);
        else
            runEcho(in, out, frames);
    }

    void runEcho(const float **in, float **out, uint32_t frames)
    {
        const float gain = values[POLARITY] > 0 ? -values[GAIN] : values[GAIN];
        for (uint32_t i = 0; i < frames; i++, now++) {
            const uint32_t then = now - static_cast<uint32_t>(values[LAG]);
            for (uint32_t channel = 0; channel < CHANNELS; channel++) {
                float *past = history[channel];
                past[now % HISTORY_FRAMES] = in[channel][i];
                out[channel][i] = gain * (past[then % HISTORY_FRAMES] +
                                          echo * past[(then - 1) % HISTORY_FRAMES]) +
                                  in[CHANNELS][i];
            }
        }
    }
};

Plugin *createPlugin()
{
    return new Echo();
}

END_NAMESPACE_DISTRHO
