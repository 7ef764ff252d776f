#include "python/src/binding.hpp"

#include "app/command_line.hpp"
#include "python/src/cuda_driver.hpp"

#include <act/backends.hpp>
#include <act/error.hpp>

#include <atomic>
#include <future>

namespace act::python {
namespace {

void raise_in_python(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const char* kind = dynamic_cast<const OptionError*>(&error) != nullptr ? "OptionError" : "Error";
    const nb::object type = nb::module_::import_("chirplet._errors").attr(kind);
    PyErr_SetObject(type.ptr(), python_text(error.what()).ptr());
  }
}

nb::list describe_flags() {
  app::TransformSettings settings;
  app::Flags flags;
  app::declare_transform_flags(flags, settings);
  nb::list all;
  for (const app::Flag& flag : flags.all()) {
    all.append(
        nb::make_tuple(flag.names, flag.kind == app::Flag::Kind::toggle ? "" : flag.value_name, flag.help, flag.group));
  }
  return all;
}

nb::list describe_backends() {
  nb::list all;
  for (const BackendStatus& one : backends()) {
    all.append(nb::make_tuple(one.name, one.description, one.available, python_text(one.detail)));
  }
  return all;
}

int run_program(const std::vector<nb::bytes>& words) {
  std::vector<const char*> argv = {"act"};
  for (const nb::bytes& word : words) argv.push_back(word.c_str());
  const nb::gil_scoped_release released;
  return app::run_command_line(static_cast<int>(argv.size()), argv.data());
}

}  // namespace

void run_interruptibly(const std::function<void(const Checkpoint&)>& work) {
  // Not a std::exception, so that nothing on its way takes it for one input's failure.
  struct Interrupted {};
  std::atomic<bool> interrupted = false;
  const Checkpoint checkpoint = [&] {
    if (interrupted) throw Interrupted();
  };
  // Only the thread that Python called us on can run its signal handlers, so it must stay free.
  std::future<void> done = std::async(std::launch::async, [&] { work(checkpoint); });
  const auto has_ended = [&] {
    const nb::gil_scoped_release released;
    return done.wait_for(std::chrono::milliseconds(50)) == std::future_status::ready;
  };
  while (!has_ended()) {
    if (PyErr_CheckSignals() == 0) continue;
    interrupted = true;
    {
      const nb::gil_scoped_release released;
      done.wait();
    }
    throw nb::python_error();
  }
  done.get();
}

nb::str python_text(const std::string& text) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "surrogateescape"));
}

nb::list python_texts(const std::vector<std::string>& texts) {
  nb::list all;
  for (const std::string& text : texts) all.append(python_text(text));
  return all;
}

FlagValues decoded(const EncodedFlags& flags) {
  FlagValues values;
  for (const auto& flag : flags) values.emplace_back(flag.first, std::string(flag.second.c_str(), flag.second.size()));
  return values;
}

}  // namespace act::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param): nanobind's signature
  using namespace act::python;
  nb::set_leak_warnings(false);
  nb::register_exception_translator(raise_in_python);
  module.attr("version") = ACT_VERSION;
  module.def("transform_flags", describe_flags);
  module.def("backends", describe_backends);
  module.def("gpu_count", gpu_count);
  module.def("run_program", run_program);
  bind_result(module);
  bind_plan(module);
  bind_batch(module);
}
