#include "app/command.hpp"
#include "app/progress_bar.hpp"
#include "app/reconstruction.hpp"
#include "data/atomic_file.hpp"
#include "data/source.hpp"

#include <act/error.hpp>

#include <fmt/core.h>

namespace act::app {
namespace {

class ReconstructCommand final : public Command {
 public:
  [[nodiscard]] CommandHelp help() const override {
    return {
        "reconstruct",
        "Rebuild the signal from a result's atoms",
        {"act reconstruct sleep.h5 -o fit.csv", "act reconstruct sleep.h5 --freq 11:16 --width 0.1:1 -o spindles.npy"}};
  }

  void declare(Flags& flags) override {
    flags.positional("RESULT", "A .h5, .json or .csv file from 'act transform'", result_);
    flags.option("-o,--output", "OUT", "A .csv, .wav, .npy or .h5 file; - writes CSV to standard output", output_)
        .required = true;
    flags.option("--channels", "LIST", "Names or 1-based numbers; default: all", channels_);
    flags.option("--freq", "LO:HI", "Use only atoms within these frequencies, in Hz", settings_.frequency);
    flags.option("--width", "LO:HI", "Use only atoms within these widths, in s", settings_.width);
    flags.option("--chirp", "LO:HI", "Use only atoms within these chirps, in Hz/s", settings_.chirp);
    flags.custom("--trend", "on|off", "Add offset and drift back; default: on when every atom is used",
                 [this](const std::string& text) {
                   if (text != "on" && text != "off") throw OptionError("'" + text + "' is not one of on, off");
                   settings_.trend = text == "on";
                 });
    flags.toggle("--whitened", "Leave a whitened result in whitened units", settings_.keep_whitened);
    flags.option("--dictionary", "FILE", "Your own atoms, if they have moved or the result is a CSV",
                 settings_.dictionary);
    flags.option("--rate", "HZ", "The sample rate, for a CSV with no rate_hz column", rate_);
    flags.toggle("-q,--quiet", "No progress and no summary", quiet_);
  }

  int run() override {
    data::refuse_to_overwrite(result_, output_);
    const auto reader = data::open_result(result_, rate_);
    const data::ResultInfo& info = reader->info();
    if (info.channels.empty()) throw Error(result_ + ": it holds no atoms, and so names no channel");
    if (info.source != "-") data::refuse_to_overwrite(info.source, output_);
    for (const std::string& atoms : {info.dictionary, settings_.dictionary}) data::refuse_to_overwrite(atoms, output_);
    if (!channels_.empty()) settings_.channels = data::select_channels(as_source(info), channels_);
    if (info.atoms_only) {
      print_message(result_ + ": warning: a CSV holds atoms alone; .h5 and .json also keep trends, gaps and whitening");
    }

    const auto writer = data::create_signal(output_, signal_tables(info, settings_));
    ProgressBar bar(!quiet_ && output_ != "-");
    const std::uint64_t used =
        reconstruct(*reader, settings_, *writer, [&](double done) { bar.update(done, output_); });
    bar.clear();
    for (const std::string& note : writer->commit()) print_message(output_ + ": warning: " + note);
    if (!quiet_) print_message(fmt::format("{}: rebuilt from {} of {} atoms", output_, used, info.atoms()));
    return 0;
  }

 private:
  [[nodiscard]] data::SourceInfo as_source(const data::ResultInfo& info) const {
    data::SourceInfo source;
    source.name = result_;
    for (const data::ResultChannel& channel : info.channels) source.channels.emplace_back().name = channel.name;
    return source;
  }

  std::string result_;
  std::string output_;
  std::vector<std::string> channels_;
  ReconstructSettings settings_;
  std::optional<double> rate_;
  bool quiet_ = false;
};

}  // namespace

std::unique_ptr<Command> make_reconstruct_command() { return std::make_unique<ReconstructCommand>(); }

}  // namespace act::app
