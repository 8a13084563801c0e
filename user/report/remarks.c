// SPDX-License-Identifier: GPL-2.0
#include "report/remarks.h"

#include <string.h>

#include "oratrace/names.h"
#include "util/alloc.h"
#include "util/escape.h"
#include "util/units.h"

void remark(FILE *out, const struct ot_probe_info *probe, const char *format, ...)
{
	char *text __free = NULL, *safe __free = NULL;
	va_list args;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	safe = escape_terminal(text, strlen(text));
	if (out)
		fprintf(out, "  %s\n", safe);
	else
		notice("%s: %s", probe->spec.name, safe);
}

void remark_on_status(FILE *out, const struct ot_probe_info *probe)
{
	const struct ot_probe_status *status = &probe->status;

	if (status->state != OT_STATE_ACTIVE)
		remark(out, probe, "%s%s%s", ot_state_name(status->state),
		       status->reason[0] ? ": " : "", status->reason);
	if (status->paused_ns)
		remark(out, probe,
		       "the counts lack the %s that it spent paused, and rates are estimates",
		       show_duration(status->paused_ns).text);
	for (int loss = 0; loss < OT_LOSSES; loss++)
		if (status->lost[loss])
			remark(out, probe, "lost %s (%s): %s", show_count(status->lost[loss]).text,
			       ot_loss_words(loss)->name, ot_loss_words(loss)->meaning);
}
