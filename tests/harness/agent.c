// SPDX-License-Identifier: GPL-2.0
/*
 * Process 1 of a test guest: runs the host's commands and relays their input, output and status
 * over a virtio-serial port. channel.py is the other end.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	MAX_JOBS = 256,
	CHUNK = 32768,
	STREAMS = 3
};

/* The first three carry the stream of that descriptor number. */
enum kind {
	INPUT,
	OUTPUT,
	ERRORS,
	SPAWN,
	STARTED,
	SIGNAL,
	EXITED,
	KILL_ALL,
	IDLE
};

struct frame {
	uint32_t kind;
	int32_t pid;
	int32_t value;
	uint32_t size;
};

struct job {
	pid_t pid; /* 0 in a free slot */
	int pipes[STREAMS]; /* -1 once closed */
	char *input; /* not yet taken by the command */
	size_t input_size, input_sent;
	bool input_ended;
};

static struct job jobs[MAX_JOBS];
static int port;

static long must(long result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

static void *resize(void *memory, size_t size)
{
	void *resized = realloc(memory, size);

	if (!resized)
		err(1, "realloc");
	return resized;
}

static void port_write(const void *data, size_t size)
{
	for (size_t done = 0; done < size;)
		done += must(write(port, (const char *)data + done, size - done), "write");
}

static void port_read(void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		long got = must(read(port, (char *)data + done, size - done), "read");

		if (!got)
			errx(1, "the host has gone");
		done += got;
	}
}

static void send_frame(enum kind kind, pid_t pid, int value, const void *data, size_t size)
{
	struct frame frame = { kind, pid, value, size };

	port_write(&frame, sizeof(frame));
	port_write(data, size);
}

static struct job *find_job(pid_t pid)
{
	for (struct job *job = jobs; job < jobs + MAX_JOBS; job++)
		if (job->pid == pid)
			return job;
	return NULL;
}

static void close_pipe(struct job *job, int stream)
{
	if (job->pipes[stream] >= 0)
		close(job->pipes[stream]);
	job->pipes[stream] = -1;
}

static void spawn(const char *command)
{
	struct job *job = find_job(0);
	int child_ends[STREAMS];
	sigset_t none;

	if (!job)
		errx(1, "more than %d commands at once", MAX_JOBS);
	for (int stream = 0; stream < STREAMS; stream++) {
		int ends[2];

		must(pipe2(ends, O_CLOEXEC), "pipe");
		job->pipes[stream] = ends[stream == INPUT];
		child_ends[stream] = ends[stream != INPUT];
		fcntl(job->pipes[stream], F_SETFL, O_NONBLOCK);
	}
	job->pid = (pid_t)must(fork(), "fork");
	if (!job->pid) {
		setsid();
		sigemptyset(&none);
		sigprocmask(SIG_SETMASK, &none, NULL);
		for (int stream = 0; stream < STREAMS; stream++)
			dup2(child_ends[stream], stream);
		execl("/bin/bash", "bash", "-c", command, NULL);
		err(127, "bash");
	}
	for (int stream = 0; stream < STREAMS; stream++)
		close(child_ends[stream]);
	send_frame(STARTED, job->pid, 0, NULL, 0);
}

static void queue_input(struct job *job, const char *data, size_t size)
{
	job->input = resize(job->input, job->input_size + size + 1);
	memcpy(job->input + job->input_size, data, size);
	job->input_size += size;
	job->input_ended |= !size;
}

static void feed_input(struct job *job)
{
	ssize_t sent = write(job->pipes[INPUT], job->input + job->input_sent,
			     job->input_size - job->input_sent);

	if (sent > 0)
		job->input_sent += sent;
	if (sent < 0 ? errno != EAGAIN : job->input_ended && job->input_sent == job->input_size)
		close_pipe(job, INPUT);
}

/* Relays what the pipe holds now, and no more: a daemon may go on writing to it for ever. */
static void relay_output(struct job *job, int stream)
{
	static char buffer[CHUNK];
	int waiting = 0;

	ioctl(job->pipes[stream], FIONREAD, &waiting);
	do {
		ssize_t got = read(job->pipes[stream], buffer, sizeof(buffer));

		if (!got)
			close_pipe(job, stream);
		if (got <= 0)
			return;
		send_frame(stream, job->pid, 0, buffer, got);
		waiting -= (int)got;
	} while (waiting > 0);
}

static void reap(int options)
{
	int status;

	for (pid_t pid; (pid = waitpid(-1, &status, options)) > 0;) {
		struct job *job = find_job(pid);

		if (!job)
			continue;
		relay_output(job, OUTPUT);
		relay_output(job, ERRORS);
		for (int stream = 0; stream < STREAMS; stream++)
			close_pipe(job, stream);
		free(job->input);
		*job = (struct job){ 0 };
		send_frame(EXITED, pid, status, NULL, 0);
	}
}

static void serve_request(void)
{
	struct frame frame;
	struct job *job;
	char *data;

	port_read(&frame, sizeof(frame));
	data = resize(NULL, frame.size + 1UL);
	port_read(data, frame.size);
	data[frame.size] = '\0';
	job = find_job(frame.pid);

	if (frame.kind == SPAWN) {
		spawn(data);
	} else if (frame.kind == KILL_ALL) {
		kill(-1, SIGKILL);
		reap(0);
		send_frame(IDLE, 0, 0, NULL, 0);
	} else if (job && frame.kind == INPUT) {
		queue_input(job, data, frame.size);
	} else if (job && frame.kind == SIGNAL) {
		/* Right after the fork, the command has no process group yet. */
		if (kill(-job->pid, frame.value))
			kill(job->pid, frame.value);
	}
	free(data);
}

static void serve_once(int child_signals)
{
	struct pollfd fds[2 + MAX_JOBS * STREAMS] = { { port, POLLIN, 0 },
						      { child_signals, POLLIN, 0 } };
	struct pollfd *next = fds + 2;
	struct signalfd_siginfo signal_info;

	for (struct job *job = jobs; job < jobs + MAX_JOBS; job++) {
		bool has_input = job->input_ended || job->input_sent < job->input_size;

		if (!job->pid)
			continue;
		*next++ = (struct pollfd){ has_input ? job->pipes[INPUT] : -1, POLLOUT, 0 };
		*next++ = (struct pollfd){ job->pipes[OUTPUT], POLLIN, 0 };
		*next++ = (struct pollfd){ job->pipes[ERRORS], POLLIN, 0 };
	}
	if (poll(fds, next - fds, -1) < 0)
		return;

	next = fds + 2;
	for (struct job *job = jobs; job < jobs + MAX_JOBS; job++) {
		if (!job->pid)
			continue;
		if (next[INPUT].revents)
			feed_input(job);
		for (int stream = OUTPUT; stream <= ERRORS; stream++)
			if (next[stream].revents)
				relay_output(job, stream);
		next += STREAMS;
	}
	if (fds[1].revents && read(child_signals, &signal_info, sizeof(signal_info)) > 0)
		reap(WNOHANG);
	if (fds[0].revents)
		serve_request();
}

int main(int argc, char **argv)
{
	sigset_t blocked;
	int child_signals;

	/* Anywhere else, KILL_ALL would end the user's session. */
	if (argc != 2 || getpid() != 1)
		errx(2, "runs only as process 1 of a guest: agent PORT");
	port = (int)must(open(argv[1], O_RDWR | O_CLOEXEC), argv[1]);

	sigemptyset(&blocked);
	sigaddset(&blocked, SIGCHLD);
	sigaddset(&blocked, SIGPIPE);
	sigprocmask(SIG_SETMASK, &blocked, NULL);
	child_signals = (int)must(signalfd(-1, &blocked, SFD_CLOEXEC), "signalfd");

	send_frame(IDLE, 0, 0, NULL, 0);
	for (;;)
		serve_once(child_signals);
}
