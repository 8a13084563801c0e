// SPDX-License-Identifier: GPL-2.0
/* Calls mark_time(CLOCK_REALTIME) before and after stepping that clock by each argument, in s. */
#include <err.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define PAUSE_US 300000

__attribute__((noipa)) void mark_time(long realtime_ns)
{
	asm volatile("" : : "r"(realtime_ns));
}

int main(int argc, char **argv)
{
	for (int i = 1; i <= argc; i++) {
		struct timespec now;

		clock_gettime(CLOCK_REALTIME, &now);
		mark_time(now.tv_sec * 1000000000L + now.tv_nsec);
		if (i == argc)
			break;
		usleep(PAUSE_US);
		clock_gettime(CLOCK_REALTIME, &now);
		now.tv_sec += strtol(argv[i], NULL, 10);
		if (clock_settime(CLOCK_REALTIME, &now))
			err(1, "clock_settime");
		usleep(PAUSE_US);
	}
	return 0;
}
