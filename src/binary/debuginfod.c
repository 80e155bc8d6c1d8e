/* libdebuginfod brings libcurl with it, so it is loaded only for those who ask for it. */
#include "binary/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>

#include "base/log.h"

#define LOOK_UP(library, function) ((__typeof__(&(function)))dlsym(library, #function))

static void *load_library(void)
{
	static void *library;
	static bool tried;

	if (!tried) {
		tried = true;
		library = dlopen(DEBUGINFOD_SONAME, RTLD_NOW);
		if (!library)
			log_warning("cannot use DEBUGINFOD_URLS: %s", dlerror());
	}
	return library;
}

int debuginfod_open(const struct build_id *id, bool debug_file)
{
	const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR);
	void *library = urls && *urls && id->size ? load_library() : NULL;
	debuginfod_client *client = library ? LOOK_UP(library, debuginfod_begin)() : NULL;

	if (!client)
		return -ENOENT;
	log_progress("asking debuginfod for %s", debug_file ? "a debug file" : "a binary");

	int fd = (debug_file ? LOOK_UP(library, debuginfod_find_debuginfo)
			     : LOOK_UP(library, debuginfod_find_executable))(client, id->bytes,
									     id->size, NULL);

	log_progress_end();
	LOOK_UP(library, debuginfod_end)(client);
	return fd;
}
