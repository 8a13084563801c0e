-- SPDX-License-Identifier: GPL-2.0
-- Version 1 of a recording, as docs/recordings.md describes it. It must load in SQLite 3.26.

CREATE TABLE recording (
	host TEXT NOT NULL,
	boot_id TEXT NOT NULL,
	kernel TEXT NOT NULL,
	cpus INTEGER NOT NULL,
	writer TEXT NOT NULL, -- the release of oractl
	began_ms INTEGER NOT NULL, -- every _ms time is since 1970, UTC
	utc_offset INTEGER NOT NULL -- seconds that the host's zone was ahead
);

CREATE TABLE origin (
	file_name TEXT NOT NULL, -- under any other name the file is never deleted
	uptime_ms INTEGER NOT NULL, -- of the host, at began_ms
	retention_ms INTEGER NOT NULL -- began_ms on a clock that ignores steps, by which files expire
);

CREATE TABLE texts (id INTEGER PRIMARY KEY, text TEXT NOT NULL);

CREATE TABLE coverage (
	from_ms INTEGER PRIMARY KEY,
	to_ms INTEGER NOT NULL,
	sampler TEXT NOT NULL, -- module or proc
	hidden TEXT -- the columns that the recorder was not allowed to see: 'syscall, file'
);

CREATE TABLE threads (
	id INTEGER PRIMARY KEY,
	pid INTEGER NOT NULL,
	tid INTEGER NOT NULL,
	sid INTEGER,
	serial INTEGER,
	user REFERENCES texts,
	comm REFERENCES texts,
	cmdline REFERENCES texts,
	instance REFERENCES texts,
	db_user REFERENCES texts
);

CREATE TABLE activities (
	id INTEGER PRIMARY KEY,
	state REFERENCES texts,
	syscall REFERENCES texts,
	file REFERENCES texts,
	wchan REFERENCES texts,
	kstack REFERENCES texts,
	wait REFERENCES texts,
	event REFERENCES texts
);

CREATE TABLE ticks (
	time_ms INTEGER PRIMARY KEY,
	weight_ms INTEGER NOT NULL, -- the time that each of its samples stands for
	all_threads INTEGER NOT NULL,
	samples TEXT NOT NULL -- [[threads.id,activities.id,texts.id of the SQL or 0],...]
);

CREATE TABLE calls (
	id INTEGER PRIMARY KEY,
	caller REFERENCES calls, -- a lower id, or NULL for an outermost frame
	name NOT NULL REFERENCES texts,
	kind NOT NULL REFERENCES texts -- user, kernel, jit or key
);

CREATE TABLE stack_periods (
	id INTEGER PRIMARY KEY,
	time_ms INTEGER NOT NULL, -- its end
	covered_ms INTEGER NOT NULL,
	sample_ns INTEGER NOT NULL, -- the CPU time that one sample stands for
	samples TEXT NOT NULL -- [[calls.id of the innermost frame,pid,count],...]
);

CREATE TABLE probe_periods (
	time_ms INTEGER NOT NULL, -- the start of 15 seconds
	probe NOT NULL REFERENCES texts,
	covered_ms INTEGER NOT NULL, -- while it was counting
	paused_ms INTEGER NOT NULL,
	hits INTEGER NOT NULL,
	PRIMARY KEY (time_ms, probe)
) WITHOUT ROWID;

CREATE TABLE probe_losses (
	time_ms INTEGER NOT NULL,
	probe NOT NULL REFERENCES texts,
	cause NOT NULL REFERENCES texts,
	count INTEGER NOT NULL,
	PRIMARY KEY (time_ms, probe, cause)
) WITHOUT ROWID;

CREATE TABLE probe_tables (
	id INTEGER PRIMARY KEY,
	probe NOT NULL REFERENCES texts,
	name NOT NULL REFERENCES texts,
	kind NOT NULL REFERENCES texts, -- count, sum, histogram or linear
	is_time INTEGER NOT NULL, -- its values are nanoseconds
	linear_from INTEGER,
	linear_step INTEGER,
	linear_buckets INTEGER
);

CREATE TABLE bounds (
	probe_table INTEGER NOT NULL REFERENCES probe_tables,
	bucket INTEGER NOT NULL,
	low INTEGER NOT NULL,
	high INTEGER NOT NULL, -- excluded
	PRIMARY KEY (probe_table, bucket)
) WITHOUT ROWID;

CREATE TABLE series (
	id INTEGER PRIMARY KEY,
	probe_table INTEGER NOT NULL REFERENCES probe_tables,
	is_hidden INTEGER NOT NULL -- an idle wait
);

CREATE TABLE series_keys (
	series INTEGER NOT NULL REFERENCES series,
	position INTEGER NOT NULL,
	name NOT NULL REFERENCES texts,
	value REFERENCES texts,
	is_number INTEGER NOT NULL,
	PRIMARY KEY (series, position)
) WITHOUT ROWID;

CREATE TABLE series_periods (
	time_ms INTEGER NOT NULL, -- as in probe_periods
	series INTEGER NOT NULL REFERENCES series,
	count INTEGER NOT NULL,
	sum INTEGER,
	min INTEGER,
	max INTEGER,
	p50 INTEGER,
	p99 INTEGER,
	first_bucket INTEGER,
	buckets TEXT, -- [count,...] from first_bucket on
	PRIMARY KEY (time_ms, series)
) WITHOUT ROWID;

CREATE TABLE interpolations (
	from_ms INTEGER NOT NULL, -- its counts are a share of a late reading, in proportion to time
	to_ms INTEGER NOT NULL,
	probe TEXT NOT NULL
);

CREATE TABLE notices (
	id INTEGER PRIMARY KEY,
	time_ms INTEGER NOT NULL,
	kind TEXT NOT NULL,
	probe TEXT,
	pid INTEGER,
	latency_ns INTEGER,
	message TEXT NOT NULL
);

CREATE VIEW samples AS SELECT
	time_ms,
	strftime('%Y-%m-%d %H:%M:%f', time_ms / 1000.0, 'unixepoch') AS time,
	weight_ms, pid, tid,
	(SELECT text FROM texts WHERE id = t.user) AS user,
	(SELECT text FROM texts WHERE id = t.comm) AS comm,
	(SELECT text FROM texts WHERE id = t.cmdline) AS cmdline,
	(SELECT text FROM texts WHERE id = a.state) AS state,
	(SELECT text FROM texts WHERE id = a.syscall) AS syscall,
	(SELECT text FROM texts WHERE id = a.file) AS file,
	(SELECT text FROM texts WHERE id = a.wchan) AS wchan,
	(SELECT text FROM texts WHERE id = a.kstack) AS kstack,
	(SELECT text FROM texts WHERE id = a.wait) AS wait,
	(SELECT text FROM texts WHERE id = t.instance) AS instance,
	sid, serial,
	(SELECT text FROM texts WHERE id = t.db_user) AS db_user,
	(SELECT text FROM texts WHERE id = a.event) AS event,
	(SELECT text FROM texts WHERE id = json_extract(s.value, '$[2]')) AS sql
FROM ticks CROSS JOIN json_each(ticks.samples) s
CROSS JOIN threads t ON t.id = json_extract(s.value, '$[0]')
CROSS JOIN activities a ON a.id = json_extract(s.value, '$[1]');

CREATE VIEW stacks AS SELECT
	time_ms,
	strftime('%Y-%m-%d %H:%M:%f', time_ms / 1000.0, 'unixepoch') AS time,
	stack_periods.id AS period,
	json_extract(s.value, '$[1]') AS pid,
	json_extract(s.value, '$[2]') AS samples,
	(WITH RECURSIVE up(caller, path) AS (
		SELECT json_extract(s.value, '$[0]'), NULL
		UNION ALL
		SELECT calls.caller, text || ifnull(';' || path, '')
		FROM up JOIN calls ON calls.id = up.caller JOIN texts ON texts.id = calls.name)
	 SELECT path FROM up WHERE caller IS NULL) AS stack
FROM stack_periods CROSS JOIN json_each(stack_periods.samples) s;

CREATE VIEW series_names AS SELECT
	series.id AS series, probe_table,
	(SELECT text FROM texts WHERE id = t.probe) AS probe,
	(SELECT text FROM texts WHERE id = t.name) AS table_name,
	(SELECT group_concat(n.text || '=' || v.text, ', ')
	 FROM series_keys k JOIN texts n ON n.id = k.name JOIN texts v ON v.id = k.value
	 WHERE k.series = series.id) AS key,
	CASE WHEN is_time THEN 'ns' END AS unit
FROM series JOIN probe_tables t ON t.id = probe_table;

CREATE VIEW histograms AS SELECT
	time_ms, datetime(time_ms / 1000, 'unixepoch') AS time,
	probe, table_name, key, unit, count, sum, min, max, p50, p99
FROM series_periods CROSS JOIN series_names USING (series);

CREATE VIEW buckets AS SELECT
	time_ms, datetime(time_ms / 1000, 'unixepoch') AS time,
	probe, table_name, n.key AS key, unit, low, high, b.value AS count
FROM series_periods p CROSS JOIN series_names n USING (series) CROSS JOIN json_each(p.buckets) b
CROSS JOIN bounds ON bounds.probe_table = n.probe_table AND bucket = first_bucket + b.key
WHERE b.value > 0;
