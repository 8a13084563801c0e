// SPDX-License-Identifier: GPL-2.0
#include "report/writer.h"

#include <stdlib.h>

#include "report/internal.h"
#include "report/remarks.h"
#include "util/alloc.h"

void remark_on_probe(FILE *out, const struct report_probe *probe)
{
	remark_on_status(out, &probe->info);
	if (probe->uncovered[0])
		remark(out, &probe->info,
		       "not covered: %s, whose binary has no probe; delete the probe and add it again",
		       probe->uncovered);
	if (probe->restarted)
		remark(out, &probe->info,
		       "it was reset or added again in this interval, which counts from then");
}

void report_write(struct report_writer *writer, const struct report *report)
{
	if (writer->options.write)
		writer->options.write(writer, report);
	else if (writer->options.format == FORMAT_JSON)
		write_json(writer, report, NULL);
	else if (writer->options.format == FORMAT_CSV)
		write_csv(writer, report);
	else
		write_text(writer, report);
	writer->nr_written++;
}

void report_writer_free(struct report_writer *writer)
{
	array_for_each(key, writer->csv_keys, writer->nr_csv_keys)
		free(*key);
	free(writer->csv_keys);
}
