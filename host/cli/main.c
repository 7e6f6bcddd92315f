#include <stdlib.h>
#include <string.h>

#include "host/cli/command.h"
#include "host/cli/plugin_guard.h"
#include "host/cli/print.h"
#include "host/cli/signals.h"
#include "host/cli/terminal.h"
#include "host/plugins/plugins.h"
#include "host/plugins/sandbox/sandbox.h"
#include "host/plugins/sandbox/server.h"
#include "kernels/cpu/simd.h"

static const cli_command *const commands[] = {&cli_render,  &cli_batch,   &cli_live,  &cli_ab,
                                              &cli_compare, &cli_measure, &cli_bench, &cli_check,
                                              &cli_list,    &cli_info,    NULL};

static wfx_status find_command(const char *name, const cli_command **out, wfx_error *err)
{
    wfx_hint hint = {.typed = name ? name : ""};
    for (size_t i = 0; commands[i]; i++) {
        *out = commands[i];
        if (!strcmp(commands[i]->name, hint.typed))
            return WFX_OK;
        wfx_hint_offer(&hint, commands[i]->name);
    }
    if (!name)
        return wfx_fail(err, WFX_ERR_ARGUMENT, "no command given; %s, or see 'warpfx --help'",
                        wfx_hint_phrase(&hint).text);
    return wfx_fail(err, WFX_ERR_ARGUMENT, "unknown command " WFX_QUOTED "; %s%s", name,
                    wfx_hint_phrase(&hint).text, hint.nearest ? "" : ", or see 'warpfx --help'");
}

static cli_option_set options_of(const char *name)
{
    const cli_command *command;
    return find_command(name, &command, &(wfx_error){0}) == WFX_OK ? command->options
                                                                   : ~(cli_option_set)0;
}

static wfx_status check_usage(const cli_command *command, const cli_line *line, wfx_error *err)
{
    if (command == &cli_batch && cli_given(line, OPTION_OUT))
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "batch has no option --out, since every input would write that one file; "
                        "use render, or end the chain with 'take bus=NAME' and give --out-dir");
    for (cli_option_id id = 0; id < OPTION_COUNT; id++)
        if (cli_given(line, id) && !(command->options & OPTION_BIT(id)))
            return wfx_fail(err, WFX_ERR_ARGUMENT, "%s has no option %s; see 'warpfx %s --help'",
                            command->name, cli_options[id].param.name, command->name);
    if (line->operand_count < command->min_operands)
        return wfx_fail(err, WFX_ERR_ARGUMENT, "too few arguments; usage: warpfx %s %s",
                        command->name, command->operands);
    if (line->operand_count > command->max_operands)
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        WFX_QUOTED " is one argument too many; usage: warpfx %s %s",
                        line->operands[command->max_operands], command->name, command->operands);
    return WFX_OK;
}

static wfx_status limit_simd(wfx_error *err)
{
    static const wfx_param variable = {
        .name = "WARPFX_SIMD", .type = WFX_PARAM_CHOICE, .words = wfx_simd_names};
    const char *text = getenv(variable.name);
    if (!text || !*text)
        return WFX_OK;
    wfx_value level = {0};
    wfx_status status = wfx_value_parse(&variable, text, &level, err);
    if (status == WFX_OK)
        wfx_simd_limit((wfx_simd)level.word);
    return status;
}

static wfx_status run(const cli_line *line, wfx_error *err)
{
    if (cli_given(line, OPTION_VERSION)) {
        puts("warpfx " WFX_VERSION);
        return WFX_OK;
    }
    if (cli_given(line, OPTION_HELP) && !line->command) {
        cli_help_program(commands);
        return WFX_OK;
    }
    const cli_command *command = NULL;
    wfx_status status = find_command(line->command, &command, err);
    if (status != WFX_OK)
        return status;
    if (cli_given(line, OPTION_HELP)) {
        cli_help_command(command);
        return WFX_OK;
    }
    status = check_usage(command, line, err);
    if (status == WFX_OK)
        status = limit_simd(err);
    return status == WFX_OK ? command->run(line, err) : status;
}

int main(int argc, char **argv)
{
    if (argc > 1 && !strcmp(argv[1], WFX_SANDBOX_ARGUMENT)) {
        setvbuf(stdout, NULL, _IOLBF, 0); /* the plugin's, which is a pipe */
        return wfx_sandbox_serve();
    }
    wfx_sandbox = (wfx_sandbox_options){true, "/proc/self/exe", cli_terminal_print};
    cli_print_init();
    cli_signals_init();
    cli_plugin_guard_init();

    wfx_error err;
    cli_line line;
    wfx_status status = cli_line_parse(argc, argv, options_of, &line, &err);
    if (status == WFX_OK)
        status = run(&line, &err);
    cli_line_release(&line);
    wfx_plugins_end_children();
    cli_plugin_guard_end();
    cli_signals_raise_pending();
    return cli_conclude(status, &err);
}
