// SPDX-License-Identifier: GPL-2.0
/* The data files and statements that every instance has. */
#include <fcntl.h>
#include <stdio.h>

#include "launcher.h"

/* Files 7 and 8 are bigfiles, and 8 has the same rdba values as the smallfile 4. */
static const struct {
	u32 number, tablespace, first_block, first_rdba;
} layout[] = {
	{ 4, 4, 128, 4 << 22 | 128 }, { 5, 4, 128, 5 << 22 | 128 },
	{ 7, 6, 30000000, 30000000 }, { 8, 9, 4 << 22 | 128, 4 << 22 | 128 },
	[REDO_FILE] = { 0 },
};

static void format_file(const struct file *file, u32 blocks, int flags)
{
	static u32 image[32768 / sizeof(u32)];
	long size = sga->settings.block_size;
	int fd = open(file->path, O_WRONLY | flags, 0660);

	if (fd < 0)
		err(1, "cannot open %s", file->path);
	for (struct block block = { file, 0 }; block.index < blocks; block.index++) {
		format_block(image, block);
		if (pwrite(fd, image, size, block_offset(block)) != size)
			err(1, "cannot write %s", file->path);
	}
	/* So that no writeback mixes with the workload's I/O, and first reads reach the disk. */
	if (fsync(fd) || posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED) || close(fd))
		err(1, "cannot sync %s", file->path);
}

void create_files(const char *directory, const char *device)
{
	const struct settings *settings = &sga->settings;

	for (size_t i = 0; i < ARRAY_SIZE(layout); i++) {
		struct file *file = &sga->files[i];

		file->number = layout[i].number;
		file->tablespace = layout[i].tablespace;
		file->first_block = layout[i].first_block;
		file->first_rdba = layout[i].first_rdba;
		if (settings->nowhere)
			continue;
		file->offset =
			(device ? i * settings->blocks : file->first_block) * settings->block_size;
		if (device)
			snprintf(file->path, PATH_MAX, "%s", device);
		else
			snprintf(file->path, PATH_MAX, "%s/%s_%u.%s", directory, settings->sid,
				 file->number, i == REDO_FILE ? "log" : "dbf");
		format_file(file, i == REDO_FILE ? REDO_BLOCKS : settings->blocks,
			    device ? 0 : O_CREAT | O_TRUNC);
	}
}

void create_statements(void)
{
	static const char *const texts[STATEMENTS] = {
		"select sysdate from dual",
		"select count(*) from orders where customer_id = :1",
		"update stock set quantity = quantity - 1 where item = :item",
		"select 'it''s', \"a,b\", '\\' from dual -- </script><b>=1+1 %s%n",
		"select 1\r\n\tfrom dual\n",
		"select '\033[2J\033]0;title\a' from dual",
		"select 'caf\xc3\xa9', '\xff\xfe\xc3' from dual",
		"select 1 from dual where 1 in (0",
	};
	char *longest = sga->cursors[STATEMENTS - 1].text;

	for (int i = 0; i < STATEMENTS; i++)
		strcpy(sga->cursors[i].text, texts[i]);
	longest += strlen(longest);
	for (int i = 1; i < 2000; i++)
		longest += sprintf(longest, ",%d", i);
	strcpy(longest, ")");

	for (struct cursor *cursor = sga->cursors; cursor < sga->cursors + STATEMENTS; cursor++) {
		u64 hash = 0xcbf29ce484222325; /* FNV-1a, where Oracle uses MD5 */

		for (const char *c = cursor->text; *c; c++)
			hash = (hash ^ (unsigned char)*c) * 0x100000001b3;
		cursor->hash = hash;
		cursor->hash_high = hash >> 32;
	}
}
