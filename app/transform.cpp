#include "app/command.hpp"
#include "app/pipeline.hpp"
#include "app/progress_bar.hpp"
#include "app/strongest_atoms.hpp"
#include "data/atomic_file.hpp"

#include <act/error.hpp>

#include <unistd.h>

#include <cstdio>

namespace act::app {
namespace {

class TransformCommand final : public Command {
 public:
  [[nodiscard]] CommandHelp help() const override {
    return {"transform",
            "Explain a recording as a few chirplets",
            {"act transform sleep.edf", "act transform sleep.edf --freq 11:16 --order auto -o spindles.csv",
             "act transform samples.npy --rate 256 --window 2s --order 5 -o atoms.h5",
             "act transform strain.hdf5 --whiten --freq 20:500", "device | act transform - --rate 256"}};
  }

  void declare(Flags& flags) override {
    flags.positional("INPUT", "A signal file, or - for standard input", input_);
    flags.option("-o,--output", "OUT", "A .csv, .json or .h5 file; - writes CSV to standard output", output_);
    flags.option("--top", "N", "How many atoms to print when there is no -o; default: 20", top_);
    flags.toggle("-q,--quiet", "No progress and no summary; warnings and errors still show", quiet_);
    declare_transform_flags(flags, settings_);
  }

  int run() override {
    if (input_ != "-" && data::is_result_file(input_)) {
      throw Error(input_ + ": it is a result, not a signal; 'act reconstruct' and 'act plot' take results");
    }
    // A pipe may never end, so its atoms are printed as they are found.
    if (!output_ && !top_ && input_ == "-") output_ = "-";
    if (output_) data::refuse_to_overwrite(input_, *output_);
    if (output_ && settings_.dictionary_file) data::refuse_to_overwrite(settings_.dictionary, *output_);

    // Made before the input is read, so that a name that cannot be written is refused at once.
    std::unique_ptr<data::ResultWriter> writer = output_ ? data::create_result(*output_) : nullptr;
    std::string table;
    if (!writer) writer = std::make_unique<StrongestAtoms>(top_.value_or(20), table);

    ProgressBar bar(!quiet_ && !(output_ == "-" && isatty(STDOUT_FILENO) != 0));
    Job job;
    job.input = input_;
    job.open_writer = [&] { return std::move(writer); };
    job.progress = [&](const Progress& progress) {
      if (!progress.total) return bar.update({}, clock_time(progress.seconds) + " fitted");
      bar.update(progress.seconds / *progress.total,
                 clock_time(progress.seconds) + " of " + clock_time(*progress.total));
    };
    job.done = [&](const data::ResultInfo& info) {
      bar.clear();
      report(info, table);
    };
    Pipeline(settings_).run({&job, 1});
    return 0;
  }

 private:
  void report(const data::ResultInfo& info, std::string table) const {
    for (const std::string& warning : info.warnings) print_message(input_ + ": warning: " + warning);
    if (output_) {
      if (!quiet_) print_message((*output_ == "-" ? input_ : *output_) + ": " + summary_line(info));
      return;
    }
    if (!quiet_) {
      if (!table.empty()) table += '\n';
      if (info.channels.size() > 1) table += channel_table(info) + '\n';
      table += summary_line(info) + '\n';
    }
    std::fputs(table.c_str(), stdout);
  }

  std::string input_;
  std::optional<std::string> output_;
  std::optional<std::size_t> top_;
  bool quiet_ = false;
  TransformSettings settings_;
};

}  // namespace

std::unique_ptr<Command> make_transform_command() { return std::make_unique<TransformCommand>(); }

}  // namespace act::app
