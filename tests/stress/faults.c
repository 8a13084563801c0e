// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel's fail-nth fails one slab or page allocation, or one copy from or to user space, of
 * this task. Each scene is played again until the failure would come after its end.
 */
#include <sys/syscall.h>

#include "stress.h"

static int fail_nth, device;
static long step;
static unsigned int place;
static u32 filled_probe;

static void arm(long nth)
{
	char text[24];

	must(pwrite(fail_nth, text, sprintf(text, "%ld", nth), 0), "fail-nth");
}

/* Gives whether the failure happened. It can strike these very calls too. */
static bool disarm(void)
{
	char text[24] = "";
	bool happened = pread(fail_nth, text, sizeof(text) - 1, 0) < 0 || text[0] == '0';

	while (pwrite(fail_nth, "0", 1, 0) < 0)
		;
	return happened;
}

/* A scene gives -1 and errno if it was cut short, and leaves nothing behind either way. */
static void fail_in_turn(const char *name, int (*scene)(void))
{
	long failures = 0, refusals = 0;

	for (long nth = 1;; nth += step, failures++) {
		int error;

		arm(nth);
		error = scene() ? errno : 0;
		if (!disarm()) {
			if (error)
				errx(1, "%s: %s, though nothing failed", name, strerror(error));
			break;
		}
		refusals += !!error;
		printf("%s, allocation %ld: %s\n", name, nth, strerror(error));
	}
	printf("%s: %ld failures, %ld refusals\n", name, failures, refusals);
}

static int load_and_unload(void)
{
	if (load_module(""))
		return -1;
	while (syscall(SYS_delete_module, OT_DEVICE_NAME, O_NONBLOCK))
		must(errno == EFAULT ? 0 : -1, "unloading");
	return 0;
}

static int attach_and_detach(void)
{
	struct ot_probe_spec spec = usual_probe(0);
	int own = open_device(true), result;
	u32 places = 1U << place;

	if (own < 0)
		return -1;
	result = attach(own, &spec, &places);
	close(own);
	return result;
}

static int use_filled_probe(void)
{
	struct ot_text_io label = { filled_probe, 0, 1, random_word(), (size_t)"x" };
	u32 fired;

	if (ioctl(device, OT_IOC_ADD_LABEL, &label) || read_probe(device, filled_probe, &fired))
		return -1;
	return read_file(PROC "probes") ?: read_file(PROC "stats") ?: read_file(PROC "histograms");
}

static int listen_to_reset(void)
{
	struct message request;
	int listener = open_listener(&request), result;

	if (listener < 0)
		return -1;
	result = ioctl(device, OT_IOC_RESET, &filled_probe) ?: take_census(device);
	close(listener);
	return result;
}

/*
 * After a reset, handlers in this task need pages. No return probe fires, since the kernel answers
 * a failed copy in its trampoline with SIGILL.
 */
static int reset_and_fire(void)
{
	int result = ioctl(device, OT_IOC_RESET, &filled_probe);

	for (u64 i = 0; i < 100; i++)
		marked(i);
	return result;
}

void run_faults(long every, char **words)
{
	struct ot_probe_spec spec = usual_probe(OT_PROBE_PERSISTENT);
	struct ot_site_spec site;
	u32 places = EVERY_PLACE;

	(void)words;
	step = every;
	fail_nth = must(open("/proc/thread-self/fail-nth", O_RDWR), "fail-nth");
	must(load_and_unload(), "loading");
	fail_in_turn("loading", load_and_unload);
	must(load_module("cpu_budget=100"), "loading");
	for (place = 0; place < nr_places; place++) {
		describe_place(place, &site);
		fail_in_turn(site.name, attach_and_detach);
		await_empty();
	}
	device = must(open_device(false), "the device");
	must(attach(device, &spec, &places), "attaching");
	filled_probe = spec.id;
	fail_in_turn("firing", reset_and_fire);
	fail_in_turn("listening", listen_to_reset);
	must(ioctl(device, OT_IOC_RESET, &filled_probe), "resetting");
	await_hits(device, filled_probe, places);
	must(ioctl(device, OT_IOC_STOP, &filled_probe), "stopping");
	fail_in_turn("reading", use_filled_probe);
	close(device);
	unload_module();
}
