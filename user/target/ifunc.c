// SPDX-License-Identifier: GPL-2.0
#include "target/ifunc.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "target/image.h"
#include "target/instruction.h"
#include "target/process.h"
#include "util/alloc.h"

#define SAMPLED_PROCESSES 8

static bool can_select(const struct binary *binary, const struct symbol *resolver, uint64_t address)
{
	size_t size = 0, unused;
	const uint8_t *code = image_bytes_at(binary->image, resolver->value, PF_X, &size);

	return image_bytes_at(binary->image, address, PF_X, &unused) &&
	       instruction_loads_address(code, MIN(size, resolver->size), resolver->value, address);
}

/* The address of the GOT entry in which the file stores the result of @resolver, or 0. */
static uint64_t find_result_slot(const struct image *image, const struct symbol *resolver)
{
	Elf_Scn *section = NULL;

	while ((section = elf_nextscn(image->elf, section))) {
		const Elf64_Shdr *header = elf64_getshdr(section);
		const Elf_Data *data =
			header && header->sh_type == SHT_RELA ? elf_getdata(section, NULL) : NULL;

		if (!data || data->d_type != ELF_T_RELA)
			continue;
		array_for_each(relocation, (const Elf64_Rela *)data->d_buf,
			       data->d_size / sizeof(Elf64_Rela))
			if (ELF64_R_TYPE(relocation->r_info) == R_X86_64_IRELATIVE &&
			    (uint64_t)relocation->r_addend == resolver->value)
				return relocation->r_offset;
	}
	return 0;
}

/* This and the next function return an address in the file, or 0. */
static uint64_t read_selection(pid_t pid, const struct binary *binary, uint64_t slot)
{
	uint64_t bias, address;

	if (process_load_bias(pid, binary, &bias) ||
	    !process_try_read(pid, bias + slot, &address, sizeof(address)))
		return 0;
	return address - bias;
}

/* For a library that oractl has loaded itself, such as libc. */
static uint64_t get_own_selection(const struct binary *binary, const struct symbol *resolver)
{
	char *name __free = table_plain_name(resolver->name);
	uint64_t address = (uintptr_t)dlsym(RTLD_NEXT, name), bias;

	return address && !process_load_bias(getpid(), binary, &bias) ? address - bias : 0;
}

/* A process can write any value into its GOT, so @address must be one that @resolver loads. */
static void add_implementation(struct binary *binary, const struct symbol *resolver,
			       uint64_t address, struct symbol **implementations, size_t *count)
{
	array_for_each(known, *implementations, *count)
		if (known->value == address)
			return;
	if (address && can_select(binary, resolver, address))
		*array_push(*implementations, *count) =
			(struct symbol){ resolver->name, address,
					 symbol_get_size_at(binary, address), SYMBOL_FUNCTION };
}

size_t ifunc_find_implementations(const struct target *target, const struct symbol *resolver,
				  struct symbol **implementations)
{
	struct binary *binary = target->binary;
	uint64_t slot = target->pid_count ? find_result_slot(binary->image, resolver) : 0;
	size_t count = 0, step = target->pid_count / SAMPLED_PROCESSES + 1;

	*implementations = NULL;
	add_implementation(binary, resolver, get_own_selection(binary, resolver), implementations,
			   &count);
	for (size_t i = 0; slot && i < target->pid_count; i += step)
		add_implementation(binary, resolver, read_selection(target->pids[i], binary, slot),
				   implementations, &count);
	return count;
}

const char *ifunc_find_sharer(const struct binary *binary, const struct symbol *resolver,
			      uint64_t address)
{
	struct symbol other;

	for (size_t cursor = 0; table_next_code(&binary->image->dynsym, &cursor, &other);)
		if (other.kind == SYMBOL_RESOLVER && other.value != resolver->value &&
		    can_select(binary, &other, address))
			return other.name;
	return NULL;
}

int ifunc_fail_unresolved(const struct binary *binary, const char *name)
{
	return fail(
		"%s in %s is an IFUNC, and no running process shows that it selects code of this file; use --pid with a process that calls it, or probe the implementations by their own names, which may need the debug symbols package",
		name, binary->path);
}
