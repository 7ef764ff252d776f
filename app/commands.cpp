#include "app/command.hpp"

#include <cstdio>

namespace act::app {

std::vector<std::unique_ptr<Command>> make_commands() {
  std::vector<std::unique_ptr<Command>> commands;
  commands.push_back(make_info_command());
  return commands;
}

std::string printable(std::string text) {
  for (char& letter : text) {
    if (static_cast<unsigned char>(letter) < ' ' || letter == '\x7f') letter = ' ';
  }
  return text;
}

void print_message(const std::string& message) { std::fprintf(stderr, "act: %s\n", printable(message).c_str()); }

}  // namespace act::app
