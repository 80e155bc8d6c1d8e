/* Spends most of its branches in count_words(), and most of the rest in checksum(). */
#include <stdio.h>
#include <stdlib.h>

#define SIZE 200

__attribute__((noinline)) static unsigned int count_words(const char *text)
{
	unsigned int words = 0;

	while (*text) {
		while (*text == ' ')
			text++;
		words += *text != 0;
		while (*text && *text != ' ')
			text++;
	}
	return words;
}

__attribute__((noinline)) static unsigned int checksum(const char *text, unsigned int size)
{
	unsigned int sum = 0;

	for (unsigned int i = 0; i < size; i++)
		sum = sum * 31 + text[i];
	return sum;
}

int main(void)
{
	static char text[SIZE + 1];
	unsigned int total = 0;

	for (int i = 0; i < SIZE; i++)
		text[i] = 'a';
	for (int round = 0; round < 1500000; round++) {
		text[rand() % SIZE] = rand() % 6 ? 'a' : ' ';
		total += count_words(text) + checksum(text, SIZE / 8 + round % 8);
	}
	printf("%u\n", total);
	return 0;
}
