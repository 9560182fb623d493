#include "tools/gemmshim/calibrate/checked_calls.h"

#include "reference/layout.h"
#include "reference/level3_shapes.h"
#include "reference/product_kinds.h"
#include "reference/random.h"

namespace gemmshim::calibrate {
namespace {

GemmProblem product(std::string_view kind, std::string_view ops, std::int64_t m, std::int64_t n, std::int64_t k,
                    std::int64_t batch = 1) {
  const auto op = [](char letter) { return op_of(letter != 'N', letter == 'C'); };
  return find_product_kind(kind)->applied_to(
      with_dense_layout({.m = m, .n = n, .k = k, .batch = batch, .a{.op = op(ops[0])}, .b{.op = op(ops[1])}}));
}

// Large enough that every routine has a product for the tensor cores, and in complex FP64 for residues.
Level3Problem any_level3_call(const Random& draw, Type type) {
  const int more = type == Type::c64 ? 1000 : 0;
  const std::vector<Level3Problem> forms = every_level3_call(type, 1330 + more, 1330 + more, 300 + more);
  Level3Problem problem = forms.at(draw.between(0, std::ssize(forms) - 1));
  if (!is_rank_update(problem.routine)) (problem.left ? problem.n : problem.m) = 660 + more;
  return with_dense_layout(problem, 2);
}

}  // namespace

std::vector<GemmProblem> products_for_the_promise() {
  return {product("f32", "NN", 768, 640, 1024),   product("f32", "NT", 2048, 2048, 128),
          product("f32", "TN", 1200, 1789, 348),  product("f32", "NT", 256, 256, 256),
          product("f32", "TN", 64, 64, 100000),   product("f32", "TN", 128, 128, 64, 96),
          product("f32", "NN", 16, 6000, 1000),   product("f32", "TN", 11008, 1, 4096),
          product("f32", "NN", 7680, 1, 2560),    product("f32", "NN", 3, 800000, 3),
          product("f32", "NT", 1001, 1500, 8),    product("f32", "TN", 1028, 700, 31),
          product("f32", "NN", 16, 16, 16, 5000), product("c32", "CN", 601, 333, 257),
          product("c32", "NC", 4, 4, 4, 3000),    product("c32", "CN", 5000, 1, 700),
          product("c64", "CT", 90, 70, 100),      product("c64", "NC", 4, 4, 4, 3000),
          product("c64", "CN", 300, 270, 333),    product("f64", "NN", 8, 8, 8, 2000),
          product("f64", "TN", 100, 100, 100),    product("f64", "NT", 530, 400, 600),
          product("tf32", "NT", 1200, 1030, 700), product("f16", "TN", 1001, 600, 700),
          product("bf16", "NT", 601, 1000, 333),  product("f16-f32", "NN", 601, 500, 1100)};
}

std::vector<GemmProblem> products_for_the_bits() {
  return {product("f32", "TN", 900, 900, 1100),    product("f32", "NT", 130, 130, 4000),
          product("f32", "NN", 140, 140, 200, 30), product("f32", "NT", 700, 700, 12),
          product("f32", "NN", 12, 12, 12, 500),   product("f32", "TN", 3000, 1, 900),
          product("f32", "NN", 3000, 11, 900),     product("f64", "TN", 70, 70, 300),
          product("f64", "NT", 600, 600, 600),     product("c64", "NT", 6, 6, 6, 300),
          product("tf32", "TN", 900, 900, 1100),   product("bf16", "TN", 901, 901, 700),
          product("bf16-f32", "NT", 601, 601, 700)};
}

std::vector<Level3Problem> level3_calls_for(Family family) {
  const Random draw(static_cast<std::uint64_t>(family));
  return {any_level3_call(draw[0], Type::f32), any_level3_call(draw[1], Type::c32),
          any_level3_call(draw[2], draw[3].one_in(2) ? Type::f64 : Type::c64)};
}

DeviceInfo device_to_check_on(DeviceInfo device, const Level3Problem& call) {
  device.slow_fp64 |= is_double(call.type);
  return device;
}

}  // namespace gemmshim::calibrate
