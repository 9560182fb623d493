// The frame of the small programs beside the benchmark.
#pragma once

#include <CLI/CLI.hpp>
#include <iostream>

namespace gemmshim {

// `add_options` gets the parser, and `work` gives the exit status. Bad usage or an exception gives 2.
template <class AddOptions, class Work>
int run_tool(const char* name, const char* purpose, int argc, char** argv, AddOptions add_options, Work work) try {
  CLI::App app(purpose, name);
  add_options(app);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return work();
} catch (const std::exception& error) {
  std::cerr << name << ": " << error.what() << '\n';
  return 2;
}

}  // namespace gemmshim
