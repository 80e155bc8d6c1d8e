/* Commands for the user to paste. */
#pragma once

/* One word for a shell, quoted only if it must be, in printable ASCII. The caller frees. */
char *shell_word(const char *text);
