// SPDX-License-Identifier: GPL-2.0
/* User memory is touched only outside the probe's locks, where a page fault can hold up no one. */
#include "read.h"

#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

/* Under the data lock: fills the buffer, and gives the bytes used or an error. */
typedef long reader(struct ot_table *table, struct ot_read *request, void *buffer, void *context);

static int read_table(struct ot_probe *probe, struct ot_read *request, reader *read, void *context)
{
	long size = -ESTALE;
	void *buffer;

	if (request->table >= probe->spec.nr_tables || request->size < OT_READ_MIN_SIZE ||
	    request->size > OT_READ_MAX_SIZE)
		return -EINVAL;
	/* A reader without privilege can keep many of these waiting in a page fault. */
	buffer = kvmalloc(request->size, GFP_KERNEL_ACCOUNT);
	if (!buffer)
		return -ENOMEM;
	mutex_lock(&probe->data_lock);
	if (request->epoch == probe->epoch)
		size = read(&probe->store.table[request->table], request, buffer, context);
	mutex_unlock(&probe->data_lock);
	if (size > 0 && copy_to_user(u64_to_user_ptr(request->buffer), buffer, size))
		size = -EFAULT;
	kvfree(buffer);
	if (size < 0)
		return size;
	request->size = size;
	return 0;
}

static long fill_rows(struct ot_table *table, struct ot_read *request, void *buffer, void *context)
{
	struct ot_cursor *cursor = context;
	size_t used = 0;

	if (!request->position) {
		cursor->probe = request->probe;
		cursor->epoch = request->epoch;
		cursor->table = request->table;
		cursor->line = READ_ONCE(table->newest);
	} else if (cursor->probe != request->probe || cursor->epoch != request->epoch ||
		   cursor->table != request->table || cursor->position != request->position) {
		return -EINVAL;
	}
	for (; cursor->line && request->size - used >= sizeof(struct ot_row_buffer);
	     cursor->line = cursor->line->next) {
		struct ot_row_buffer *out = buffer + used;

		if (ot_table_read(table, cursor->line, out))
			used += sizeof(out->row) + out->row.nr_buckets * sizeof(out->bucket[0]);
		cond_resched();
	}
	cursor->position = ++request->position;
	return used;
}

int ot_read_rows(struct ot_probe *probe, struct ot_read *request, struct ot_cursor *cursor)
{
	int error;

	BUILD_BUG_ON(sizeof(struct ot_row_buffer) > OT_READ_MIN_SIZE);
	mutex_lock(&cursor->lock);
	error = read_table(probe, request, fill_rows, cursor);
	mutex_unlock(&cursor->lock);
	return error;
}

static long fill_blocks(struct ot_table *table, struct ot_read *request, void *buffer,
			void *context)
{
	const size_t size = sizeof(struct ot_block_count);
	struct ot_line *line;

	if (table->spec->kind != OT_TABLE_BLOCKS)
		return -EINVAL;
	line = ot_table_find(table, request->key);
	if (!line)
		return -ENOENT;
	return size *
	       ot_blocks_list(line->blocks, &request->position, buffer, request->size / size);
}

int ot_read_blocks(struct ot_probe *probe, struct ot_read *request)
{
	return read_table(probe, request, fill_blocks, NULL);
}

int ot_read_text(struct ot_probe *probe, struct ot_text_io *request)
{
	const struct ot_text *text;
	int error = -ENOENT;
	char *copy;

	if (request->flags & ~OT_TEXT_LABEL)
		return -EINVAL;
	copy = kmalloc(OT_MAX_TEXT, GFP_KERNEL);
	if (!copy)
		return -ENOMEM;
	mutex_lock(&probe->data_lock);
	/* It may be one that describes a space. */
	if (!request->flags && !ot_text_find(&probe->store.texts, request->id))
		ot_spaces_note(probe);
	text = ot_text_find(request->flags ? &probe->labels : &probe->store.texts, request->id);
	if (text) {
		memcpy(copy, text->bytes, text->length);
		request->length = text->length;
		request->flags = text->flags;
		error = 0;
	}
	mutex_unlock(&probe->data_lock);
	if (!error && copy_to_user(u64_to_user_ptr(request->buffer), copy, request->length))
		error = -EFAULT;
	kfree(copy);
	return error;
}

int ot_add_label(struct ot_probe *probe, const struct ot_text_io *request)
{
	const struct ot_text *label;
	char *copy;

	if (request->flags & ~(OT_TEXT_LABEL | OT_TEXT_HIDDEN) || !request->length ||
	    request->length > OT_MAX_TEXT)
		return -EINVAL;
	copy = memdup_user(u64_to_user_ptr(request->buffer), request->length);
	if (IS_ERR(copy))
		return PTR_ERR(copy);
	mutex_lock(&probe->data_lock);
	label = ot_text_put(&probe->labels, &probe->label_heap, request->id, copy, request->length,
			    request->flags & OT_TEXT_HIDDEN);
	mutex_unlock(&probe->data_lock);
	kfree(copy);
	return label ? 0 : -ENOMEM;
}
