// SPDX-License-Identifier: GPL-2.0
/* periodic_job NAME OFFSET_MS: spins for 200 ms of each second, from OFFSET_MS on, as NAME. */
#include <stdint.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define BUSY_US 200000
#define PERIOD_US 1000000

int main(int argc, char **argv)
{
	struct timespec now;

	if (argc != 3)
		return 2;
	prctl(PR_SET_NAME, argv[1]);
	while (!clock_gettime(CLOCK_MONOTONIC, &now)) {
		int64_t phase_us =
			(now.tv_nsec / 1000 + PERIOD_US - 1000 * strtol(argv[2], NULL, 10)) %
			PERIOD_US;

		if (phase_us >= BUSY_US)
			usleep(PERIOD_US - phase_us);
	}
	return 1;
}
