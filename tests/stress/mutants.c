// SPDX-License-Identifier: GPL-2.0
/*
 * Valid requests and programs with a few changes each, so that many pass the checks and run. A
 * session is one probe. Most of its sites are on unused system call numbers, which cost nothing to
 * arm and fire when they are called.
 */
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "core_programs.h"
#include "oratrace/stacks.h"
#include "stress.h"

#define FIRST_UNUSED_CALL 600
#define UNUSED_CALLS (OT_MAX_SYSCALLS - FIRST_UNUSED_CALL)
#define SITE_TRIES 1200 /* in a session */
#define OTHER_TRIES 800
#define MOST_OTHER_SITES 2 /* which are slow to arm and to disarm */
#define PROGRAMS 16
#define PAGE 4096

static struct program {
	struct ot_insn insns[MOST_INSNS];
	u16 count;
} programs[PROGRAMS];

static struct {
	long sent, accepted, sites, hits;
} total;

static int device, scratch, listener;
static struct message subscription;
static char *buffer_end; /* a page that is not there follows */
static u32 probe, anchor;
static unsigned int calls, other_sites;

static u64 odd_value(u64 old)
{
	switch (random_below(4)) {
	case 0:
		return old + random_below(5) - 2;
	case 1:
		return old ^ 1ULL << (random_below(64) >> random_below(4));
	case 2:
		return random_below(20);
	default:
		return random_value();
	}
}

/* One aligned number of any width; or a run of bytes, which leaves a string without its end. */
static void damage(void *start, size_t size)
{
	size_t width = 1U << random_below(4), at = random_below(size) & -width;
	char *place = (char *)start + at;
	u64 value = 0;

	if (!random_below(16)) {
		memset(place, random_below(256), random_below(size - at) + 1);
		return;
	}
	width = min_t(size_t, width, size - at);
	memcpy(&value, place, width);
	value = odd_value(value);
	memcpy(place, &value, width);
}

/* From one member up to another: in a large request most bytes are text. */
#define damage_part(request, from, to) \
	damage(&(request)->from, (char *)&(request)->to - (char *)&(request)->from)

/* Never a valid address by chance, since the module would write there. */
static u64 odd_address(void)
{
	const u64 addresses[] = { 0, (size_t)buffer_end - random_below(300), 0xffffffff81000000,
				  (1ULL << 47) - random_below(PAGE), -random_below(PAGE) };

	return addresses[random_below(ARRAY_SIZE(addresses))];
}

static bool offer(unsigned int number, void *argument)
{
	bool accepted = !ioctl(device, number, argument);

	total.sent++;
	total.accepted += accepted;
	return accepted;
}

static void damage_probe(struct ot_probe_spec *request)
{
	struct ot_table_spec *table = &request->table[random_below(spec.nr_tables)];
	struct ot_column *column = &table->column[random_below(3)];
	u64 choice = random_below(8);

	if (choice < 3)
		damage_part(request, abi_version, name[4]);
	else if (choice < 5)
		damage_part(table, kind, column);
	else if (choice < 7)
		damage_part(column, type, greatest);
	else
		damage(request, sizeof(*request));
}

/* The changes that the module accepts add up. */
static void create_probe(void)
{
	struct ot_probe_spec kept = spec, request;

	for (int try = 0; try < 12; try++) {
		request = kept;
		damage_probe(&request);
		if (!offer(OT_IOC_CREATE, &request))
			continue;
		must(ioctl(device, OT_IOC_DELETE, &request.id), "deleting");
		/* A probe on another process would run no program. */
		if (!request.pid)
			kept = request;
	}
	must(ioctl(device, OT_IOC_CREATE, &kept), "creating");
	probe = kept.id;
}

static void grow_programs(void)
{
	for (struct program *program = programs; program < programs + PROGRAMS; program++) {
		u32 rare = random_word();

		rare &= random_word();
		program->count = 1 + random_below(MOST_INSNS);
		grow_program(program->insns, program->count,
			     rare | OT_USES_TEXT | OT_USES_RING | OT_USES_STACK | OT_USES_OUTBOX |
				     (random_below(2) ? OT_USES_REGS | OT_USES_THREAD : 0));
	}
}

/* A breakpoint or a semaphore at a wrong place would wreck this very program. */
static void damage_site(struct ot_site_spec *site)
{
	const struct ot_site_spec valid = *site;

	if (random_below(8))
		damage_part(site, probe, name[8]);
	else
		damage(site, sizeof(*site));
	if (site->source == OT_SOURCE_UPROBE && site->fd == valid.fd &&
	    (site->offset != valid.offset || site->semaphore != valid.semaphore))
		site->fd = scratch;
	if (!random_below(8))
		site->insns[random_below(OT_PHASES)] = odd_address();
}

static void add_site(void)
{
	struct ot_site_spec site = { .source = OT_SOURCE_SYSCALL,
				     .offset = FIRST_UNUSED_CALL + calls % UNUSED_CALLS };
	unsigned int phases = (1 + random_below(3)) << OT_PHASE_ENTRY;
	struct program copies[OT_PHASES], *victim = NULL;

	if (other_sites < MOST_OTHER_SITES && !random_below(10))
		phases = describe_place(random_below(nr_places), &site);
	site.probe = probe;
	for (enum ot_phase phase = 0; phase < OT_PHASES; phase++) {
		copies[phase] = programs[random_below(PROGRAMS)];
		site.insns[phase] = (size_t)copies[phase].insns;
		site.nr_insns[phase] = phases >> phase & 1 ? copies[phase].count : 0;
		if (site.nr_insns[phase] && (!victim || random_below(2)))
			victim = &copies[phase];
	}
	do
		if (victim && random_below(3))
			mutate(&victim->insns[random_below(victim->count)]);
		else
			damage_site(&site);
	while (!random_below(3));
	if (site.source != OT_SOURCE_SYSCALL && site.source < OT_SOURCES &&
	    other_sites == MOST_OTHER_SITES)
		return;
	if (!offer(OT_IOC_ADD_SITE, &site))
		return;
	total.sites++;
	calls += site.source == OT_SOURCE_SYSCALL;
	other_sites += site.source != OT_SOURCE_SYSCALL;
}

/* Twice, since a fast path needs the cell that the first hit makes. */
static void fire(void)
{
	struct ot_probe_info info = { .id = probe };

	for (unsigned int call = 0; call < 2 * calls; call++)
		syscall(FIRST_UNUSED_CALL + call / 2 % UNUSED_CALLS, likely_value(),
			likely_value());
	descend(2, 0);
	if (!ioctl(device, OT_IOC_PROBE_INFO, &info) && info.id == probe)
		total.hits += info.status.hits;
}

static u64 some_buffer(size_t size)
{
	return random_below(8) ? (size_t)buffer_end - size : odd_address();
}

static void send_read(void)
{
	struct ot_read request = { .probe = probe,
				   .table = random_below(spec.nr_tables),
				   .size = OT_READ_MIN_SIZE };

	damage(&request, random_below(2) ? offsetof(struct ot_read, key) : sizeof(request));
	request.buffer = some_buffer(OT_READ_MAX_SIZE);
	offer(random_below(2) ? OT_IOC_READ_ROWS : OT_IOC_READ_BLOCKS, &request);
}

static void send_text(void)
{
	struct ot_text_io request = { probe, random_below(2) * OT_TEXT_LABEL, 1 + random_below(40),
				      ot_label_id(random_below(4), 0, random_below(4)), 0 };

	damage_part(&request, probe, buffer);
	request.buffer = some_buffer(OT_MAX_TEXT);
	offer(random_below(2) ? OT_IOC_READ_TEXT : OT_IOC_ADD_LABEL, &request);
}

static void send_census(void)
{
	struct ot_census request = { .filter = { .states = 1, .nr_prefixes = 1 } };

	damage_part(&request, next, filter.prefix[1]);
	request.buffer = some_buffer(OT_CENSUS_BATCH * sizeof(struct ot_census_entry));
	offer(OT_IOC_CENSUS, &request);
}

/* It keeps its type, so that it reaches no other family. It is not counted, being no ioctl. */
static void send_subscription(void)
{
	struct message request = subscription;

	damage(&request, offsetof(struct message, attributes[8]));
	request.header.nlmsg_type = subscription.header.nlmsg_type;
	send(listener, &request, sizeof(request), 0);
	if (!random_below(20))
		drain(listener);
}

static void send_kernel_name(void)
{
	struct ot_kernel_name request = {
		.address = odd_value(0xffffffff80000000 + random_below(1ULL << 31)),
	};

	offer(OT_IOC_KERNEL_NAME, random_below(8) ? &request : (void *)odd_address());
}

static void send_seldom(void)
{
	static void (*const senders[])(void) = { send_census, send_subscription, send_kernel_name };

	senders[random_below(ARRAY_SIZE(senders))]();
}

/* Any request of ours, with a probe's id or other small numbers, and perhaps a wrong number. */
static void send_any(void)
{
	static const unsigned int numbers[] = {
		OT_IOC_MODULE_INFO, OT_IOC_CALIBRATE,	OT_IOC_START,	 OT_IOC_STOP,
		OT_IOC_RESUME,	    OT_IOC_RESET,	OT_IOC_DELETE,	 OT_IOC_PROBE_INFO,
		OT_IOC_SITE_INFO,   OT_IOC_CREATE_RING, OT_IOC_CONCLUDE,
	};
	unsigned int number = numbers[random_below(ARRAY_SIZE(numbers))];
	u32 *request = (u32 *)(buffer_end - _IOC_SIZE(number));
	bool ends_probe = number == OT_IOC_STOP || number == OT_IOC_DELETE;

	memset(request, 0, _IOC_SIZE(number));
	*request = number == OT_IOC_CALIBRATE ? 0 : probe;
	damage(request, min_t(size_t, _IOC_SIZE(number), 8));
	if (*request == anchor || (ends_probe && *request == probe))
		*request = ~0U;
	if (!random_below(8))
		number ^= 1U << (random_below(2) ? random_below(8) : 16 + random_below(16));
	offer(number, random_below(8) ? request : (void *)odd_address());
}

static void *map_ring(size_t *size)
{
	struct ot_module_info info;

	must(ioctl(device, OT_IOC_MODULE_INFO, &info), "the module's state");
	*size = info.cpus * (size_t)(OT_RING_HEADER_SIZE + OT_RING_MIN_SIZE);
	return mmap(NULL, *size, PROT_READ | PROT_WRITE, MAP_SHARED, device, 0);
}

static void damage_ring(char *ring, size_t size)
{
	for (size_t at = 0; at < size; at += OT_RING_HEADER_SIZE + OT_RING_MIN_SIZE) {
		struct ot_ring_header *header = (struct ot_ring_header *)(ring + at);

		header->tail = random_below(2) ? header->head : odd_value(header->head);
		header->head = odd_value(header->head);
	}
}

static void run_session(void)
{
	static void (*const others[])(void) = { send_read, send_read, send_text,  send_text,
						send_any,  send_any,  send_seldom };
	size_t ring_size;
	char *ring;
	u32 fired;

	device = must(open_device(true), "the device");
	ring = map_ring(&ring_size);
	must(-(ring == MAP_FAILED), "mapping the ring");
	listener = must(open_listener(&subscription), "subscribing");
	calls = other_sites = 0;
	grow_programs();
	create_probe();
	add_wild_rules(device, probe);
	for (int try = 0; try < SITE_TRIES; try++)
		add_site();
	ioctl(device, OT_IOC_START, &probe);
	fire();
	read_probe(device, probe, &fired);
	for (int try = 0; try < OTHER_TRIES; try++) {
		others[random_below(ARRAY_SIZE(others))]();
		if (try % 8 == 0) {
			damage_ring(ring, ring_size);
			syscall(FIRST_UNUSED_CALL + random_below(calls + 1));
		}
	}
	must(read_file(PROC "histograms") ?: read_file(PROC "probes"), PROC);
	ioctl(device, OT_IOC_DELETE, &probe);
	munmap(ring, ring_size);
	close(listener);
	close(device);
}

static char *map(size_t address, size_t size, int protection, int file)
{
	char *memory = mmap((void *)address, size, protection,
			    MAP_PRIVATE | (file < 0 ? MAP_ANONYMOUS : 0), file, 0);

	must(-(memory == MAP_FAILED), "mmap");
	return memory;
}

static void fill(char *memory, size_t size)
{
	while (size--)
		*memory++ = random_below(4) ? random_word() : 0;
}

/* The scratch file is mapped as code and as data, so that uprobes on it are really put in. */
static void prepare_memory(void)
{
	char *buffer = map(0, OT_READ_MAX_SIZE + PAGE, PROT_READ | PROT_WRITE, -1);

	buffer_end = buffer + OT_READ_MAX_SIZE;
	must(mprotect(buffer_end, PAGE, PROT_NONE), "mprotect");
	fill(buffer, OT_READ_MAX_SIZE);
	fill(map(FAKE_ADDRESS, sizeof(fake.memory), PROT_READ | PROT_WRITE, -1),
	     sizeof(fake.memory));
	scratch = must(memfd_create("scratch", 0), "memfd_create");
	must(write(scratch, buffer, OT_READ_MAX_SIZE), "the scratch file");
	map(0, OT_READ_MAX_SIZE, PROT_READ | PROT_EXEC, scratch);
	map(0, OT_READ_MAX_SIZE, PROT_READ | PROT_WRITE, scratch);
}

/* It keeps the hooks on, which the kernel would otherwise patch in and out for each probe. */
static void drop_anchor(void)
{
	const struct ot_insn decline = { .op = OT_OP_DECLINE };
	struct ot_probe_spec request = usual_probe(0);
	struct ot_site_spec site = { .source = OT_SOURCE_SYSCALL,
				     .offset = SYS_sync,
				     .insns[OT_PHASE_EXIT] = (size_t)&decline,
				     .nr_insns[OT_PHASE_EXIT] = 1 };

	device = must(open_device(false), "the device");
	must(ioctl(device, OT_IOC_CREATE, &request), "the anchor");
	anchor = site.probe = request.id;
	must(ioctl(device, OT_IOC_ADD_SITE, &site), "the anchor's site");
}

void run_mutants(long count, char **words)
{
	seed = strtoull(words[0], NULL, 10);
	prepare_memory();
	drop_anchor();
	while (total.sent < count) {
		run_session();
		printf("%ld sent, %ld accepted, %ld sites, %ld hits\n", total.sent, total.accepted,
		       total.sites, total.hits);
	}
}
