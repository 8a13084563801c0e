// SPDX-License-Identifier: GPL-2.0
/* Valid requests, at the worst moments. A subject must be running. */
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <time.h>

#include "stress.h"

#define MAKERS 2

/* Gives its id once every source has recorded. */
static u32 attach_everywhere(int device, u32 flags)
{
	struct ot_probe_spec spec = usual_probe(flags);
	u32 places = EVERY_PLACE;

	must(attach(device, &spec, &places), "attaching");
	await_hits(device, spec.id, places);
	return spec.id;
}

void run_attach(long unused, char **words)
{
	(void)unused, (void)words;
	printf("stress-%d\n", gettid());
	attach_everywhere(must(open_device(false), "the device"), OT_PROBE_PERSISTENT);
}

void run_visits(long count, char **words)
{
	int device = must(open_device(true), "the device");

	(void)words;
	for (long visit = 1; visit <= count; visit++) {
		u32 id = attach_everywhere(device, 0), fired;

		must(read_probe(device, id, &fired), "reading");
		must(ioctl(device, OT_IOC_CONCLUDE, &id) && errno != EAGAIN ? -1 : 0, "concluding");
		must(ioctl(device, OT_IOC_RESET, &id), "resetting");
		must(ioctl(device, OT_IOC_DELETE, &id), "deleting");
		printf("%ld\n", visit);
	}
}

struct reading {
	int device;
	u32 id;
};

static void *read_until_refused(void *context)
{
	const struct reading *reading = context;
	u32 fired;

	while (!read_probe(reading->device, reading->id, &fired))
		;
	if (errno != ENOTTY)
		err(1, "reading while the module goes");
	return NULL;
}

/* Its descriptor stays open, as the recorder's does, and is in use. */
static void unload_under(int device, u32 id)
{
	struct reading reading = { device, id };
	pthread_t reader;

	pthread_create(&reader, NULL, read_until_refused, &reading);
	usleep(random_below(20000));
	unload_module();
	pthread_join(reader, NULL);
	close(device);
}

void run_cycles(long count, char **words)
{
	enum ending {
		BY_REQUEST,
		WITH_DESCRIPTOR,
		WITH_MODULE,
		UNDER_RECORDER,
		ENDINGS
	};

	seed = strtoull(words[0], NULL, 10);
	for (long cycle = 1; cycle <= count; cycle++) {
		enum ending ending = cycle % ENDINGS;
		struct message request;
		int device, listener;
		u32 id;

		must(load_module("cpu_budget=100"), "loading");
		listener = must(open_listener(&request), "subscribing");
		device = must(ending == UNDER_RECORDER ? open_at(PROC ".control", true) :
							 open_device(ending != WITH_MODULE),
			      "the device");
		id = attach_everywhere(device, ending == WITH_MODULE ? OT_PROBE_PERSISTENT : 0);
		if (ending == BY_REQUEST)
			must(ioctl(device, OT_IOC_DELETE, &id), "deleting");
		if (ending == UNDER_RECORDER) {
			unload_under(device, id);
		} else {
			close(device);
			unload_module();
		}
		/* At least: added, removed, unloaded. */
		if (drain(listener) < 3)
			errx(1, "notices are missing");
		close(listener);
		printf("%ld\n", cycle);
	}
}

static long probes_left, probes_made;

/* Another thread's doing can make any request fail, but only in these ways. */
static void tolerate(int result, const char *what)
{
	if (result && errno != ENOENT && errno != ESTALE && errno != EINVAL && errno != EAGAIN)
		err(1, "%s", what);
}

static void *make_probes(void *number)
{
	static const u32 flags[] = { 0, OT_PROBE_PERSISTENT, OT_PROBE_NOT_CREATOR,
				     OT_PROBE_GROUPED_ONLY, OT_PROBE_DESCENDANTS };

	seed = (size_t)number;
	while (__atomic_fetch_sub(&probes_left, 1, __ATOMIC_RELAXED) > 0) {
		struct ot_probe_spec spec = usual_probe(flags[random_below(ARRAY_SIZE(flags))]);
		int device = must(open_device(true), "the device");
		u32 places = random_below(EVERY_PLACE) + 1;

		snprintf(spec.name, sizeof(spec.name), "churn-%llx", random_word());
		spec.pid = spec.flags == OT_PROBE_DESCENDANTS;
		tolerate(attach(device, &spec, &places), "attaching");
		usleep(random_below(600000));
		if (spec.flags == OT_PROBE_PERSISTENT || random_below(2))
			tolerate(ioctl(device, OT_IOC_DELETE, &spec.id), "deleting");
		close(device);
		printf("%ld\n", __atomic_add_fetch(&probes_made, 1, __ATOMIC_RELAXED));
	}
	return NULL;
}

static int listen_briefly(void)
{
	struct message request;
	int listener = must(open_listener(&request), "subscribing");

	usleep(random_below(200000));
	if (random_below(2))
		drain(listener);
	return close(listener);
}

static int meddle_with(int device, u32 id)
{
	u64 choice = random_below(100);
	u32 fired;

	if (choice < 3)
		return ioctl(device, OT_IOC_DELETE, &id);
	if (choice < 4)
		return ioctl(device, OT_IOC_STOP, &id);
	if (choice < 8)
		return ioctl(device, OT_IOC_CONCLUDE, &id);
	if (choice < 30)
		return ioctl(device, OT_IOC_RESET, &id);
	if (choice < 55)
		return ioctl(device, OT_IOC_RESUME, &id);
	if (choice < 60)
		return read_file(PROC "histograms");
	if (choice < 70)
		return read_file(PROC "probes") ?: read_file(PROC "stats");
	if (choice < 75)
		return take_census(device);
	return choice < 82 ? listen_briefly() : read_probe(device, id, &fired);
}

static bool churn_is_over;

static void *meddle(void *number)
{
	int device = must(open_device(false), "the device");
	struct ot_probe_info info = { 0 };

	for (seed = (size_t)number; !READ_ONCE(churn_is_over); usleep(random_below(40000))) {
		if (ioctl(device, OT_IOC_PROBE_INFO, &info))
			info.id = 0;
		else
			tolerate(meddle_with(device, info.id++), "meddling");
	}
	close(device);
	return NULL;
}

void run_churn(long count, char **words)
{
	pthread_t threads[MAKERS + 3];

	(void)words;
	probes_left = count;
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		pthread_create(&threads[i], NULL, i < MAKERS ? make_probes : meddle, (void *)i);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++) {
		WRITE_ONCE(churn_is_over, i >= MAKERS);
		pthread_join(threads[i], NULL);
	}
	await_empty();
}

static long now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* Gives whether the signal ended it. With no delay it runs to its end. */
static bool run_and_kill(char **command, long delay_us)
{
	pid_t child = must(fork(), "fork");
	int status;

	if (!child) {
		if (!freopen("/dev/null", "w", stdout))
			err(1, "/dev/null");
		execvp(command[0], command);
		err(1, "%s", command[0]);
	}
	if (delay_us) {
		usleep(delay_us);
		kill(child, SIGKILL);
	}
	if (waitpid(child, &status, 0) < 0 || (status && status != SIGKILL))
		errx(1, "%s ended with status %#x", command[0], status);
	await_empty();
	return status;
}

/* The delays are spread over the time that the last whole run took. Only real kills count. */
void run_kills(long count, char **words)
{
	long lifetime = now_us(), kills = 0;

	run_and_kill(words, 0);
	lifetime = now_us() - lifetime;
	while (kills < count) {
		long delay = 1 + random_below(lifetime ?: 1);

		if (run_and_kill(words, delay))
			printf("%ld\n", ++kills);
		else
			lifetime = delay;
	}
}
