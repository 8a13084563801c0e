/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* How texts, labels and process groups get their ids, and the words that both sides print. */
#ifndef ORATRACE_NAMES_H
#define ORATRACE_NAMES_H

#include "oratrace/abi.h"

#define OT_HASH_FACTOR 0x9e3779b97f4a7c15ULL
#define OT_MAX_GROUP_NAME 64

static inline __u64 ot_hash_mix(__u64 hash, __u64 word)
{
	unsigned __int128 product = (unsigned __int128)(hash ^ word) * OT_HASH_FACTOR;

	return (__u64)product ^ (__u64)(product >> 64);
}

static inline __u64 ot_word_at(const char *bytes)
{
	__u64 word;

	__builtin_memcpy(&word, bytes, sizeof(word));
	return word;
}

/* Never 0. The module compares the bytes too, so two texts cannot come to share a row. */
static inline __u64 ot_text_id(const char *text, __u32 length, __u32 flags)
{
	__u64 hash = ot_hash_mix(OT_HASH_FACTOR, (__u64)flags << 32 | length), word;

	if (length < sizeof(word)) {
		for (word = 0; length; length--)
			word = word << 8 | (unsigned char)*text++;
		return ot_hash_mix(hash, word) | 1;
	}
	/* Stacks are hashed on every sample. The last word may overlap the one before it. */
#pragma GCC unroll 4
	for (__u64 at = 0; at < length - sizeof(word); at += sizeof(word))
		hash = ot_hash_mix(hash, ot_word_at(text + at));
	return ot_hash_mix(hash, ot_word_at(text + length - sizeof(word))) | 1;
}

#define OT_DISK_NAME_WORDS 4

/* A disk's text id, from its name padded with NULs: cheap enough to compute for each request. */
static inline __u64 ot_disk_name_id(const __u64 name[OT_DISK_NAME_WORDS])
{
	return ((name[0] * OT_HASH_FACTOR + name[1]) * OT_HASH_FACTOR + name[2]) * OT_HASH_FACTOR +
	       name[3];
}

/*
 * A group's id has three fields: hashes of its name, of its executable and of its effective uid. It
 * is also the id of the name's text, so groups with equal names are shown alike but counted apart.
 */
#define OT_GROUP_NAME_MASK 0xffffffff00000000ULL
#define OT_GROUP_BINARY_MASK 0xfffff000ULL
#define OT_GROUP_USER_MASK 0xfffULL

/* Follows a name that ot_probe_spec.group_access denies. No name in argv[0] has a space. */
#define OT_GROUP_UID_SUFFIX " (uid %u)"

/* Never 0. */
static inline __u32 ot_group_name_hash(const char *name, __u32 length)
{
	return ot_text_id(name, length, 0) >> 32 ?: 1;
}

static inline __u64 ot_group_of_name(const char *name, __u32 length)
{
	return (__u64)ot_group_name_hash(name, length) << 32;
}

/* Never 0. Overlayfs changes the device, and the upper bits of @inode, so those are not used. */
static inline __u64 ot_group_binary(__u32 inode, __u64 size)
{
	return ot_hash_mix(ot_hash_mix(OT_HASH_FACTOR, inode), size) & OT_GROUP_BINARY_MASK ?:
		       OT_GROUP_BINARY_MASK;
}

static inline __u64 ot_group_user(__u32 uid)
{
	return uid % OT_GROUP_USER_MASK;
}

/* @filter has a name field, a binary field, both or neither. A field of 0 matches every group. */
static inline int ot_group_matches(__u64 filter, __u64 group)
{
	return (!(filter & OT_GROUP_NAME_MASK) || !((filter ^ group) & OT_GROUP_NAME_MASK)) &&
	       (!(filter & OT_GROUP_BINARY_MASK) || !((filter ^ group) & OT_GROUP_BINARY_MASK));
}

/* Groups of one executable and user share labels, so a group that starts later has them already. */
static inline __u64 ot_group_qualifier(__u64 group)
{
	return group & ~OT_GROUP_NAME_MASK;
}

/* For OT_COLUMN_QUALIFIED, @qualifier is ot_group_qualifier() of the row's first key, else 0. */
static inline __u64 ot_label_id(__u32 set, __u64 qualifier, __u64 value)
{
	return ot_hash_mix(ot_hash_mix(ot_hash_mix(OT_HASH_FACTOR, set), qualifier), value);
}

static inline __u64 ot_column_label_id(const struct ot_table_spec *table, unsigned int index,
				       const __u64 *key)
{
	const struct ot_column *column = &table->column[index];

	return ot_label_id(column->label_set,
			   column->flags & OT_COLUMN_QUALIFIED ? ot_group_qualifier(key[0]) : 0,
			   key[index]);
}

/*
 * A process's group is named by its argv[0]: after a rule's prefix, and after as many fields
 * ending in '_' as the rule skips, up to a space. Gives the name's start, or NULL if it has none.
 */
static inline const char *ot_group_name(const struct ot_group_rule *rule, unsigned int nr_rules,
					const char *argv0, __u32 *length)
{
	for (; nr_rules; nr_rules--, rule++) {
		unsigned int skip = rule->skip_fields;
		const char *name = argv0, *prefix = rule->prefix;
		char delimiter;

		for (; *prefix && *name == *prefix; prefix++)
			name++;
		if (*prefix)
			continue;
		for (; skip && *name && *name != ' '; name++)
			skip -= *name == '_';
		*length = 0;
		delimiter = *name == rule->single_field_initial ? '_' : ' ';
		while (name[*length] && name[*length] != ' ' && name[*length] != delimiter &&
		       *length < OT_MAX_GROUP_NAME)
			++*length;
		if (*length)
			return name;
	}
	return (const char *)0;
}

#define OT_BASE32_SIZE 14

/* As in an sql_id: the digits, then the letters without e, i, l and o. */
static inline const char *ot_base32(char text[OT_BASE32_SIZE], __u64 value)
{
	text[OT_BASE32_SIZE - 1] = '\0';
	for (int at = OT_BASE32_SIZE - 2; at >= 0; at--, value /= 32)
		text[at] = "0123456789abcdfghjkmnpqrstuvwxyz"[value % 32];
	return text;
}

static inline const char *ot_state_name(enum ot_state state)
{
	static const char *const names[OT_STATES] = {
		[OT_STATE_STARTING] = "starting",   [OT_STATE_ACTIVE] = "active",
		[OT_STATE_THROTTLED] = "throttled", [OT_STATE_STALE] = "stale",
		[OT_STATE_STOPPED] = "stopped",
	};

	return names[state];
}

struct ot_loss_words {
	const char *name;
	const char *meaning;
};

static inline const struct ot_loss_words *ot_loss_words(enum ot_loss loss)
{
	static const struct ot_loss_words words[OT_LOSSES] = {
		[OT_LOSS_UNPAIRED] = { "unpaired", "ends whose beginning was not seen" },
		[OT_LOSS_TABLE_FULL] = { "table_full", "no room within memory_limit" },
		[OT_LOSS_NO_MEMORY] = { "no_memory", "the kernel had no page to give at once" },
		[OT_LOSS_MISMATCH] = { "mismatch", "the arguments failed their live check" },
		[OT_LOSS_UNREADABLE] = { "unreadable",
					 "memory that was not mapped or not resident" },
		[OT_LOSS_NO_RETURN] = { "no_return",
					"calls left by longjmp or exit, or nested too deep" },
		[OT_LOSS_MISSED] = { "missed", "the kernel could not run or arm the kprobe" },
		[OT_LOSS_NESTED] = { "nested", "hits inside another probe's handler" },
		[OT_LOSS_RING_FULL] = { "ring_full", "events that the reader had no room for" },
		[OT_LOSS_CLOCK] = { "clock", "the clock went backwards between two CPUs" },
		[OT_LOSS_DIVISION] = { "division", "an expression divided by zero" },
		[OT_LOSS_UNREAPED] = { "unreaped", "asynchronous I/O whose end was never seen" },
		[OT_LOSS_WRAPPED] = { "wrapped",
				      "times that may have outgrown the traced counter" },
	};

	return &words[loss];
}

#endif
