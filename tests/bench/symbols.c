// SPDX-License-Identifier: GPL-2.0
/* Names the stacks of many live processes of one very large program, and folds them. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "../unit/live_space.h"
#include "flame/folded.h"
#include "symbols/space.h"
#include "util/alloc.h"
#include "util/units.h"

#define FUNCTIONS 300000
#define FUNCTION_BYTES 1500
#define CODE_START 0x1000000
#define PROCESSES 1000
#define STACKS_EACH 20
#define DEPTH 40
#define ACTIVE_FUNCTIONS 30000
#define TARGET_NS NS_PER_SECOND
#define TARGET_KIB (100 * 1024)

/* Each process prints its pid, and all end when the pipe to them closes. */
static const char main_source[] = "#include <stdio.h>\\n#include <unistd.h>\\n"
				  "int main(void) { for (int i = 1; i < N && fork(); i++); "
				  "dprintf(1, \"%d\\\\n\", getpid()); return getchar() != EOF; }";

static int build_program(void)
{
	char *command __free =
		xasprintf("printf '%%b' '%s' | cc -DN=%d -no-pie -o large -xc - -xnone "
			  "large.s -Wl,--section-start=.large=%#x",
			  main_source, PROCESSES, CODE_START);
	FILE *source = fopen("large.s", "we");

	if (!source)
		return -1;
	fputs(".section .note.GNU-stack,\"\"\n.section .large,\"ax\"\n", source);
	for (int i = 0; i < FUNCTIONS; i++)
		fprintf(source,
			".globl kcbfunction%1$d\n.type kcbfunction%1$d,@function\n"
			".size kcbfunction%1$d,%2$d\nkcbfunction%1$d: .zero %2$d\n",
			i, FUNCTION_BYTES);
	return fclose(source) || system(command); /* NOLINT(cert-env33-c) */
}

static size_t add_process(struct symbols *symbols, pid_t pid, struct flame *flame)
{
	struct space *space = create_live_space(symbols, pid);
	size_t wrong = add_live_mappings(space, pid) || space_read_jit(space);

	for (int stack = 0; stack < STACKS_EACH; stack++) {
		uint32_t frames[DEPTH];

		array_for_each(frame, frames, DEPTH) {
			long function =
				lrand48() % ACTIVE_FUNCTIONS * (FUNCTIONS / ACTIVE_FUNCTIONS);
			const char *name =
				space_name(space, CODE_START + function * FUNCTION_BYTES +
							  lrand48() % FUNCTION_BYTES)
					.text;

			wrong += *name != 'k' ||
				 strtol(name + sizeof("kcbfunction") - 1, NULL, 10) != function;
			*frame = flame_frame(flame, name, FRAME_USER);
		}
		flame_add(flame, frames, DEPTH, (struct weight){ .total = 1 });
	}
	return wrong;
}

static int measure(const pid_t *pids)
{
	uint64_t wall = clock_ns(CLOCK_MONOTONIC), cpu = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	FILE *out = checked_allocation(fopen("/dev/null", "we"));
	struct symbols *symbols = symbols_new();
	struct flame flame __flame = { 0 };
	struct rusage usage;
	size_t wrong = 0;
	bool is_met;

	array_for_each(pid, pids, PROCESSES)
		wrong += add_process(symbols, *pid, &flame);
	folded_write(out, &flame);
	fclose(out);
	symbols_free(symbols);
	wall = clock_ns(CLOCK_MONOTONIC) - wall;
	cpu = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu;
	getrusage(RUSAGE_SELF, &usage);
	is_met = !wrong && cpu <= TARGET_NS && usage.ru_maxrss <= TARGET_KIB;
	printf("%d processes, %d symbols in %d MB, %zu stacks of %d frames: %s of CPU (%s elapsed), "
	       "%s, %zu wrong names; the target of 1 s and 100 MiB is %s\n",
	       PROCESSES, FUNCTIONS, FUNCTIONS * FUNCTION_BYTES / 1000000, flame.nr_stacks, DEPTH,
	       show_duration(cpu).text, show_duration(wall).text,
	       show_bytes(usage.ru_maxrss * 1024).text, wrong, is_met ? "met" : "MISSED");
	return !is_met;
}

static int run_processes(void)
{
	char *command __free = NULL;
	pid_t pids[PROCESSES];
	int lifeline[2], result;
	size_t count = 0;
	FILE *program;
	char line[16];

	if (pipe(lifeline) || fcntl(lifeline[1], F_SETFD, FD_CLOEXEC))
		return 1;
	command = xasprintf("exec ./large <&%d", lifeline[0]);
	program = checked_allocation(popen(command, "r")); /* NOLINT(cert-env33-c) */
	while (count < PROCESSES && fgets(line, sizeof(line), program))
		pids[count++] = (pid_t)strtol(line, NULL, 10);
	result = count < PROCESSES || measure(pids);
	close(lifeline[1]);
	pclose(program);
	return result;
}

int main(void)
{
	char folder[] = "/var/tmp/oratrace-symbols-XXXXXX";
	int result;

	if (!mkdtemp(folder) || chdir(folder))
		return 1;
	result = build_program() || run_processes();
	unlink("large");
	unlink("large.s");
	rmdir(folder);
	return result;
}
