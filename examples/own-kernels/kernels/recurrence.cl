// A step (a, b) takes x to a * x + b. Scanning steps solves the recurrence.
#define XESYNC_SCAN_NAME recurrence
#define XESYNC_SCAN_TYPE float2
#define XESYNC_SCAN_OP(first, then) (float2)(first.x * then.x, first.y * then.x + then.y)
#define XESYNC_SCAN_IDENTITY (float2)(1.0f, 0.0f)
#include "xesync/device_scan.h"
