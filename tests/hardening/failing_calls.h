#pragma once

#include <ferrule/runtime/backend.h>

#include <string>
#include <string_view>
#include <vector>

#include "tests/support/heap/fuse.h"

namespace ferrule::testing {

// The cpu back end's functions, of which those that return a status can be made to fail.
Backend backend_with_failing_calls();
// Those that it has been asked for so far.
std::vector<std::string> fallible_symbols();

// Each call of the chosen function is an attempt, and once one has failed, so is every call.
Fuse& call_fuse();
void choose_symbol(std::string_view symbol);

// What the chosen function has failed with since this was last asked, or 0.
int take_failed_status();

}  // namespace ferrule::testing
