// SPDX-License-Identifier: GPL-2.0
#include "stress.h"

static const struct {
	const char *name;
	mode *run;
	int words;
	const char *help;
} modes[] = {
	{ "subject", run_subject, 1, "MS DISK: works every MS until its input ends" },
	{ "child", run_child, 0, "0: what a storm executes" },
	{ "storm", run_storm, 1, "COUNT DISK: forks, executes and kills subjects" },
	{ "reader", run_reader, 1, "0 DISK: reads in three ways until the disk fails" },
	{ "attach", run_attach, 0, "0: leaves a probe on every source" },
	{ "visits", run_visits, 0, "COUNT: attaches, reads, resets and deletes" },
	{ "cycles", run_cycles, 1, "COUNT SEED: loads, attaches, detaches and unloads" },
	{ "churn", run_churn, 0, "COUNT: makes probes that other threads meddle with" },
	{ "kills", run_kills, 1, "COUNT COMMAND...: kills the command at random points" },
	{ "faults", run_faults, 0, "STEP: fails every STEP-th allocation in turn" },
	{ "mutants", run_mutants, 1, "COUNT SEED: sends damaged requests and programs" },
};

int main(int argc, char **argv)
{
	setlinebuf(stdout);
	for (size_t i = 0; i < ARRAY_SIZE(modes); i++) {
		if (argc >= 3 + modes[i].words && !strcmp(argv[1], modes[i].name)) {
			modes[i].run(strtol(argv[2], NULL, 10), argv + 3);
			return 0;
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(modes); i++)
		fprintf(stderr, "stress %s %s\n", modes[i].name, modes[i].help);
	return 2;
}
