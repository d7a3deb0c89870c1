// SPDX-License-Identifier: GPL-2.0-only
/*
 * A guest's process 1. It runs the host's commands, on a port that the kernel's
 * log does not share, so that nothing a test prints can pass for a verdict.
 *
 * Both sides send frames: a type byte, a big-endian 32-bit length, and data.
 */
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

enum frame_type {
	/* From the host: a command's standard input, then the command. */
	FRAME_INPUT = 'i',
	FRAME_RUN_AS_ROOT = 'r',
	FRAME_RUN_AS_USER = 'u',
	/* To the host. */
	FRAME_READY = 'h',
	FRAME_STDOUT = 'o',
	FRAME_STDERR = 'e',
	FRAME_STATUS = 's',
};

#define INPUT_FILE "/run/input"
#define USER_ID 1000

static int port;
static sigset_t no_signals;

static void write_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t count = write(fd, (const char *)data + done, size - done);

		if (count < 0)
			err(1, "write");
		done += count;
	}
}

static void receive(void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t count = read(port, (char *)data + done, size - done);

		if (count <= 0)
			errx(1, "the host has gone");
		done += count;
	}
}

static void send_frame(char type, const void *data, uint32_t size)
{
	uint32_t length = htonl(size);

	write_all(port, &type, 1);
	write_all(port, &length, sizeof(length));
	write_all(port, data, size);
}

/* Sends what the pipe holds now: a job left in the background may never stop writing. */
static void forward(int pipe_fd, char type)
{
	static char buffer[1 << 20]; /* a whole pipe, with 64 KiB pages too */
	ssize_t count = read(pipe_fd, buffer, sizeof(buffer));

	if (count > 0)
		send_frame(type, buffer, count);
}

static void exec_shell(const char *command, int as_user, int out, int error)
{
	int input = open(INPUT_FILE, O_RDONLY | O_CLOEXEC);

	if (input < 0)
		err(125, INPUT_FILE);
	sigprocmask(SIG_SETMASK, &no_signals, NULL);
	setsid();
	dup2(input, STDIN_FILENO);
	dup2(out, STDOUT_FILENO);
	dup2(error, STDERR_FILENO);
	if (as_user && (setgroups(0, NULL) || setgid(USER_ID) || setuid(USER_ID)))
		err(125, "cannot leave root");
	setenv("HOME", as_user ? "/home/user" : "/root", 1);
	execl("/bin/sh", "sh", "-c", command, NULL);
	err(125, "/bin/sh");
}

/* Reaps orphans too. Returns the shell's status as a shell would, or -1 while it runs. */
static int reap(pid_t shell)
{
	int result = -1;
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
		if (pid == shell)
			result = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
	}
	return result;
}

static void open_pipe(int ends[2])
{
	if (pipe2(ends, O_CLOEXEC) || fcntl(ends[0], F_SETFL, O_NONBLOCK))
		err(1, "pipe");
}

/* A background job keeps its pipe, since closing ours would kill it at its next write. */
static void finish_pipe(int ends[2], char type)
{
	struct pollfd reader = { .fd = ends[0] };

	forward(ends[0], type);
	close(ends[1]);
	if (poll(&reader, 1, 0) > 0)
		close(ends[0]);
}

static void run(const char *command, int as_user)
{
	int out[2], error[2];
	unsigned char verdict;
	int status = -1;
	pid_t shell;

	open_pipe(out);
	open_pipe(error);
	shell = fork();
	if (shell < 0)
		err(1, "fork");
	if (!shell)
		exec_shell(command, as_user, out[1], error[1]);

	while (status < 0) {
		struct pollfd fds[] = {
			{ .fd = out[0], .events = POLLIN },
			{ .fd = error[0], .events = POLLIN },
		};

		ppoll(fds, 2, NULL, &no_signals);
		forward(out[0], FRAME_STDOUT);
		forward(error[0], FRAME_STDERR);
		status = reap(shell);
	}
	finish_pipe(out, FRAME_STDOUT);
	finish_pipe(error, FRAME_STDERR);
	verdict = status;
	send_frame(FRAME_STATUS, &verdict, 1);
}

static void save_input(const char *data, size_t size)
{
	int fd;

	unlink(INPUT_FILE);
	fd = open(INPUT_FILE, O_WRONLY | O_CREAT, 0644);
	write_all(fd, data, size);
	close(fd);
}

static void serve_frame(void)
{
	uint32_t size;
	char *data;
	char type;

	receive(&type, 1);
	receive(&size, sizeof(size));
	size = ntohl(size);
	data = calloc((size_t)size + 1, 1);
	if (!data)
		err(1, "a frame of %u bytes", size);
	receive(data, size);
	if (type == FRAME_INPUT)
		save_input(data, size);
	else
		run(data, type == FRAME_RUN_AS_USER);
	free(data);
}

static void interrupt_poll(int signal_number)
{
}

int main(int argc, char **argv)
{
	struct termios modes;
	sigset_t children;

	if (argc != 2)
		errx(1, "usage: agent PORT");
	/* A virtio port has its file a moment before it can be opened. */
	while ((port = open(argv[1], O_RDWR | O_NOCTTY | O_CLOEXEC)) < 0 && errno == ENXIO)
		usleep(10000);
	if (port < 0)
		err(1, "%s", argv[1]);
	if (!tcgetattr(port, &modes)) {
		cfmakeraw(&modes);
		tcsetattr(port, TCSANOW, &modes);
	}

	sigemptyset(&no_signals);
	sigemptyset(&children);
	sigaddset(&children, SIGCHLD);
	sigprocmask(SIG_BLOCK, &children, NULL);
	signal(SIGCHLD, interrupt_poll);

	send_frame(FRAME_READY, NULL, 0);
	for (;;)
		serve_frame();
}
