/* SPDX-License-Identifier: GPL-2.0 */
/* What oractl io writes that the usual report cannot: a table for each layer, and outliers. */
#ifndef ORACTL_COMMANDS_IO_REPORT_H
#define ORACTL_COMMANDS_IO_REPORT_H

#include "client/client.h"
#include "report/writer.h"
#include "trace/wall_clock.h"

/* For report_options.write. Each probe's description is the heading of its section. */
void io_write_sections(const struct report_writer *writer, const struct report *report);
void io_write_remarks(const struct report_writer *writer, const struct report *report);

struct outlier_writer {
	struct client *client;
	struct wall_clock clock;
	enum format format;
	bool has_header;
};

int io_write_outlier(struct outlier_writer *writer, uint32_t probe, const char *layer,
		     const struct ot_event *event);

#endif
