// SPDX-License-Identifier: GPL-2.0
/* What each kind of point offers to expressions. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>

#include "oratrace/names.h"
#include "probe/point.h"
#include "util/alloc.h"

#define REGISTER_ARGUMENTS 6
#define CHANGED_SIGNATURE "the compiler may have changed the signature of this clone"

/* The words of struct pt_regs. */
enum {
	R10 = 7,
	R9,
	R8,
	RAX,
	RCX,
	RDX,
	RSI,
	RDI
};

static const char *const register_names[OT_REGS] = {
	"r15", "r14", "r13", "r12", "rbp", "rbx", "r11", "r10", "r9", "r8",
	"rax", "rcx", "rdx", "rsi", "rdi", NULL,  "rip", NULL,	NULL, "rsp",
};

static const unsigned int call_arguments[REGISTER_ARGUMENTS] = { RDI, RSI, RDX, RCX, R8, R9 };
static const unsigned int syscall_arguments[REGISTER_ARGUMENTS] = { RDI, RSI, RDX, R10, R8, R9 };

const struct named_value io_ops[OT_IO_OPS] = {
	{ OT_IO_READ, "read" },
	{ OT_IO_WRITE, "write" },
	{ OT_IO_FLUSH, "flush" },
	{ OT_IO_DISCARD, "discard" },
};

const char *point_argument_name(size_t index)
{
	static const char *const names[USDT_MAX_OPERANDS] = { "arg0", "arg1", "arg2",  "arg3",
							      "arg4", "arg5", "arg6",  "arg7",
							      "arg8", "arg9", "arg10", "arg11" };

	return names[index];
}

size_t point_argument_count(const struct point *point)
{
	if (point->kind == POINT_FUNCTION || point->kind == POINT_KERNEL ||
	    point->kind == POINT_SYSCALL)
		return REGISTER_ARGUMENTS;
	return point->operand_count;
}

static struct definition *define(struct point_scope *names, const char *name,
				 enum definition_kind kind, enum when when)
{
	struct definition *definition = &names->definitions[names->scope.count++];

	*definition = (struct definition){ .name = name, .kind = kind, .when = when };
	return definition;
}

static struct definition *define_operand(struct point_scope *names, const char *name,
					 enum when when, struct ot_operand operand)
{
	struct definition *definition = define(names, name, DEFINED_AS_OPERAND, when);

	definition->operand = operand;
	return definition;
}

static struct definition *define_field(struct point_scope *names, const char *name,
				       enum ot_field field)
{
	return define_operand(names, name, WHEN_EXIT, operand_at(OT_FIELD, field));
}

static void withhold(struct point_scope *names, const char *name, const char *reason)
{
	define(names, name, DEFINED_AS_UNAVAILABLE, WHEN_ANY)->text = reason;
}

static void withhold_arguments(struct point_scope *names, size_t from, const char *reason)
{
	for (size_t i = from; i < USDT_MAX_OPERANDS; i++)
		withhold(names, point_argument_name(i), reason);
}

static void define_arguments(struct point_scope *names, const unsigned int *words, enum when when)
{
	for (size_t i = 0; i < REGISTER_ARGUMENTS; i++)
		define_operand(names, point_argument_name(i), when, operand_at(OT_REG, words[i]));
}

/* An absent register is 0. Allocated. */
static char *register_text(struct cpu_register place)
{
	if (!place.size)
		return xstrdup("0");
	return xasprintf("(u%d)((u64)%%%s >> %d)", 8 * place.size,
			 register_names[place.offset / sizeof(uint64_t)], place.shift);
}

static void write_operand(char *text, size_t size, const struct operand *operand)
{
	char *base __free = register_text(operand->base);
	char *index __free = register_text(operand->index);
	char sign = operand->is_signed ? 's' : 'u';

	if (operand->kind == OPERAND_CONSTANT)
		snprintf(text, size, "(%c64)%" PRId64, sign, operand->value);
	else if (operand->kind == OPERAND_REGISTER)
		snprintf(text, size, "(%c%d)%s", sign, 8 * MIN(operand->size, operand->base.size),
			 base);
	else
		snprintf(text, size, "%c%d(%s + %s * %d + %" PRId64 ")", sign, 8 * operand->size,
			 operand->kind == OPERAND_SITE_RELATIVE ? "%rip" : base, index,
			 operand->scale, operand->value);
}

static void define_usdt_arguments(struct point_scope *names, const struct point *point)
{
	for (size_t i = 0; i < point->operand_count; i++) {
		const struct operand *operand = &point->operands[i];

		if (operand->kind == OPERAND_UNAVAILABLE) {
			withhold(names, point_argument_name(i), operand->reason);
			continue;
		}
		write_operand(names->operands[i], sizeof(names->operands[i]), operand);
		define(names, point_argument_name(i), DEFINED_AS_EXPRESSION, WHEN_ENTRY)->text =
			names->operands[i];
	}
	withhold_arguments(names, point->operand_count,
			   "this probe has fewer arguments; oractl list shows them");
}

static int64_t disk_id(const char *path)
{
	const char *name = probe_after_prefix(path, "/dev/") ?: path;
	__u64 words[OT_DISK_NAME_WORDS] = { 0 };

	memcpy(words, name, strnlen(name, sizeof(words)));
	return ot_disk_name_id(words);
}

/* bytes, rounded up to a power of two; above 1 MiB, to whole MiB. */
#define SIZE_CLASS                                                                                   \
	"bytes <= 8192 ? (bytes > 4096 ? 8192 : bytes > 2048 ? 4096 : bytes > 1024 ? 2048 :"         \
	" bytes > 512 ? 1024 : bytes ? 512 : 0) : bytes <= 16384 ? 16384 : bytes <= 32768 ? 32768 :" \
	" bytes <= 65536 ? 65536 : bytes <= 131072 ? 131072 : bytes <= 262144 ? 262144 :"            \
	" bytes <= 524288 ? 524288 : (bytes + 1048575) & -1048576"

/* The size of a vector is what was transferred. */
static void define_call_fields(struct point_scope *names, const struct sync_call *call)
{
	const struct ot_operand none = operand_constant(0);
	bool has_data = call->op != OT_IO_FLUSH;

	if (call->is_vectored)
		define(names, "bytes", DEFINED_AS_EXPRESSION, WHEN_EXIT)->text =
			"result < 0 ? 0 : result";
	else
		define_operand(names, "bytes", WHEN_EXIT,
			       has_data ? operand_at(OT_REG, RDX) : none);
	define_operand(names, "offset", WHEN_EXIT, has_data ? operand_at(OT_REG, R10) : none);
	define_operand(names, "result", WHEN_EXIT, operand_at(OT_REG, RAX));
	define_operand(names, "fd", WHEN_EXIT, operand_masked(operand_at(OT_REG, RDI), UINT32_MAX));
}

static void define_source_fields(struct point_scope *names, enum ot_source_kind source)
{
	define_field(names, "bytes", OT_FIELD_BYTES);
	define_field(names, "offset", OT_FIELD_OFFSET);
	define_field(names, "result", OT_FIELD_RESULT);
	if (source == OT_SOURCE_AIO || source == OT_SOURCE_URING) {
		define_field(names, "fd", OT_FIELD_FD);
		define_field(names, "id", OT_FIELD_ID)->shown.type = OT_COLUMN_HEX;
	} else {
		define_field(names, "queued", OT_FIELD_QUEUED)->shown.is_time = true;
	}
	if (source == OT_SOURCE_AIO)
		names->scope.no_registers = "one system call carries many iocbs";
	else
		names->scope.no_registers = names->scope.no_memory =
			source == OT_SOURCE_URING ? "io_uring's I/O can end in any task" :
						    "block I/O ends in an interrupt";
}

static void define_io_fields(struct point_scope *names, const struct point *point)
{
	struct definition *device = define_field(names, "device", OT_FIELD_DEVICE), *op;

	device->shown.type = OT_COLUMN_TEXT;
	device->text_id = disk_id;
	op = define_field(names, "op", OT_FIELD_OP);
	op->shown = (struct presentation){ .type = OT_COLUMN_NAMED, .label_set = LABEL_SET_IO_OPS };
	op->names = io_ops;
	op->name_count = ARRAY_SIZE(io_ops);
	if (point->call) {
		op->operand = operand_constant(point->call->op);
		define_call_fields(names, point->call);
	} else {
		define_source_fields(names, point->site.spec.source);
	}
	define(names, "size", DEFINED_AS_EXPRESSION, WHEN_EXIT)->text = SIZE_CLASS;
	define_field(names, "latency", OT_FIELD_LATENCY)->shown.is_time = true;
}

static void define_spell(struct point_scope *names)
{
	define_operand(names, "latency", WHEN_ANY, operand_at(OT_FIELD, OT_FIELD_LATENCY))
		->shown.is_time = true;
	define_operand(names, "queued", WHEN_ANY, operand_at(OT_FIELD, OT_FIELD_QUEUED))
		->shown.is_time = true;
	define(names, "blocked", DEFINED_AS_EXPRESSION, WHEN_ANY)->text = "latency - queued";
	names->definitions[names->scope.count - 1].shown.is_time = true;
	names->scope.no_registers = "a thread comes back to the CPU inside the scheduler";
	withhold_arguments(names, 0, names->scope.no_registers);
}

static bool replaces_registers(uint64_t syscall)
{
	return syscall == SYS_execve || syscall == SYS_execveat || syscall == SYS_rt_sigreturn;
}

static void define_event(struct point_scope *names, const struct point *point, bool apart)
{
	switch (point->kind) {
	case POINT_FUNCTION:
	case POINT_KERNEL:
		if (point->clone_flags & CLONE_CHANGED_SIGNATURE)
			withhold_arguments(names, 0, CHANGED_SIGNATURE);
		else
			define_arguments(names, call_arguments, WHEN_ENTRY);
		break;
	case POINT_SYSCALL:
		define_arguments(names, syscall_arguments,
				 apart || replaces_registers(point->site.spec.offset) ? WHEN_ENTRY :
											WHEN_ANY);
		break;
	case POINT_USDT:
		define_usdt_arguments(names, point);
		break;
	case POINT_INSIDE:
		withhold_arguments(
			names, 0,
			"inside a function the arguments may have moved; name a register, as in %rdi");
		break;
	case POINT_TRACEPOINT:
		names->scope.no_registers = "a tracepoint is only counted, and keyed by its task";
		withhold_arguments(names, 0, names->scope.no_registers);
		break;
	case POINT_TIMER:
		withhold_arguments(names, 0, "a timer interrupts code anywhere");
		break;
	case POINT_OFF_CPU:
		define_spell(names);
		break;
	case POINT_IO:
		define_io_fields(names, point);
		break;
	}
}

static void define_return(struct point_scope *names, const struct point *point, bool apart)
{
	enum point_kind kind = point->kind;

	if (apart) {
		withhold(names, "retval", "--until ends at another probe, and not at a return");
	} else if (kind == POINT_FUNCTION || kind == POINT_KERNEL || kind == POINT_SYSCALL) {
		if (point->clone_flags & CLONE_CHANGED_SIGNATURE)
			withhold(names, "retval", CHANGED_SIGNATURE);
		else
			define_operand(names, "retval", WHEN_EXIT, operand_at(OT_REG, RAX));
		define_field(names, "latency", OT_FIELD_LATENCY)->shown.is_time = true;
	} else {
		withhold(names, "retval", "this probe is not at a function's entry");
		withhold(names, "latency",
			 "this probe has no return; name the probe that ends it with --until");
	}
}

static void define_function(struct point_scope *names, const char *name)
{
	struct definition *func;

	names->function = (struct named_value){ literal_value(name), name };
	func = define_operand(names, "func", WHEN_ENTRY, operand_constant(names->function.value));
	func->shown =
		(struct presentation){ .type = OT_COLUMN_NAMED, .label_set = LABEL_SET_FUNCTIONS };
	func->names = &names->function;
	func->name_count = 1;
}

static void define_task(struct point_scope *names, enum when when)
{
	struct definition *now;

	define(names, "pid", DEFINED_AS_TASK_VALUE, when)->task_value = OT_TASK_PID;
	define(names, "tid", DEFINED_AS_TASK_VALUE, when)->task_value = OT_TASK_TID;
	define(names, "comm", DEFINED_AS_COMM, when);
	define(names, "fsbase", DEFINED_AS_TASK_VALUE, when)->task_value = OT_TASK_FSBASE;
	define(names, "cpu", DEFINED_AS_TASK_VALUE, WHEN_LAST)->task_value = OT_TASK_CPU;
	now = define(names, "now", DEFINED_AS_TASK_VALUE, WHEN_LAST);
	now->task_value = OT_TASK_NOW;
	now->shown.is_time = true;
}

static void define_stacks(struct point_scope *names, enum point_kind kind)
{
	define(names, "kstack", DEFINED_AS_STACK, WHEN_ENTRY)->stack =
		names->scope.no_registers ? OT_STACK_KERNEL :
		kind == POINT_KERNEL	  ? OT_STACK_ENTERED :
					    OT_STACK_INTERRUPTED;
	define(names, "ustack", DEFINED_AS_STACK, WHEN_ENTRY)->stack =
		kind == POINT_FUNCTION ? OT_STACK_CALLED : OT_STACK_USER;
}

void point_scope_init(struct point_scope *names, const struct point *point, bool apart)
{
	names->scope = (struct scope){ .definitions = names->definitions };
	define_event(names, point, apart);
	if (point->kind != POINT_IO) {
		define_return(names, point, apart);
		define_function(names, point->name);
	}
	/* I/O that is no system call ends in whichever task happens to run. */
	define_task(names, point->kind == POINT_IO && !point->call ? WHEN_ENTRY : WHEN_ANY);
	define_stacks(names, point->kind);
}
