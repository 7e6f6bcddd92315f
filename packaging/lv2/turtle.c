#include "packaging/lv2/turtle.h"

#include <string.h>

static const char prefixes[] = "@prefix atom: <http://lv2plug.in/ns/ext/atom#> .\n"
                               "@prefix bufsz: <http://lv2plug.in/ns/ext/buf-size#> .\n"
                               "@prefix doap: <http://usefulinc.com/ns/doap#> .\n"
                               "@prefix foaf: <http://xmlns.com/foaf/0.1/> .\n"
                               "@prefix log: <http://lv2plug.in/ns/ext/log#> .\n"
                               "@prefix lv2: <http://lv2plug.in/ns/lv2core#> .\n"
                               "@prefix opts: <http://lv2plug.in/ns/ext/options#> .\n"
                               "@prefix patch: <http://lv2plug.in/ns/ext/patch#> .\n"
                               "@prefix pg: <http://lv2plug.in/ns/ext/port-groups#> .\n"
                               "@prefix pprops: <http://lv2plug.in/ns/ext/port-props#> .\n"
                               "@prefix pset: <http://lv2plug.in/ns/ext/presets#> .\n"
                               "@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .\n"
                               "@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .\n"
                               "@prefix rsz: <http://lv2plug.in/ns/ext/resize-port#> .\n"
                               "@prefix state: <http://lv2plug.in/ns/ext/state#> .\n"
                               "@prefix time: <http://lv2plug.in/ns/ext/time#> .\n"
                               "@prefix units: <http://lv2plug.in/ns/extensions/units#> .\n"
                               "@prefix urid: <http://lv2plug.in/ns/ext/urid#> .\n";

/* Hosts take the highest of several installed versions. Raise the minor one, by 2, with new ports.
 */
enum { MINOR_VERSION = 2, MICRO_VERSION = 0 };

/* Room for a path of PATH_MAX. */
enum { ATOM_PORT_BYTES = 8192 };

void write_prefixes(const bundle *files)
{
    fputs(prefixes, files->manifest);
    fputs(prefixes, files->plugins);
    fputs(prefixes, files->presets);
    fputs("\n<" DAW_URI "project> a doap:Project ;\n"
          "    doap:name \"warpfx\" ;\n"
          "    doap:maintainer [ a foaf:Person ; foaf:name \"The warpfx authors\" ] .\n",
          files->plugins);
}

/* Always with a point, since some hosts read only floats. */
static void write_number(FILE *file, const char *before, float number, const char *after)
{
    char text[32];
    snprintf(text, sizeof text, "%.7g", (double)number);
    fprintf(file, "%s %s%s%s", before, text, strpbrk(text, ".e") ? "" : ".0", after);
}

static void write_range(FILE *file, float fallback, float least, float most)
{
    write_number(file, "        lv2:default", fallback, " ;");
    write_number(file, " lv2:minimum", least, " ;");
    write_number(file, " lv2:maximum", most, " ;\n");
}

static void write_point(FILE *file, daw_point point)
{
    fprintf(file, "        lv2:scalePoint [ rdfs:label \"%s\" ;", point.word);
    write_number(file, " rdf:value", point.value, " ] ;\n");
}

/* Ends the port before it, and leaves this one open for more. */
static void begin_port(FILE *file, uint32_t index, const char *types, const char *symbol,
                       const char *properties)
{
    fprintf(file,
            "    %s [\n"
            "        a %s ;\n"
            "        lv2:index %u ; lv2:symbol \"%s\" ; lv2:name \"%s\" ;\n",
            index ? "] ," : "lv2:port", types, index, symbol, symbol);
    if (properties)
        fprintf(file, "        lv2:portProperty %s ;\n", properties);
}

static void write_audio_ports(FILE *file, const plugin *self)
{
    for (uint32_t index = 0; index < DAW_AUDIO_PORTS; index++) {
        const bool is_input = index < DAW_CHANNELS, is_right = index % DAW_CHANNELS;
        const char *way = is_input ? "in" : "out", *side = is_right ? "right" : "left";
        char symbol[16];
        snprintf(symbol, sizeof symbol, "%s_%s", way, side);
        begin_port(file, index,
                   is_input ? "lv2:AudioPort, lv2:InputPort" : "lv2:AudioPort, lv2:OutputPort",
                   symbol, NULL);
        fprintf(file, "        pg:group <" DAW_URI "%s#%s> ; lv2:designation pg:%s ;\n", self->name,
                way, side);
    }
}

#define CONTROL_INPUT "lv2:ControlPort, lv2:InputPort"
#define CONTROL_OUTPUT "lv2:ControlPort, lv2:OutputPort"

static void write_common_ports(FILE *file)
{
    static const char *const statuses[DAW_STATUS_COUNT] = {[DAW_PLAYING] = "playing",
                                                           [DAW_LOADING] = "loading",
                                                           [DAW_NO_FILE] = "no file",
                                                           [DAW_FAILED] = "failed: see the log"};
    begin_port(file, DAW_AUDIO_PORTS + DAW_PORT_LATENCY, CONTROL_OUTPUT, "latency",
               "lv2:reportsLatency, lv2:integer, pprops:notOnGUI");
    fputs("        lv2:designation lv2:latency ; units:unit units:frame ;\n", file);
    write_range(file, 0, 0, 192000);

    begin_port(file, DAW_AUDIO_PORTS + DAW_PORT_STATUS, CONTROL_OUTPUT, "status",
               "lv2:enumeration, lv2:integer");
    write_range(file, DAW_LOADING, 0, DAW_STATUS_COUNT - 1);
    for (size_t i = 0; i < DAW_STATUS_COUNT; i++)
        write_point(file, (daw_point){statuses[i], (float)i});

    begin_port(file, DAW_AUDIO_PORTS + DAW_PORT_FREEWHEEL, CONTROL_INPUT, "freewheel",
               "lv2:toggled, pprops:notOnGUI");
    fputs("        lv2:designation lv2:freeWheeling ;\n", file);
    write_range(file, 0, 0, 1);
}

static void write_atom_port(FILE *file, uint32_t index, bool is_input, bool takes_tempo)
{
    begin_port(file, index,
               is_input ? "atom:AtomPort, lv2:InputPort" : "atom:AtomPort, lv2:OutputPort",
               is_input ? "control" : "notify", "lv2:connectionOptional");
    fprintf(file,
            "        atom:bufferType atom:Sequence ; atom:supports patch:Message%s ;\n"
            "        lv2:designation lv2:control ; rsz:minimumSize %d ;\n",
            takes_tempo ? ", time:Position" : "", ATOM_PORT_BYTES);
}

static void write_control_port(FILE *file, uint32_t index, const port *self)
{
    static const char *const kinds[] = {[WFX_PARAM_INTEGER] = "lv2:integer",
                                        [WFX_PARAM_CHOICE] = "lv2:integer, lv2:enumeration",
                                        [WFX_PARAM_SWITCH] = "lv2:toggled"};
    static const char *const units[] = {
        [WFX_UNIT_DB] = "db", [WFX_UNIT_MS] = "ms", [WFX_UNIT_SECONDS] = "s", [WFX_UNIT_HZ] = "hz"};
    const daw_control *control = &self->control;
    begin_port(file, index, CONTROL_INPUT, control->key,
               self->is_logarithmic ? "pprops:logarithmic" : kinds[control->type]);
    if (!control->glides)
        fputs("        lv2:portProperty pprops:expensive ;\n", file);
    fprintf(file, "        rdfs:comment \"\"\"%s\"\"\" ;\n", self->param->help);
    write_range(file, control->fallback, self->least, self->most);
    if (units[self->param->unit])
        fprintf(file, "        units:unit units:%s ;\n", units[self->param->unit]);
    for (size_t i = 0; control->type != WFX_PARAM_SWITCH && i < control->point_count; i++)
        write_point(file, control->points[i]);
}

static void write_ports(FILE *file, const plugin *self)
{
    write_audio_ports(file, self);
    write_common_ports(file);
    if (self->file_key) {
        write_atom_port(file, DAW_AUDIO_PORTS + DAW_PORT_EVENTS, true, plays_presets(self));
        write_atom_port(file, DAW_AUDIO_PORTS + DAW_PORT_NOTIFY, false, false);
    }
    for (uint32_t i = 0; i < self->port_count; i++)
        write_control_port(file, daw_first_control(self->file_key != NULL) + i, &self->ports[i]);
    fputs("    ] .\n", file);
}

static void write_group(FILE *file, const plugin *self, const char *way, const char *class)
{
    fprintf(file,
            "\n<" DAW_URI "%s#%s> a pg:%sGroup, pg:StereoGroup ;\n"
            "    lv2:symbol \"main_%s\" ; rdfs:label \"%s\" .\n",
            self->name, way, class, way, class);
}

void write_plugin(const bundle *files, const plugin *self)
{
    fprintf(files->manifest,
            "\n<" DAW_URI "%s> a lv2:Plugin ;\n"
            "    lv2:binary <warpfx.so> ; rdfs:seeAlso <warpfx.ttl> ;\n"
            "    lv2:minorVersion %d ; lv2:microVersion %d .\n",
            self->name, MINOR_VERSION, MICRO_VERSION);
    FILE *file = files->plugins;
    write_group(file, self, "in", "Input");
    write_group(file, self, "out", "Output");
    if (self->file_key)
        fprintf(file,
                "\n<" DAW_URI "%s> a lv2:Parameter ;\n"
                "    lv2:symbol \"%s\" ; rdfs:label \"%s\" ; rdfs:comment \"%s\" ;\n"
                "    rdfs:range atom:Path .\n",
                self->file_key, self->file_key, self->file_key, self->file_comment);
    fprintf(file,
            "\n<" DAW_URI "%s> a lv2:Plugin%s%s ;\n"
            "    doap:name \"warpfx %s\" ;\n"
            "    rdfs:comment \"%s\" ;\n"
            "    doap:license <https://spdx.org/licenses/MIT> ;\n"
            "    lv2:project <" DAW_URI "project> ;\n"
            "    pg:mainInput <" DAW_URI "%s#in> ; pg:mainOutput <" DAW_URI "%s#out> ;\n"
            "    lv2:optionalFeature lv2:hardRTCapable, log:log, opts:options ;\n"
            "    opts:supportedOption bufsz:nominalBlockLength, bufsz:maxBlockLength ;\n",
            self->name, self->class ? ", lv2:" : "", self->class ? self->class : "", self->name,
            self->comment, self->name, self->name);
    if (self->file_key)
        fprintf(file,
                "    lv2:requiredFeature urid:map ;\n"
                "    lv2:optionalFeature state:mapPath, state:threadSafeRestore ;\n"
                "    lv2:extensionData state:interface ;\n"
                "    patch:writable <" DAW_URI "%s> ;\n",
                self->file_key);
    else
        fputs("    lv2:optionalFeature urid:map ;\n", file);
    write_ports(file, self);
}

void write_preset(const bundle *files, const plugin *self, const char *name, const float *values)
{
    FILE *const both[] = {files->manifest, files->presets};
    for (size_t i = 0; i < 2; i++)
        fprintf(both[i],
                "\n<" DAW_URI "%s#preset-%s> a pset:Preset ;\n"
                "    lv2:appliesTo <" DAW_URI "%s> ; rdfs:label \"%s\"",
                self->name, name, self->name, name);
    fputs(" ;\n    rdfs:seeAlso <presets.ttl> .\n", files->manifest);
    /* Ardour takes a preset with no comment for the user's own, and offers to delete it. */
    fputs(" ;\n    rdfs:comment \"Built into warpfx\"", files->presets);
    if (plays_presets(self))
        fprintf(files->presets, " ;\n    state:state [ <" DAW_URI "%s> <presets/%s.yaml> ]",
                self->file_key, name);
    for (size_t i = 0; i < self->port_count; i++) {
        fprintf(files->presets, " ;\n    lv2:port [ lv2:symbol \"%s\" ;",
                self->ports[i].control.key);
        write_number(files->presets, " pset:value", values[i], " ]");
    }
    fputs(" .\n", files->presets);
}
