/* Something to measure: finds the pair of long words in a folder's files that are most alike. */
#include <ctype.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>

#define SEPARATE __attribute__((noinline))

enum { SHORTEST = 10, LONGEST = 31, MOST_WORDS = 2000 };

static char words[MOST_WORDS][LONGEST + 1];
static int word_count;

SEPARATE static void remember(const char *word)
{
	for (int i = 0; i < word_count; i++)
		if (strcmp(words[i], word) == 0)
			return;
	if (word_count < MOST_WORDS)
		memcpy(words[word_count++], word, strlen(word) + 1);
}

SEPARATE static int read_words(const char *path, const struct stat *status, int type)
{
	FILE *file = type == FTW_F && S_ISREG(status->st_mode) ? fopen(path, "r") : NULL;
	char word[LONGEST + 1];
	int length = 0, c;

	if (!file)
		return 0;
	while ((c = getc(file)) != EOF) {
		if ((isalpha(c) || c == '_') && length < LONGEST) {
			word[length++] = (char)c;
			continue;
		}
		word[length] = '\0';
		if (length >= SHORTEST)
			remember(word);
		length = 0;
	}
	fclose(file);
	return 0;
}

static int least(int a, int b)
{
	return a < b ? a : b;
}

SEPARATE static int edit_distance(const char *a, const char *b)
{
	int row[LONGEST + 1] = {0}, length = (int)strlen(b);

	for (int j = 0; j <= length; j++)
		row[j] = j;
	for (; *a; a++) {
		int diagonal = row[0]++;

		for (int j = 1; j <= length; j++) {
			int replaced = diagonal + (*a != b[j - 1]);

			diagonal = row[j];
			row[j] = least(replaced, least(row[j], row[j - 1]) + 1);
		}
	}
	return row[length];
}

SEPARATE static void print_most_alike(void)
{
	int best = LONGEST + 1, first = 0, second = 0;

	for (int i = 0; i < word_count; i++) {
		for (int j = 0; j < i; j++) {
			int distance = edit_distance(words[i], words[j]);

			if (distance < best) {
				best = distance;
				first = j;
				second = i;
			}
		}
	}
	printf("of %d long words, the most alike are %s and %s\n", word_count, words[first],
	       words[second]);
}

int main(int argc, char **argv)
{
	if (argc != 2 || ftw(argv[1], read_words, 16) != 0 || word_count < 2) {
		fputs("usage: words FOLDER, where FOLDER holds some text\n", stderr);
		return 1;
	}
	print_most_alike();
	return 0;
}
