// What a file of emulated operators includes.
//
// `Work Name(...)`, at the start of a line in namespace emu::ops, implements aclnnName. Its
// parameters are those of the API's first phase; the generator exports it. The function is that
// phase: it refuses what CANN's source refuses beyond the table's dtypes, ranks and formats, and
// returns the computation.
#pragma once

#include "emulator/engine/dense.h"
#include "emulator/engine/parallel.h"
#include "generated/emulator_ops.h"
