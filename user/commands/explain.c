// SPDX-License-Identifier: GPL-2.0
#include "commands/explain.h"

#include "commands/command.h"
#include "commands/run_plan.h"
#include "trace/explain.h"
#include "trace/stream.h"

/* Grows with whatever can take an event out of the middle of a thread's story. */
static uint64_t damage(const struct ot_probe_status *status)
{
	const __u64 *lost = status->lost;

	return lost[OT_LOSS_RING_FULL] + lost[OT_LOSS_NESTED] + lost[OT_LOSS_NO_MEMORY] +
	       lost[OT_LOSS_TABLE_FULL] + lost[OT_LOSS_CLOCK] + status->paused_ns + status->epoch;
}

/* A loss happened between two readings of the status, and so after every event taken so far. */
static int follow(struct stream *stream, struct pacer *pacer, struct explanation *explanation)
{
	uint64_t known = 0, read_at = stream->started;

	for (bool is_last = false; !is_last;) {
		const struct ot_event *event;
		unsigned int cpu;

		is_last = !pacer_wait(pacer);
		if (stream_poll(stream, is_last) || client_refresh(stream->client))
			return -1;
		if (damage(&stream->probe.status) != known)
			explain_gap(explanation, read_at, stream->client->module.now);
		known = damage(&stream->probe.status);
		read_at = stream->client->module.now;
		while ((event = ring_next(stream->ring, &cpu)))
			explain_event(explanation, event);
	}
	explain_finish(explanation);
	return 0;
}

int explain_waits(const struct request *request, const struct live *live)
{
	const struct timing timing = { .interval_ns = STREAM_POLL_NS,
				       .duration_ns = live->timing.duration_ns };
	const struct report_options *options = &live->options;
	struct explanation explanation __explanation = { 0 };
	struct trace trace __trace = { 0 };
	struct stream stream __stream = { 0 };
	struct pacer pacer;

	if (request->where || request->by_count || live->timing.interval_ns || options->top ||
	    options->fine || options->idle)
		return fail_usage(
			"--explain gives one report by event; it takes no INTERVAL, --where, --by, --top, --fine or --idle");
	if (explain_plan(&trace, request) || stream_open(&stream, &trace.plan))
		return -1;
	announce_plan(&trace.plan, request, &live->timing);
	pacer_start(&pacer, &timing, 0);
	if (follow(&stream, &pacer, &explanation))
		return -1;
	explain_write(stdout, options->format, &explanation, stream_texts(&stream), &stream.probe);
	return 0;
}
