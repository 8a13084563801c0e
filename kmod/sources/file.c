// SPDX-License-Identifier: GPL-2.0
#include "sources/file.h"

#include <linux/file.h>
#include <linux/mm.h>
#include <linux/pagemap.h>
#include <linux/slab.h>

#include "compat/compat.h"
#include "memory.h"

#define MAX_FILES 256
#define SHOWN_PATH_SIZE 160

/*
 * touch(1) changes the mtime as a write does, so a new mtime only triggers a comparison of
 * contents. Hashing a whole binary would take too long. The hashed pages are those with a site, the
 * first (program headers and build id) and the last (section headers).
 */
struct page_hash {
	struct llist_node link;
	pgoff_t index;
	u64 hash;
};

static s64 get_mtime_ns(const struct ot_file *file)
{
	struct timespec64 mtime = ot_inode_mtime(file->inode);

	return timespec64_to_ns(&mtime);
}

/* @index must be inside the file. */
static u32 get_page_length(const struct ot_file *file, pgoff_t index)
{
	return min_t(loff_t, file->size - ((loff_t)index << PAGE_SHIFT), PAGE_SIZE);
}

static int read_page_hash(const struct ot_file *file, pgoff_t index, u64 *hash)
{
	char *buffer = kmalloc(PAGE_SIZE, GFP_KERNEL);
	loff_t position = (loff_t)index << PAGE_SHIFT;
	ssize_t length;

	if (!buffer)
		return -ENOMEM;
	length = kernel_read(file->reader, buffer, get_page_length(file, index), &position);
	if (length >= 0)
		*hash = ot_text_id(buffer, length, 0);
	kfree(buffer);
	return min_t(ssize_t, length, 0);
}

/* Each entry is charged to the probe's memory, which bounds the list. */
static const struct page_hash *find_page_hash(const struct ot_file *file, pgoff_t index)
{
	const struct page_hash *page;

	llist_for_each_entry(page, READ_ONCE(file->page_hashes.first),
			     link) if (page->index == index) return page;
	return NULL;
}

static int add_page_hash(struct ot_probe *probe, struct ot_file *file, u64 offset)
{
	pgoff_t index = offset >> PAGE_SHIFT;
	struct page_hash *page;
	u64 hash = 0;
	int error;

	if (offset >= file->size || find_page_hash(file, index))
		return 0;
	error = read_page_hash(file, index, &hash);
	if (error)
		return error;
	page = ot_memory_get(sizeof(*page), &probe->memory);
	if (!page)
		return -ENOMEM;
	page->index = index;
	page->hash = hash;
	llist_add(&page->link, &file->page_hashes);
	return 0;
}

/* 0 if it cannot be told. Unlike a full path, this does not depend on who asks. */
static u64 place_of(struct dentry *dentry)
{
	char *buffer = kmalloc(PATH_MAX, GFP_KERNEL);
	const char *path = buffer ? dentry_path_raw(dentry, buffer, PATH_MAX) : NULL;
	u64 place = IS_ERR_OR_NULL(path) ? 0 : ot_text_id(path, strlen(path), 0);

	kfree(buffer);
	return place;
}

static struct ot_file *remember(struct ot_probe *probe, const struct path *path,
				struct ot_site_spec *spec)
{
	struct inode *inode = d_real_inode(path->dentry);
	unsigned int count = 0;
	struct ot_file *file;

	if (!inode || !S_ISREG(inode->i_mode))
		return ERR_PTR(ot_site_refuse(spec, -EINVAL, "not a regular file"));
	list_for_each_entry(file, &probe->files, link) {
		if (file->path.dentry == path->dentry && file->inode == inode)
			return file;
		if (++count == MAX_FILES)
			return ERR_PTR(
				ot_site_refuse(spec, -E2BIG, "more than %d files", MAX_FILES));
	}
	file = ot_memory_get(sizeof(*file), &probe->memory);
	if (!file)
		return ERR_PTR(-ENOMEM);
	/* Its own descriptor, whose flags the caller cannot change. */
	file->reader =
		dentry_open(path, O_RDONLY | O_LARGEFILE | O_NONBLOCK | O_NOATIME, current_cred());
	if (IS_ERR(file->reader)) {
		struct ot_file *error = ERR_CAST(file->reader);

		kvfree(file);
		return error;
	}
	/* The path pins the inode and its mount, also the lower ones of an overlay. */
	file->path = *path;
	path_get(path);
	file->inode = inode;
	file->verified_mtime = get_mtime_ns(file);
	file->size = i_size_read(inode);
	file->place = place_of(path->dentry);
	file->superseded = spec->flags & OT_SITE_SUPERSEDED;
	list_add_tail(&file->link, &probe->files);
	return file;
}

struct ot_file *ot_file_get(struct ot_probe *probe, struct ot_site_spec *spec)
{
	struct file *opened = fget(spec->fd);
	struct ot_file *file;
	int error;

	if (!opened)
		return ERR_PTR(-EBADF);
	file = opened->f_mode & FMODE_READ ? remember(probe, &opened->f_path, spec) :
					     ERR_PTR(-EBADF);
	fput(opened);
	if (IS_ERR(file))
		return file;
	error = add_page_hash(probe, file, 0);
	error = error ?: add_page_hash(probe, file, file->size - 1);
	error = error ?: add_page_hash(probe, file, spec->offset);
	return error ? ERR_PTR(error) : file;
}

static bool is_mtime_verified(const struct ot_file *file)
{
	return get_mtime_ns(file) == READ_ONCE(file->verified_mtime);
}

static void verify_contents(struct ot_file *file)
{
	s64 mtime = get_mtime_ns(file);
	/*
	 * A write sets the mtime before it copies its data, so an open writer prevents a verdict.
	 */
	bool is_conclusive = !inode_is_open_for_write(file->inode);
	const struct page_hash *page;

	llist_for_each_entry(page, file->page_hashes.first, link)
	{
		u64 hash = 0;
		int error = read_page_hash(file, page->index, &hash);

		if (error == -ENOMEM || error == -EINTR)
			return;
		if (hash != page->hash) {
			WRITE_ONCE(file->is_changed, true);
			return;
		}
	}
	if (is_conclusive)
		WRITE_ONCE(file->verified_mtime, mtime);
}

bool ot_file_unchanged(struct ot_file *file)
{
	if (i_size_read(file->inode) != file->size)
		WRITE_ONCE(file->is_changed, true);
	if (!file->is_changed && !is_mtime_verified(file))
		verify_contents(file);
	return !file->is_changed;
}

static bool matches_cached_page(const struct ot_file *file, pgoff_t index)
{
	const struct page_hash *expected = find_page_hash(file, index);
	struct page *page = expected ? find_get_page(file->inode->i_mapping, index) : NULL;
	bool matches;

	if (!page)
		return false;
	matches = PageUptodate(page) &&
		  ot_text_id(page_address(page), get_page_length(file, index), 0) == expected->hash;
	put_page(page);
	return matches;
}

/* The caller holds mmap_lock, under which a file must not be read. */
bool ot_file_admits_breakpoint(struct ot_file *file, u64 offset)
{
	if (!READ_ONCE(file->is_changed) && i_size_read(file->inode) == file->size &&
	    (is_mtime_verified(file) || matches_cached_page(file, offset >> PAGE_SHIFT)))
		return true;
	WRITE_ONCE(file->needs_rearming, true);
	return false;
}

void ot_file_path(const struct ot_file *file, char *text, size_t size)
{
	const char *path = d_path(&file->path, text, size);
	size_t length;

	if (IS_ERR(path))
		path = "(a long path)";
	length = strlen(path);
	memmove(text, path, length);
	memset(text + length, 0, size - length);
}

/* Relinking removes the file or renames it to oracleO; a write in a container copies it up. */
static bool is_replaced(const struct ot_file *file)
{
	struct dentry *dentry = file->path.dentry;
	u64 place = place_of(dentry);

	return d_unlinked(dentry) || d_real_inode(dentry) != file->inode ||
	       (place && file->place && place != file->place);
}

bool ot_files_stale(struct ot_probe *probe, char reason[OT_MESSAGE_SIZE])
{
	char path[SHOWN_PATH_SIZE];
	struct ot_file *file;

	list_for_each_entry(file, &probe->files, link) {
		bool changed = !ot_file_unchanged(file);

		if (!changed && (file->superseded || !is_replaced(file)))
			continue;
		ot_file_path(file, path, sizeof(path));
		snprintf(reason, OT_MESSAGE_SIZE, "%s was %s; delete the probe and add it again",
			 path,
			 changed ? "changed in place and is no longer probed" :
				   "replaced, and processes of the new file are not probed");
		return true;
	}
	return false;
}

/* Registering again is the only exported way to visit the processes that lack a breakpoint. */
static void rearm_sites(struct ot_probe *probe, struct ot_file *file)
{
	WRITE_ONCE(file->needs_rearming, false);
	ot_sites_disarm(probe, file);
	if (ot_sites_arm(probe))
		WRITE_ONCE(file->needs_rearming, true);
}

/* The kernel keeps the old instruction with a uprobe, and would hand it to the next one there. */
void ot_files_retire_changed(struct ot_probe *probe)
{
	struct ot_file *file;

	list_for_each_entry(file, &probe->files, link)
		if (!ot_file_unchanged(file))
			ot_sites_disarm(probe, file);
		else if (READ_ONCE(file->needs_rearming) && is_mtime_verified(file))
			rearm_sites(probe, file);
}

/* All sites are disarmed, so no uprobe filter is reading the hashes. */
void ot_files_free(struct ot_probe *probe)
{
	struct page_hash *page, *next_page;
	struct ot_file *file, *next;

	list_for_each_entry_safe(file, next, &probe->files, link) {
		llist_for_each_entry_safe(page, next_page, file->page_hashes.first, link)
			kvfree(page);
		fput(file->reader);
		path_put(&file->path);
		kvfree(file);
	}
	INIT_LIST_HEAD(&probe->files);
}
