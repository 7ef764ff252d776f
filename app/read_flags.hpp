// The flags that say how to read a signal file, shared by every subcommand that reads one.
#pragma once

#include "app/flags.hpp"
#include "data/source.hpp"

namespace act::app {

/// Declares --rate and the flags that settle an ambiguous file, under a heading of their own.
void declare_read_flags(Flags& flags, data::ReadOptions& options);

}  // namespace act::app
