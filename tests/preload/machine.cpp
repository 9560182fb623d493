#include "tests/preload/machine.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>

#include "tests/support/files.h"
#include "tests/support/json.h"

namespace gemmshim::test {
namespace {

Fields parse_record(const std::string& line) {
  const JsonValue record = parse_json(line);
  Fields fields;
  for (const auto& [key, value] : record.GetObject()) fields[text_of(key)] = text_of(value);
  return fields;
}

}  // namespace

std::vector<Fields> Logged::of_type(const std::string& type) const {
  std::vector<Fields> found;
  std::ranges::copy_if(records, std::back_inserter(found),
                       [&](const Fields& record) { return record.at("type") == type; });
  return found;
}

Words Logged::joined(const std::string& prefix, const Words& fields) const {
  std::map<std::pair<long, long>, Fields> ordered;
  for (const std::string& type : {prefix + "call", prefix + "time"}) {
    for (const Fields& record : of_type(type)) {
      Fields& call = ordered[{std::stol(record.at("pid")), std::stol(record.at(prefix + "seq"))}];
      EXPECT_EQ(call.empty(), type == prefix + "call") << "seq " << record.at(prefix + "seq");
      for (const auto& [key, value] : record) call[key] = value;
    }
  }
  Words lines;
  for (const auto& [order, call] : ordered) {
    std::string line;
    for (const std::string& field : fields)
      line += (line.empty() ? "" : " ") + (call.contains(field) ? call.at(field) : "-");
    lines.push_back(line);
  }
  return lines;
}

Logged run_logged(Command command, int exit_status) {
  Machine target = machine();
  const TempDir folder;
  const std::string log = folder.file("calls.jsonl");
  std::string& program = command.arguments.front();
  if (program.find('/') == std::string::npos) program = target.programs + "/" + program;
  command.environment.merge(target.environment);
  command.environment.merge(Environment{{"GEMMSHIM_LOG", log}, {"LD_PRELOAD", "SHIM"}, {"OPENBLAS_NUM_THREADS", "1"}});
  std::string& preload = command.environment["LD_PRELOAD"];
  if (const std::size_t at = preload.find("SHIM"); at != std::string::npos) preload.replace(at, 4, target.shim);

  Logged logged{run(command)};
  EXPECT_EQ(logged.exit_status, exit_status) << static_cast<const Outcome&>(logged);
  if (std::filesystem::exists(log)) {
    for (const std::string& line : split_lines(read_file(log))) logged.records.push_back(parse_record(line));
  }
  return logged;
}

Logged run_steps(Words steps, Environment environment, int exit_status) {
  // cuBLAS uses tensor cores only for products of some size.
  steps.insert(steps.begin(), {"preload_steps", machine().has_gpu ? "side=512" : "side=8"});
  return run_logged({std::move(steps), std::move(environment)}, exit_status);
}

Logged run_half_products(Words products, Environment environment) {
  products.insert(products.begin(), "preload_half_products");
  return run_logged({std::move(products), std::move(environment)});
}

}  // namespace gemmshim::test
