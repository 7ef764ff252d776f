// What the binding files share. The module is private: the package's Python files are the interface.
#pragma once

#include "python/src/transformer.hpp"

#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace act::python {

namespace nb = nanobind;

void bind_batch(nb::module_& module);
void bind_plan(nb::module_& module);
void bind_result(nb::module_& module);

/// Runs the work without the GIL. After Ctrl-C its next checkpoint ends it, and KeyboardInterrupt is raised.
void run_interruptibly(const std::function<void(const Checkpoint&)>& work);

/// Text that may hold a file's name, which need not be UTF-8.
nb::str python_text(const std::string& text);
nb::list python_texts(const std::vector<std::string>& texts);

/// Values come as bytes, for the same reason.
using EncodedFlags = std::vector<std::pair<std::string, nb::bytes>>;
FlagValues decoded(const EncodedFlags& flags);

}  // namespace act::python
