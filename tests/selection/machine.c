// Preloaded, this shows a process the PCI bus and the GPU nodes of a made-up machine. They are
// ordinary files, at their usual paths under the folder that MADE_UP_MACHINE names.
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

// The path to use in place of `path`. If that is another, it is written in `room`.
static const char *moved(const char *path, char room[PATH_MAX]) {
    if (strstr(path, "/sys/bus/pci/") != path && strstr(path, "/dev/dri/") != path)
        return path;
    snprintf(room, PATH_MAX, "%s%s", getenv("MADE_UP_MACHINE"), path);
    return room;
}

DIR *opendir(const char *path) {
    char room[PATH_MAX];
    DIR *(*next)(const char *) = dlsym(RTLD_NEXT, "opendir");
    return next(moved(path, room));
}

ssize_t readlink(const char *path, char *target, size_t size) {
    char room[PATH_MAX];
    return readlinkat(AT_FDCWD, moved(path, room), target, size);
}

// A made-up file with no permissions is closed even to root.
static int open_in(int folder, const char *path, int flags, va_list rest) {
    char room[PATH_MAX];
    struct stat file;
    path = moved(path, room);
    if (path == room && stat(path, &file) == 0 && (file.st_mode & ACCESSPERMS) == 0) {
        errno = EACCES;
        return -1;
    }
    return syscall(SYS_openat, folder, path, flags,
                   __OPEN_NEEDS_MODE(flags) ? va_arg(rest, int) : 0);
}

int openat(int folder, const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    const int descriptor = open_in(folder, path, flags, rest);
    va_end(rest);
    return descriptor;
}

int open(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    const int descriptor = open_in(AT_FDCWD, path, flags, rest);
    va_end(rest);
    return descriptor;
}

int open64(const char *, int, ...) __attribute__((alias("open")));
