// SPDX-License-Identifier: GPL-2.0
#include <argp.h>
#include <locale.h>
#include <string.h>

#include "commands/command.h"
#include "target/names.h"
#include "threads/homes.h"
#include "util/alloc.h"
#include "util/output.h"

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
} commands[] = {
	{ "top", command_top, "Watch the active sessions, waits, SQL and disks" },
	{ "waits", command_waits, "Rank Oracle's wait events by time" },
	{ "io", command_io, "Time I/O in each layer, from the system call to the disk" },
	{ "lio", command_lio, "Count Oracle's logical reads by object, tablespace or process" },
	{ "trace", command_trace, "Print each event: Oracle's timeline, or any probe's" },
	{ "blocks", command_blocks,
	  "Find the blocks that are read again, and size a cache for them" },
	{ "profile", command_profile, "Show where the CPU time goes, as a table or a flame graph" },
	{ "offcpu", command_offcpu, "Show where threads wait, by stack" },
	{ "threads", command_threads, "Rank what threads are doing; needs no module and no root" },
	{ "record", command_record, "Keep a history of threads, stacks and histograms on disk" },
	{ "monitor", command_monitor, "Print notices: slow events, probes added or throttled" },
	{ "history", command_history,
	  "Look back at what was recorded, or make an incident report" },
	{ "export", command_export, "Keep the probes' histograms in a file for Prometheus" },
	{ "add-probe", command_add_probe, "Start counting or timing something" },
	{ "report", command_report, "Show what the probes counted, in total or at intervals" },
	{ "list-probes", command_list_probes, "List the probes with their state and cost" },
	{ "del-probe", command_del_probe, "Remove probes" },
	{ "reset", command_reset, "Start counting from zero" },
	{ "resume", command_resume, "End the current pause of a throttled probe" },
	{ "restore", command_restore, "Add the probes of probes.conf, and keep them in place" },
	{ "list", command_list, "List the functions and other places that can be probed" },
	{ "layout", command_layout, "Import or check where Oracle keeps a session's fields" },
	{ "doctor", command_doctor, "Check the kernel, the module and the Oracle homes" },
};

static void print_help(FILE *out)
{
	fputs("Usage: oractl COMMAND [OPTION...]\n"
	      "Find out why an Oracle database, or any other program, is slow.\n\n"
	      "Commands:\n",
	      out);
	array_for_each(command, commands, ARRAY_SIZE(commands))
		fprintf(out, "  %-13s %s\n", command->name, command->summary);
	fputs("\nExample:\n"
	      "  oractl add-probe waits    start timing Oracle's wait events\n"
	      "  oractl report             see where the time went\n"
	      "  oractl del-probe waits    stop\n\n"
	      "oractl COMMAND --help describes a command; oractl --version gives the version.\n",
	      out);
}

static int run_command(int argc, char **argv)
{
	struct near_names near = { .wanted = argv[0] };
	char *text __free = NULL;

	array_for_each(command, commands, ARRAY_SIZE(commands)) {
		if (!strcmp(command->name, argv[0])) {
			argv[0] = text = xasprintf("oractl %s", command->name);
			return command->run(argc, argv);
		}
		near_names_offer(&near, command->name);
	}
	if (argv[0][0] == '-')
		return fail_usage("the command comes before options such as '%s'\n"
				  "oractl --help lists the commands",
				  argv[0]);
	text = near_names_advice(&near);
	return fail_usage("unknown command '%s'%s\noractl --help lists the commands", argv[0],
			  text);
}

static bool is_one_of(const char *word, const char *plain, const char *brief, const char *option)
{
	return !strcmp(word, plain) || !strcmp(word, brief) || !strcmp(word, option);
}

static int run(int argc, char **argv)
{
	if (!strcmp(argv[0], survey_task.name))
		return subprocess_serve(&survey_task);
	if (is_one_of(argv[0], "version", "-V", "--version")) {
		puts("oractl " ORATRACE_VERSION);
		return 0;
	}
	if (!is_one_of(argv[0], "help", "-h", "--help"))
		return run_command(argc, argv);
	if (argc > 1)
		return run_command(2, (char *[]){ argv[1], "--help", NULL });
	print_help(stdout);
	return 0;
}

int main(int argc, char **argv)
{
	int result;

	/* Output is UTF-8 whatever the user's locale, and tables need its widths. */
	setlocale(LC_CTYPE, "C.UTF-8");
	argp_err_exit_status = EXIT_USAGE;
	output_watch();
	if (argc < 2) {
		print_help(stderr);
		return EXIT_USAGE;
	}
	result = run(argc - 1, argv + 1);
	if (result >= 0)
		return result;
	output_flush();
	notice("%s", error_text());
	return -result;
}
