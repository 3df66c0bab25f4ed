// The constants with which the host specialises one of our own modules. Include this first.
//
// In SPIR-V they are specialisation constants, so one module serves every tile shape and operator.
// They cannot size an array or appear in `#if`, but the driver folds them before it unrolls loops.
// Compiled from source, they are macros.
#ifndef XESYNC_CONSTANTS_H
#define XESYNC_CONSTANTS_H

#ifdef XESYNC_SPIRV
uint __attribute__((overloadable)) __spirv_SpecConstant(int id, uint fallback);
#define CONSTANT(id) __spirv_SpecConstant(id, 0u)
// The host writes constants 0 and 1 over the sizes in these attributes.
#define REQUIRE_SUB_GROUP_SIZE XESYNC_REQUIRE_SUB_GROUP(16)
#define REQUIRE_GROUP_SIZE __attribute__((reqd_work_group_size(256, 1, 1)))
#else
#define CONSTANT(id) CONSTANT_##id
#define REQUIRE_SUB_GROUP_SIZE XESYNC_REQUIRE_SUB_GROUP(CONSTANT_0)
#define REQUIRE_GROUP_SIZE __attribute__((reqd_work_group_size(CONSTANT_1, 1, 1)))
#endif

#define XESYNC_SUB_GROUP_SIZE CONSTANT(0)
#define GROUP_SIZE CONSTANT(1)
#define SUB_GROUPS (GROUP_SIZE / XESYNC_SUB_GROUP_SIZE)

#include "xesync/vendor.h"

#endif
