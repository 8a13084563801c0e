// SPDX-License-Identifier: GPL-2.0
/* Probes on every source, whose programs use all that keeps memory or defers work. */
#include <link.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>

#include "oratrace/stacks.h"
#include "stress.h"

#define ORIGIN (1U << OT_PHASE_ORIGIN)
#define ENTRY (1U << OT_PHASE_ENTRY)
#define EXIT (1U << OT_PHASE_EXIT)
#define POLL_US 5000
#define MOST_TEXTS 20 /* read in one table */

enum table {
	BY_PLACE,
	BY_NAMES,
	BY_STACKS,
	BY_BLOCK,
	TABLES
};

static const struct place {
	u16 source;
	unsigned int phases;
	const char *name;
	u64 offset;
} places[] = {
	{ OT_SOURCE_UPROBE, ENTRY | EXIT, "descend", 0 },
	{ OT_SOURCE_UPROBE, ENTRY, "marked", 0 },
	{ OT_SOURCE_KPROBE, ENTRY, "__x64_sys_getppid", 0 },
	{ OT_SOURCE_KPROBE, ENTRY | EXIT, "hrtimer_nanosleep", 0 },
	{ OT_SOURCE_SYSCALL, ENTRY | EXIT, "pread64", SYS_pread64 },
	{ OT_SOURCE_TRACEPOINT, ENTRY, "sched_wakeup", 0 },
	{ OT_SOURCE_BLOCK_REQUEST, ORIGIN | ENTRY | EXIT, "requests", 0 },
	{ OT_SOURCE_BLOCK_BIO, ENTRY | EXIT, "bios", 0 },
	{ OT_SOURCE_AIO, ENTRY | EXIT, "aio", 0 },
	{ OT_SOURCE_URING, ENTRY | EXIT, "uring", 0 },
	{ OT_SOURCE_TIMER, ENTRY, "timer", 29 },
	{ OT_SOURCE_OFF_CPU, ENTRY, "offcpu", 1000000 },
};
const unsigned int nr_places = ARRAY_SIZE(places);

static __thread char buffer[OT_READ_MIN_SIZE];

int open_device(bool with_ring)
{
	return open_at("/dev/" OT_DEVICE_NAME, with_ring);
}

int open_at(const char *path, bool with_ring)
{
	int device = open(path, O_RDWR | O_CLOEXEC);

	if (device < 0 || !with_ring ||
	    !ioctl(device, OT_IOC_CREATE_RING, &(u32){ OT_RING_MIN_SIZE }))
		return device;
	close(device);
	return -1;
}

int load_module(const char *parameters)
{
	static int file;

	if (!file)
		file = must(open(getenv("ORATRACE_KO") ?: "", O_RDONLY), "$ORATRACE_KO");
	return syscall(SYS_finit_module, file, parameters, 0);
}

void unload_module(void)
{
	must(syscall(SYS_delete_module, OT_DEVICE_NAME, O_NONBLOCK), "unloading");
}

/* The program is not position-independent. */
static u64 file_offset(size_t address)
{
	const Elf64_Phdr *segment = (const Elf64_Phdr *)getauxval(AT_PHDR);

	while (segment->p_type != PT_LOAD || address - segment->p_vaddr >= segment->p_filesz)
		segment++;
	return address - segment->p_vaddr + segment->p_offset;
}

static int open_program(void)
{
	static int program;

	if (!program)
		program = must(open("/proc/self/exe", O_RDONLY), "/proc/self/exe");
	return program;
}

int add_wild_rules(int device, u32 id)
{
	const size_t callers[] = { (size_t)descend, (size_t)syscall, (size_t)pread,
				   (size_t)clock_nanosleep };
	struct ot_rule rules[8];
	struct stat program;

	if (fstat(open_program(), &program))
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(callers); i++) {
		struct ot_text_io label = { id, 0, sizeof(rules),
					    ot_rules_id(ot_code_id(program.st_ino, program.st_size),
							file_offset(callers[i])),
					    (size_t)rules };

		for (size_t at = 0; at < ARRAY_SIZE(rules); at++)
			rules[at] = (struct ot_rule){
				.from = at * OT_RULES_PAGE / ARRAY_SIZE(rules),
				.kind = random_below(OT_RULE_UNKNOWN + 2),
				.bp_slot = random_below(4) ?: random_word(),
				.base = random_below(2) ? OT_DWARF_SP : random_word(),
				.bx_slot = random_word(),
				.operand = random_word(),
				.distance = 8 * random_below(8) ?: random_word(),
			};
		if (ioctl(device, OT_IOC_ADD_LABEL, &label))
			return -1;
	}
	return 0;
}

unsigned int describe_place(unsigned int number, struct ot_site_spec *site)
{
	const struct place *place = &places[number];
	bool paired = place->phases & EXIT;

	*site = (struct ot_site_spec){ .source = place->source, .offset = place->offset };
	strcpy(site->name, place->name);
	if (place->source == OT_SOURCE_KPROBE && paired)
		site->max_active = 16;
	if (place->source == OT_SOURCE_UPROBE) {
		site->fd = open_program();
		site->offset = file_offset(paired ? (size_t)descend : (size_t)marked);
		site->semaphore = paired ? 0 : file_offset((size_t)&semaphore);
	}
	return place->phases;
}

struct ot_probe_spec usual_probe(u32 flags)
{
	const struct ot_column text = { .name = "text", .type = OT_COLUMN_TEXT };
	struct ot_probe_spec spec = {
		.abi_version = OT_ABI_VERSION,
		.flags = flags,
		.frame_vars = 1,
		.nr_group_rules = 1,
		.group_rule = { { "st", 0 } },
		.nr_tables = TABLES,
		.table = { [BY_PLACE] = { .kind = OT_TABLE_COUNT, .nr_columns = 1 },
			   [BY_NAMES] = { .kind = OT_TABLE_HISTOGRAM, .nr_columns = 2 },
			   [BY_STACKS] = { .kind = OT_TABLE_SUM, .nr_columns = 2 },
			   [BY_BLOCK] = { .kind = OT_TABLE_BLOCKS } },
	};

	snprintf(spec.name, sizeof(spec.name), "stress-%d", gettid());
	for (enum table table = 0; table < TABLES; table++) {
		spec.table[table].scale = 1;
		if (spec.table[table].nr_columns == 2)
			spec.table[table].column[0] = spec.table[table].column[1] = text;
	}
	return spec;
}

#define TEMP(index) ((struct ot_operand){ OT_TEMP, index, ~0ULL })
#define FIELD(index) ((struct ot_operand){ OT_FIELD, index, ~0ULL })
#define CONSTANT(value) ((struct ot_operand){ OT_CONST, 0, value })
#define TO(index) .result_space = OT_TEMP, .result_index = index
#define ADD(...) (insns[count++] = (struct ot_insn){ __VA_ARGS__ })

/* Stacks are taken at the entry alone, since they are slow. */
static u16 write_program(struct ot_insn *insns, unsigned int place, enum ot_phase phase,
			 bool has_ring)
{
	u16 source = places[place].source, count = 0;
	bool has_device = source >= OT_SOURCE_BLOCK_REQUEST && source <= OT_SOURCE_URING;

	ADD(.op = OT_OP_WAKE);
	ADD(.op = OT_OP_TASK, .aux = OT_TASK_NOW, TO(0));
	ADD(.op = OT_OP_TEXT_COMM);
	ADD(.op = OT_OP_TEXT_KEEP, TO(1));
	ADD(.op = OT_OP_RECORD, .aux = BY_BLOCK, .count = 1, .operand = { { OT_TEMP, 0, 0xfff } });
	if (phase == OT_PHASE_EXIT)
		ADD(.op = OT_OP_RECORD, .aux = BY_NAMES, .count = 3,
		    .operand = { FIELD(OT_FIELD_LATENCY), TEMP(1),
				 has_device ? FIELD(OT_FIELD_DEVICE) : CONSTANT(0) });
	if (phase == OT_PHASE_EXIT && source == OT_SOURCE_UPROBE)
		ADD(.op = OT_OP_NOTICE, .aux = BY_NAMES, .count = 4,
		    .operand = { FIELD(OT_FIELD_LATENCY), CONSTANT(1), TEMP(1), CONSTANT(0) });
	if (phase == OT_PHASE_ENTRY) {
		ADD(.op = OT_OP_TEXT_STACK, .aux = 1, .imm = OT_STACK_KERNEL);
		ADD(.op = OT_OP_TEXT_KEEP, .aux = 1, TO(1));
		ADD(.op = OT_OP_TEXT_STACK, .aux = 2, .imm = OT_STACK_USER);
		ADD(.op = OT_OP_TEXT_KEEP, .aux = 2, TO(2));
		ADD(.op = OT_OP_RECORD, .aux = BY_STACKS, .count = 3,
		    .operand = { CONSTANT(1), TEMP(1), TEMP(2) });
	}
	if (has_ring)
		ADD(.op = OT_OP_EMIT, .aux = 1, .count = 1, .operand = { TEMP(0) });
	if (places[place].phases >> phase == 1)
		ADD(.op = OT_OP_RECORD, .aux = BY_PLACE, .count = 2,
		    .operand = { CONSTANT(1), CONSTANT(place) });
	if (has_ring && places[place].phases == ENTRY)
		ADD(.op = OT_OP_STACK_COPY, .aux = 2, TO(2));
	insns[count - 1].flags = OT_INSN_LAST;
	return count;
}

static int add_site(int device, const struct ot_probe_spec *spec, unsigned int place, u32 chosen)
{
	struct ot_insn insns[OT_PHASES][16];
	struct ot_site_spec site;
	unsigned int phases = describe_place(place, &site);

	site.probe = spec->id;
	/* Any other site wakes it. */
	if (site.semaphore && chosen != 1U << place)
		site.flags = OT_SITE_STANDBY;
	for (enum ot_phase phase = 0; phase < OT_PHASES; phase++) {
		site.insns[phase] = (size_t)insns[phase];
		if (phases >> phase & 1)
			site.nr_insns[phase] = write_program(insns[phase], place, phase,
							     !(spec->flags & OT_PROBE_PERSISTENT));
	}
	return ioctl(device, OT_IOC_ADD_SITE, &site);
}

int attach(int device, struct ot_probe_spec *spec, u32 *chosen)
{
	if (ioctl(device, OT_IOC_CREATE, spec) || add_wild_rules(device, spec->id))
		return -1;
	for (unsigned int place = 0; place < nr_places; place++) {
		if (!(*chosen >> place & 1) || !add_site(device, spec, place, *chosen))
			continue;
		if (errno != EOPNOTSUPP || places[place].source != OT_SOURCE_URING)
			return -1;
		*chosen &= ~(1U << place);
	}
	return ioctl(device, OT_IOC_START, &spec->id);
}

/* Leaves the last rows in the buffer, and gives their size. */
static long read_table(int device, struct ot_read request, unsigned int number)
{
	long size = 0;

	request.buffer = (size_t)buffer;
	for (request.size = sizeof(buffer); !ioctl(device, number, &request);
	     request.size = sizeof(buffer)) {
		if (!request.size)
			return size;
		size = request.size;
	}
	return -1;
}

#define for_each_row(row, size)                                                        \
	for (const struct ot_row *row = (void *)buffer; (char *)row < buffer + (size); \
	     row = (const void *)((const struct ot_bucket *)(row + 1) + row->nr_buckets))

static int read_fired(int device, struct ot_read request, u32 *fired)
{
	long size = read_table(device, request, OT_IOC_READ_ROWS);

	*fired = 0;
	for_each_row(row, size) *fired |= 1U << row->key[0] % 32;
	return size < 0 ? -1 : 0;
}

static void read_texts(int device, u32 id, long size)
{
	char text[OT_MAX_TEXT];
	unsigned int count = 0;

	for_each_row(row, size) if (count++ < MOST_TEXTS)
		ioctl(device, OT_IOC_READ_TEXT,
		      &(struct ot_text_io){ id, 0, 0, row->key[count % 2], (size_t)text });
}

int read_probe(int device, u32 id, u32 *fired)
{
	struct ot_probe_info info = { .id = id };
	struct ot_site_info site = { .probe = id };
	struct ot_read request = { .probe = id };

	if (ioctl(device, OT_IOC_PROBE_INFO, &info) || ioctl(device, OT_IOC_SITE_INFO, &site))
		return -1;
	request.epoch = info.status.epoch;
	if (read_fired(device, request, fired))
		return -1;
	while (++request.table < info.spec.nr_tables) {
		long size = read_table(device, request, OT_IOC_READ_ROWS);

		if (size < 0)
			return -1;
		read_texts(device, id, size);
		if (size && info.spec.table[request.table].kind == OT_TABLE_BLOCKS &&
		    read_table(device, request, OT_IOC_READ_BLOCKS) < 0)
			return -1;
	}
	return 0;
}

int read_file(const char *path)
{
	int file = open(path, O_RDONLY);
	long size = file;

	while (size > 0)
		size = read(file, buffer, sizeof(buffer));
	if (file >= 0)
		close(file);
	return size;
}

int take_census(int device)
{
	struct ot_census census = { .buffer = (size_t)buffer, .filter.states = OT_STATE_BITS };

	BUILD_BUG_ON(OT_CENSUS_BATCH * sizeof(struct ot_census_entry) > sizeof(buffer));
	do
		if (ioctl(device, OT_IOC_CENSUS, &census))
			return -1;
	while (census.next);
	return 0;
}

void await_hits(int device, u32 id, u32 chosen)
{
	struct ot_probe_info info = { .id = id };
	u32 fired = 0;

	must(ioctl(device, OT_IOC_PROBE_INFO, &info), "the probe's state");
	for (; fired != chosen; usleep(POLL_US))
		must(read_fired(device, (struct ot_read){ .probe = id, .epoch = info.status.epoch },
				&fired),
		     "waiting for hits");
}

/* The governor can hold a deleted probe for a moment. */
void await_empty(void)
{
	int device = must(open_device(false), "the device");
	struct ot_module_info info;

	while (must(ioctl(device, OT_IOC_MODULE_INFO, &info), "the module's state"),
	       info.memory_used)
		usleep(POLL_US);
	close(device);
}
