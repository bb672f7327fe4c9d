// The name that a wrong one is most likely a slip for.
#include "qdot.h"

#include <string.h>

enum { LONGEST_NAME = 64 };

static int least(int a, int b) { return a < b ? a : b; }
static bool alike(char a, char b) { return a == b || ((a ^ b) == 0x20 && (a | b) >= 'a' && (a | b) <= 'z'); }

// The number of single-letter edits and swaps, three rows at a time; a change of case alone costs nothing.
static int edit_distance(const char *a, const char *b) {
  int n = (int)strnlen(a, LONGEST_NAME), m = (int)strnlen(b, LONGEST_NAME);
  int rows[3][LONGEST_NAME + 1] = {{0}};
  for (int j = 0; j <= m; j++) rows[0][j] = j;
  for (int i = 1; i <= n; i++) {
    int *row = rows[i % 3];
    const int *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
    row[0] = i;
    for (int j = 1; j <= m; j++) {
      row[j] = least(least(above[j], row[j - 1]) + 1, above[j - 1] + !alike(a[i - 1], b[j - 1]));
      if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) && alike(a[i - 2], b[j - 1]))
        row[j] = least(row[j], two_above[j - 2] + 1);
    }
  }
  return rows[n % 3][m];
}

const char *qdot_suggest(const char *name, const char *const *candidates, int count) {
  int length = (int)strnlen(name, LONGEST_NAME);
  int best_distance = least(length - 1, (length + 2) / 3) + 1;
  const char *best = NULL;
  for (int i = 0; i < count; i++) {
    int distance = edit_distance(name, candidates[i]);
    if (distance < best_distance) {
      best = candidates[i];
      best_distance = distance;
    }
  }
  return best;
}
