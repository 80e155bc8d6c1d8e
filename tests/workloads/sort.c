/* Selection-sorts 500 numbers over and over: the inner loop averages 250 trips. */
#include <stdlib.h>
#include <time.h>

#define COUNT 500

static void selection_sort(int *numbers, int count)
{
	for (int i = 0; i < count - 1; i++) {
		int least = i;

		for (int j = i + 1; j < count; j++)
			if (numbers[j] < numbers[least])
				least = j;

		int first = numbers[i];

		numbers[i] = numbers[least];
		numbers[least] = first;
	}
}

/* sort [SECONDS] */
int main(int argc, char **argv)
{
	time_t end = time(NULL) + (argc > 1 ? strtol(argv[1], NULL, 10) : 11);
	int numbers[COUNT];

	while (time(NULL) <= end) {
		for (int i = 0; i < COUNT; i++)
			numbers[i] = rand();
		selection_sort(numbers, COUNT);
	}
	return 0;
}
