/* Opening files at paths that others chose. */
#pragma once

/*
 * Opens a regular file for reading, and never so much as opens a device or a pipe. Unless root_fd
 * is -1, the path and every link in it stay inside that folder. Returns a negative errno, silently.
 */
int open_regular(int root_fd, const char *path);

/* The same for a folder, opened with O_PATH. */
int open_folder(int root_fd, const char *path);
