// Assertions for the test programs, in C and C++.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xesync.h>

#define EXPECT(condition) expect(!!(condition), __LINE__, #condition)
#define OK(call) EXPECT((call) == XESYNC_OK)
// The call fails with `status`, and a message that has `words` in it.
#define FAILS(call, status, words) EXPECT((call) == (status) && strstr(xesync_last_error(), words))
#define INVALID(call, words) FAILS(call, XESYNC_ERROR_INVALID_ARGUMENT, words)

static void expect(int holds, int line, const char *condition) {
    if (!holds) {
        fprintf(stderr, "line %d: %s\nlast error: %s\n", line, condition, xesync_last_error());
        exit(1);
    }
}
