#include "tools/gemmshim/analysis/call_sites.h"

#include <elf.h>

#include <charconv>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <vector>

#include "shim/demangle.h"

namespace gemmshim::report {
namespace {

constexpr std::uint64_t kMaxSymbolTableBytes = std::uint64_t{256} << 20;
constexpr std::size_t kMaxNameBytes = 1024;

// Fewer than `count`, or none, where the file ends first.
template <class Item>
std::vector<Item> read_items(std::ifstream& file, std::uint64_t offset, std::size_t count) {
  std::vector<Item> items(count);
  file.clear();
  file.seekg(static_cast<std::streamoff>(offset));
  file.read(reinterpret_cast<char*>(items.data()), static_cast<std::streamsize>(count * sizeof(Item)));
  items.resize(static_cast<std::size_t>(file.gcount()) / sizeof(Item));
  return items;
}

std::string demangled_name(const std::string& path, std::uint64_t offset) {
  std::ifstream file(path, std::ios::binary);
  std::vector<char> name = read_items<char>(file, offset, kMaxNameBytes);
  name.push_back('\0');
  return demangled(name.data());
}

}  // namespace

CallSites::Functions CallSites::read_functions(const std::string& path) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) return {};  // opening a pipe would wait for ever
  std::ifstream file(path, std::ios::binary);
  const auto header = read_items<Elf64_Ehdr>(file, 0, 1);
  if (header.empty() || std::memcmp(header[0].e_ident, ELFMAG, SELFMAG) != 0) return {};
  if (header[0].e_ident[EI_CLASS] != ELFCLASS64) return {};

  Functions functions;
  const auto sections = read_items<Elf64_Shdr>(file, header[0].e_shoff, header[0].e_shnum);
  for (const Elf64_Shdr& table : sections) {
    if (table.sh_type != SHT_SYMTAB && table.sh_type != SHT_DYNSYM) continue;
    if (table.sh_link >= sections.size() || table.sh_size > kMaxSymbolTableBytes) continue;
    for (const Elf64_Sym& symbol : read_items<Elf64_Sym>(file, table.sh_offset, table.sh_size / sizeof(Elf64_Sym))) {
      if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_size == 0) continue;
      functions[symbol.st_value] = {symbol.st_size, sections[table.sh_link].sh_offset + symbol.st_name};
    }
  }
  return functions;
}

const std::string& CallSites::function(const std::string& caller) {
  const auto [entry, added] = names_.try_emplace(caller);
  const std::size_t plus = caller.rfind("+0x");
  if (!added || plus == std::string::npos) return entry->second;

  std::uint64_t address = 0;
  std::from_chars(caller.data() + plus + 3, caller.data() + caller.size(), address, 16);
  --address;  // a return address may lie just past its function
  const std::string path = caller.substr(0, plus);
  if (!files_.contains(path)) files_[path] = read_functions(path);
  const Functions& functions = files_[path];
  auto next = functions.upper_bound(address);
  if (next != functions.begin()) {
    const auto& [start, found] = *--next;
    if (address - start < found.size) entry->second = demangled_name(path, found.name_offset);
  }
  return entry->second;
}

std::string CallSites::brief(const std::string& caller) {
  std::string place = caller.substr(caller.rfind('/') + 1);
  const std::string& name = function(caller);
  if (name.empty()) return place;
  return without_arguments(name) + " (" + place.substr(0, place.rfind("+0x")) + ")";
}

std::string without_arguments(std::string_view function) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  std::string name;
  int template_depth = 0;
  for (; !function.empty(); function.remove_prefix(1)) {
    while (function.starts_with(kAnonymous) && function.size() > kAnonymous.size()) {
      function.remove_prefix(kAnonymous.size());
    }
    const char next = function.front();
    if (name.ends_with("operator")) return name.append(function.substr(0, function.find('(', 1)));
    template_depth += next == '<' ? 1 : next == '>' ? -1 : 0;
    if (template_depth > 0 || next == '>') continue;
    if (next == '(') break;
    name += next;
    if (next == ' ') name.clear();  // a space ends the return type
  }
  return name;
}

}  // namespace gemmshim::report
