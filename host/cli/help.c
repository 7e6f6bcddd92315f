#include "host/cli/command.h"
#include "host/cli/phrases.h"

static const char chain_help[] =
    "A CHAIN is --preset NAME|FILE, or words: a word without = starts an effect, and\n"
    "key=value words set it. 'group ... end' makes one effect of several.\n"
    "'warpfx list effects' names the effects, and 'warpfx info EFFECT' their keys.\n"
    "'warpfx list plugins' shows how to name each LV2, LADSPA, CLAP, VST3 or native plugin.\n";

void cli_help_program(const cli_command *const *commands)
{
    printf("warpfx runs audio effects on the CPU or a GPU.\n\n"
           "Usage: warpfx COMMAND [OPTIONS]\n\nCommands:\n");
    for (const cli_command *const *command = commands; *command; command++)
        printf("  %-8s%-33s%s\n", (*command)->name, (*command)->operands, (*command)->summary);
    printf("\n%s\nExample:\n  %s\n\n"
           "'warpfx COMMAND --help' lists a command's options; --version shows the version.\n",
           chain_help, cli_render.example);
}

static const char *own_help(const cli_command *command, cli_option_id id)
{
    for (size_t i = 0; i < sizeof command->own_help / sizeof *command->own_help; i++)
        if (command->own_help[i].text && command->own_help[i].id == id)
            return command->own_help[i].text;
    return NULL;
}

static void describe_option(const cli_option *option, const char *own_text)
{
    const wfx_param *param = &option->param;
    wfx_phrase usage =
        cli_say("%s %s", param->name, option->placeholder ? option->placeholder : "");
    printf("  %-23s%s\n", usage.text, own_text ? own_text : param->help);
    if (own_text || !option->placeholder || param->type == WFX_PARAM_FILES)
        return;
    printf("%27s%s", "", wfx_param_accepts(param).text);
    if (param->fallback)
        printf(" (default %s)", param->fallback);
    putchar('\n');
}

void cli_help_command(const cli_command *command)
{
    printf("%s.\n\nUsage: warpfx %s %s [OPTIONS]\n\nOptions:\n", command->summary, command->name,
           command->operands);
    for (cli_option_id id = 0; id < OPTION_COUNT; id++)
        if (command->options & OPTION_BIT(id))
            describe_option(&cli_options[id], own_help(command, id));
    if (command->options & OPTION_BIT(OPTION_PRESET))
        printf("\n%s", chain_help);
    printf("\nExample:\n  %s\n", command->example);
}
