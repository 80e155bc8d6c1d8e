/* doze WORK_US SLEEP_MS: works and sleeps by turns for ever, as a quiet service does. */
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static volatile unsigned int sink, trips_wanted = 40;

__attribute__((noinline)) static void mix(unsigned int trips)
{
	for (unsigned int i = 0; i < trips; i++)
		sink = sink * 31 + i;
}

__attribute__((noinline)) static void work(long us)
{
	for (clock_t end = clock() + us; clock() < end;)
		for (unsigned int i = 0; i < 1000; i++)
			mix(trips_wanted);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	for (;;) {
		work(strtol(argv[1], NULL, 10));
		usleep(1000 * strtol(argv[2], NULL, 10));
	}
}
