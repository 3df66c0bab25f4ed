// The constants with which the host specialises one of our own modules. Include this first.
//
// A kernel declares one with a line of this form, in its own file or in a header:
//
//     #define ITEMS CONSTANT(items)
//
// build.rs finds those lines, and gives the host a struct with a field of each name. The struct
// also has `sub_group_size` if a kernel has the attribute REQUIRE_SUB_GROUP_SIZE, and `group_size`
// if one has REQUIRE_GROUP_SIZE.
//
// In SPIR-V they are specialisation constants, so one module serves every tile shape and operator.
// They cannot size an array or appear in `#if`, but the driver folds them before it unrolls loops.
// Compiled from source, they are macros.
#ifndef XESYNC_CONSTANTS_H
#define XESYNC_CONSTANTS_H

#ifdef XESYNC_SPIRV
uint __attribute__((overloadable)) __spirv_SpecConstant(int id, uint fallback);
#define CONSTANT(name) __spirv_SpecConstant(CONSTANT_ID_##name, 0u)
// The host writes the real sizes over those in these attributes.
#define REQUIRE_SUB_GROUP_SIZE XESYNC_REQUIRE_SUB_GROUP(16)
#define REQUIRE_GROUP_SIZE __attribute__((reqd_work_group_size(256, 1, 1)))
#else
#define CONSTANT(name) CONSTANT_##name
#define REQUIRE_SUB_GROUP_SIZE XESYNC_REQUIRE_SUB_GROUP(XESYNC_SUB_GROUP_SIZE)
#define REQUIRE_GROUP_SIZE __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1)))
#endif

// These two come first in every module: src/runtime/spirv.rs knows them by their places.
#define XESYNC_SUB_GROUP_SIZE CONSTANT(sub_group_size)
#define GROUP_SIZE CONSTANT(group_size)
#define SUB_GROUPS (GROUP_SIZE / XESYNC_SUB_GROUP_SIZE)

#include "xesync/vendor.h"

#endif
