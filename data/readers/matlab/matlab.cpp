// MATLAB's files of versions 4 to 7, through matio. Version 7.3 is HDF5.
#include <act/error.hpp>

#include <fmt/core.h>
#include <matio.h>

#include <array>
#include <climits>
#include <mutex>

#include "data/readers/array.hpp"
#include "data/readers/limits.hpp"
#include "data/readers/packed/packed.hpp"
#include "data/text.hpp"

namespace act::io {
namespace {

constexpr std::size_t header_bytes = 128;

thread_local std::string complaint;

/// The same file with no variable compressed. The library would unpack one from its start for every block.
Input uncompressed(const Input& input) {
  constexpr std::uint64_t compressed_type = 15;
  const bool is_big_endian = input.bytes_at(header_bytes - 2, 2) == "MI";
  Input plain = input.part(0, header_bytes);
  std::optional<Inflater> inflater;
  std::uint64_t next = header_bytes;
  std::uint64_t given = 0;
  return Input([&](std::span<char> buffer) {
    for (;;) {
      if (const std::size_t count = inflater ? (*inflater)(buffer) : plain.read_some(buffer)) {
        check_growth(next, given += count);
        return count;
      }
      const std::uint64_t size = input.integer_at(next + 4, 4, is_big_endian);
      if (next + 8 + size > input.size() && next < input.size()) throw Error("the file is cut short");
      if (size == 0) return std::size_t{0};
      plain = input.part(next, 8 + size);
      inflater.reset();
      if (input.integer_at(next, 4, is_big_endian) == compressed_type) inflater.emplace(plain.part(8));
      next += 8 + size;
    }
  });
}

/// Checks that the elements of a file, or of a matrix in it, fit there and are as many as it says. The library trusts
/// both, and crashes on a damaged structure.
void check_elements(const Input& body, bool is_big_endian, int depth) {
  enum Class { cell = 1, structure = 2, text = 4 };
  constexpr std::uint64_t matrix_type = 14;
  const auto word = [&](const Input& bytes, std::uint64_t at) { return bytes.integer_at(at, 4, is_big_endian); };
  const auto require = [](bool holds) {
    if (!holds) throw Error("the file is damaged: the size of a variable does not fit its contents");
  };
  require(depth < 64);
  std::vector<Input> leading;  // flags, extents, name, and for a structure the width of its fields' names, and those
  double matrices = 0;
  for (std::uint64_t at = 0; at + 8 <= body.size();) {
    const std::uint64_t tag = word(body, at);
    const bool is_small = tag >> 16 != 0;
    const std::uint64_t size = is_small ? tag >> 16 : word(body, at + 4);
    const Input element = body.part(at + (is_small ? 4 : 8), size);
    require(element.size() == size && (!is_small || size <= 4));
    if (tag == matrix_type) {
      check_elements(element, is_big_endian, depth + 1);
      ++matrices;
    }
    if (leading.size() < 5) leading.push_back(element);
    at += is_small ? 8 : 8 + (depth == 0 ? size : (size + 7) / 8 * 8);
  }
  if (depth == 0 || leading.empty()) return;
  // The library looks for the flags and the extents at fixed places.
  require(word(body, 0) == MAT_T_UINT32 && leading[0].size() == 8);
  const std::uint64_t kind = word(leading[0], 0) & 0xFF;
  if (kind == MAT_C_OPAQUE) return;
  require(leading.size() >= 2 && word(body, 16) >> 16 == 0 && leading[1].size() % 4 == 0);
  double count = 1;
  for (std::uint64_t at = 0; at < leading[1].size(); at += 4) count *= static_cast<double>(word(leading[1], at));
  if (kind == cell || kind == MAT_C_FUNCTION) require(matrices == count);
  if (kind == text) require(count <= static_cast<double>(body.size() + max_small_values));
  if (kind >= MAT_C_DOUBLE && kind <= MAT_C_UINT64) require(count <= static_cast<double>(body.size()));
  if (kind != structure) return;
  require(leading.size() == 5);
  const std::uint64_t fields = leading[4].size() / std::max<std::uint64_t>(word(leading[3], 0), 1);
  require(matrices == count * static_cast<double>(fields));
}

Input checked_version_5(const Input& input) {
  Input plain = uncompressed(input);
  check_elements(plain.part(header_bytes), input.bytes_at(header_bytes - 2, 2) == "MI", 0);
  return plain;
}

/// The size of the version 4 variable that starts so, or 0. There is no mark, so all of its header must make sense: a
/// type, two extents, a flag and a name.
std::uint64_t version_4_bytes(std::string_view start) {
  for (const bool is_big_endian : {false, true}) {
    std::array<double, 5> fields{};
    if (start.size() > 20)
      StoredType{StoredType::Kind::unsigned_integer, 4, is_big_endian}.decode(start.data(), fields);
    const auto [type, rows, columns, is_complex, name_bytes] = fields;
    const auto code = static_cast<std::int64_t>(type) - (is_big_endian ? 1000 : 0);
    if (code < 0 || code > 52 || code % 10 > 2 || is_complex > 1 || rows * columns > 0x1p40 || name_bytes < 2 ||
        name_bytes > 64)
      continue;
    const std::string_view name = start.substr(20, static_cast<std::size_t>(name_bytes));
    const auto is_plain = [](char c) { return c == '_' || is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z'); };
    if (!name.ends_with('\0') || is_digit(name[0]) || !std::ranges::all_of(name.substr(0, name.size() - 1), is_plain))
      continue;
    constexpr std::array widths{8, 4, 4, 2, 2, 1};
    return static_cast<std::uint64_t>(20 + name_bytes + rows * columns * (1 + is_complex) * widths.at(code / 10));
  }
  return 0;
}

/// The library does not notice when a variable ends with the file.
const Input& checked_version_4(const Input& input) {
  std::uint64_t end = 0;
  while (const std::uint64_t bytes = version_4_bytes(input.bytes_at(end, 128))) end += bytes;
  if (end != input.size()) throw Error("the file is cut short or damaged");
  return input;
}

std::uint64_t count_of(const matvar_t& variable) {
  if (variable.dims == nullptr || variable.rank < 1) return 0;
  return StoredArray{{variable.dims, variable.dims + variable.rank}, false, {}}.count();
}

bool holds_numbers(const matvar_t& variable) {
  return variable.class_type >= MAT_C_DOUBLE && variable.class_type <= MAT_C_UINT64;
}

class MatFile {
 public:
  explicit MatFile(Input input) : input_(std::move(input)) {
    static std::once_flag once;
    std::call_once(once, [] { Mat_LogInitFunc("act", [](int, char* text) { complaint = text; }); });
    complaint.clear();
    file_.reset(Mat_Open(input_.path().c_str(), MAT_ACC_RDONLY));
    if (!file_) fail("it");
    while (matvar_t* const variable = Mat_VarReadNextInfo(file_.get())) {
      variables_.emplace_back(variable, Mat_VarFree);
      if (variable->name != nullptr && *variable->name != '\0') add(variable, variable->name, "", 0);
    }
    if (arrays.empty() && !complaint.empty()) fail("it");
  }

  /// Numbers that follow one another in the file, two for each complex one.
  void read(matvar_t& variable, std::uint64_t first, std::span<double> values) {
    const std::size_t count = values.size() / (variable.isComplex != 0 ? 2 : 1);
    std::vector<double> parts(variable.isComplex != 0 ? values.size() : 0);
    mat_complex_split_t halves{parts.data(), parts.data() + parts.size() / 2};
    // The library converts what is stored to the variable's class.
    variable.class_type = MAT_C_DOUBLE;
    complaint.clear();
    if (Mat_VarReadDataLinear(file_.get(), &variable, parts.empty() ? static_cast<void*>(values.data()) : &halves,
                              static_cast<int>(first), 1, static_cast<int>(count)) != 0 ||
        !complaint.empty()) {
      fail("its numbers");
    }
    for (std::size_t i = 0; i < parts.size(); ++i) values[i] = parts[i / 2 + i % 2 * count];
  }

  Attribute small_value(matvar_t* variable) {
    const std::uint64_t count = variable == nullptr ? 0 : count_of(*variable);
    Attribute value;
    if (count == 0 || count > max_small_values || variable->isComplex != 0) return value;
    if (holds_numbers(*variable)) {
      value.numbers.resize(count);
      read(*variable, 0, value.numbers);
    } else if (variable->class_type == MAT_C_CHAR &&
               (variable->data != nullptr || Mat_VarReadDataAll(file_.get(), variable) == 0) &&
               variable->data != nullptr) {
      const StoredType type{StoredType::Kind::unsigned_integer,
                            std::max<std::size_t>(Mat_SizeOf(variable->data_type), 1)};
      const char* const bytes = static_cast<const char*>(variable->data);
      if (variable->data_type == MAT_T_UTF8 && variable->dims[0] == 1) return {{}, {{bytes, variable->nbytes}}};
      std::vector<double> codes(variable->nbytes / type.bytes);
      type.decode(bytes, codes);
      value.texts = texts_from_codes(codes, variable->dims[0], true);
    }
    return value;
  }

  std::map<std::string, matvar_t*> arrays;
  std::map<std::string, std::vector<matvar_t*>> lists;  ///< as Variables::items has them

 private:
  [[noreturn]] static void fail(const std::string& what) {
    throw Error("cannot read " + what + ": " + (complaint.empty() ? "the file is damaged" : printable(complaint)));
  }

  /// Cells, and the members of an array of structures, are numbered from 1: "data/trial/1". `list` is the same path
  /// without the last such number.
  void add(matvar_t* variable, const std::string& path, const std::string& list, int depth) {
    const bool is_cell = variable != nullptr && variable->class_type == MAT_C_CELL;
    if (!is_cell || !list.empty()) lists[list.empty() ? path : list].push_back(variable);
    if (variable == nullptr || depth > 16) return;
    const std::uint64_t count = count_of(*variable);
    if (holds_numbers(*variable) && count > 0) {
      if (count > std::min<std::uint64_t>(input_.size(), INT_MAX))
        throw Error(excerpt(path) + " is cut short or damaged");
      arrays[path] = variable;
    }
    const std::size_t held = variable->data == nullptr ? 0 : variable->nbytes / sizeof(matvar_t*);
    const auto* const members = static_cast<matvar_t**>(variable->data);
    const std::size_t fields = variable->class_type == MAT_C_STRUCT ? Mat_VarGetNumberOfFields(variable) : 0;
    for (std::size_t i = 0; i < held && (is_cell || fields > 0); ++i) {
      const char* const name = is_cell ? nullptr : Mat_VarGetStructFieldnames(variable)[i % fields];
      const std::string field = name == nullptr ? "" : std::string("/") + name;
      const bool is_numbered = is_cell || count > 1;
      add(members[i], is_numbered ? fmt::format("{}/{}{}", path, (is_cell ? i : i / fields) + 1, field) : path + field,
          is_numbered ? path + field : "", depth + 1);
    }
  }

  Input input_;
  std::unique_ptr<mat_t, int (*)(mat_t*)> file_{nullptr, Mat_Close};
  std::vector<std::unique_ptr<matvar_t, void (*)(matvar_t*)>> variables_;
};

std::optional<StoredArray> open_matrix(const std::shared_ptr<MatFile>& file, const std::string& path) {
  if (!file->arrays.contains(path)) return {};
  matvar_t* const variable = file->arrays[path];
  StoredArray array{{variable->dims, variable->dims + variable->rank}, variable->isComplex != 0, {}, true};
  std::ranges::reverse(array.shape);
  array.read = [=, width = array.columns()](const Slab& slab, std::span<double> values) {
    const std::size_t pieces = slab.columns == width ? 1 : slab.rows;
    const std::size_t piece = values.size() / pieces;
    for (std::size_t i = 0; i < pieces; ++i)
      file->read(*variable, (slab.row + i) * width + slab.column, values.subspan(i * piece, piece));
  };
  return array;
}

}  // namespace

bool is_matlab_5(std::string_view start) {
  using namespace std::string_view_literals;
  const std::string_view mark = start.substr(std::min(start.size(), header_bytes - 4), 4);
  return mark == "\0\1IM"sv || mark == "\1\0MI"sv;
}

bool is_matlab_4(std::string_view start) { return version_4_bytes(start) > 0; }

std::unique_ptr<Reader> open_matlab(const Input& input, const ReadOptions& options) {
  const bool is_version_5 = is_matlab_5(input.bytes_at(0, header_bytes));
  const auto file = std::make_shared<MatFile>(is_version_5 ? checked_version_5(input) : checked_version_4(input));
  Variables variables;
  for (const auto& [path, variable] : file->arrays) variables.counts[path] = count_of(*variable);
  variables.open = [&](const std::string& path) { return open_matrix(file, path); };
  variables.items = [&](const std::string& path) {
    std::vector<Attribute> items;
    for (matvar_t* const variable : file->lists[path]) items.push_back(file->small_value(variable));
    return items;
  };
  return open_variable(is_version_5 ? "MATLAB 5" : "MATLAB 4", input, variables, options);
}

}  // namespace act::io
