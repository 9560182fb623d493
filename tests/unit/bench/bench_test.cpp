#include <gmock/gmock.h>

#include <algorithm>
#include <set>

#include "bench/level3_shapes.h"
#include "bench/shapes.h"
#include "bench/table.h"
#include "reference/layout.h"
#include "tests/support/files.h"
#include "tests/support/paths.h"
#include "tests/support/process.h"
#include "tools/measure/graph.h"

namespace gemmshim::test {
namespace {

using testing::HasSubstr;
using testing::Not;

Outcome bench(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), built_file("gemmshim_bench"));
  return run({arguments, {{"CUDA_VISIBLE_DEVICES", ""}}});
}

TEST(Shapes, AreReadFromTheCommandLine) {
  EXPECT_EQ(shape_name(parse_shape("64").problem), "NN 64x64x64");
  EXPECT_EQ(shape_name(parse_shape("tN:3x4x5x6").problem), "TN 3x4x5*6");
  for (const char* bad : {"", "3x4", "0", "-1", "1x2x3x4x5", "XN:4", "4x4x4.5", "9999999999", "2000000000"}) {
    EXPECT_THROW(parse_shape(bad), std::invalid_argument) << bad;
  }
}

TEST(Shapes, AreComplexInTheirOwnGroupsOrOnRequest) {
  EXPECT_THAT(bench({"--list", "--group", "cgemm"}).out, HasSubstr("CN 4096x4096x4096 c32"));
  EXPECT_THAT(bench({"--list", "--c32", "NC:3x4x5"}).out, HasSubstr("NC 3x4x5 c32"));
  EXPECT_THAT(bench({"--list", "--c64", "NC:3x4x5"}).out, HasSubstr("NC 3x4x5 c64"));
  EXPECT_THAT(bench({"--list", "--group", "complex-small"}).out, HasSubstr("CN 32x32x500000 c64"));
  EXPECT_THAT(bench({"--list", "NC:3x4x5"}).out, HasSubstr("NT 3x4x5\n"));
}

TEST(Shapes, MayNameTheirTypeInAFile) {
  const auto shapes = parse_shapes_csv("group,transa,transb,m,n,k,batch,pad,type\nmine,C,N,1,2,3,1,0,c64\n", "x");
  ASSERT_EQ(shapes.size(), 1);
  EXPECT_EQ(shape_name(shapes[0].problem), "CN 1x2x3 c64");
  EXPECT_THROW(parse_shapes_csv("mine,C,N,1,2,3,1,0,f8", "x"), std::invalid_argument);
  EXPECT_TRUE(has_half_operands(parse_shapes_csv("mine,T,N,1,2,3,1,0,f16", "x").at(0).problem));
}

TEST(Shapes, OfEachKindHaveTheirGroups) {
  const std::tuple<const char*, int, const char*> groups[]{
      {"dgemm", 6, "NT 6000x5000x7001 f64"},          {"zgemm", 6, "NC 3001x5003x2999 c64"},
      {"tf32", 10, "NN 4097x4095x4099 tf32"},         {"unaligned-bf16", 6, "TN 50257x4096x768 bf16"},
      {"aligned-bf16", 10, "TN 50304x4096x768 bf16"}, {"level3-d", 9, "dtrsm LUNN 8192x128"},
      {"level3-z", 9, "zherk UC 2048x32768"}};
  for (const auto& [group, count, one] : groups) {
    const auto lines = split_lines(bench({"--list", "--c32", "--group", group}).out);
    EXPECT_EQ(lines.size(), count) << group;
    EXPECT_THAT(lines, testing::Contains(std::string(group) + "/" + one));
  }
}

TEST(Shapes, TakeTheKindThatIsAskedFor) {
  for (const std::string kind : {"f64", "c64", "tf32", "f16", "bf16"}) {
    EXPECT_EQ(bench({"--list", "--" + kind, "--family", "relu", "8"}).out, "given/NN 8x8x8 " + kind + " relu\n");
    EXPECT_THAT(split_lines(bench({"--list", "--" + kind, "--random", "2", "--random-large", "3"}).out),
                testing::Contains(testing::EndsWith(" " + kind)).Times(5));
  }
  EXPECT_THAT(split_lines(bench({"--list", "--f64", "--random-level3", "20"}).out),
              testing::Contains(testing::ContainsRegex("^random-level3/[dz]")).Times(20));
}

TEST(Shapes, DrawnLargeAreOftenWorthPackingAndOftenUnaligned) {
  const auto shapes = large_shapes(1000, 5);
  const auto count = [&](auto wanted) { return std::ranges::count_if(shapes, wanted, &Shape::problem); };
  EXPECT_GT(count([](const GemmProblem& p) { return std::min({p.m, p.n, p.k}) >= 1024; }), 150);
  EXPECT_NEAR(count([](const GemmProblem& p) { return (p.a.ld | p.b.ld | p.d.ld) % 8 != 0; }), 600, 100);
  EXPECT_NEAR(count([](const GemmProblem& p) { return p.batch > 1; }), 125, 40);
  EXPECT_NEAR(count([](const GemmProblem& p) { return p.d.ld > p.m; }), 250, 50);
}

TEST(Shapes, AreReadFromAFileThatASpreadsheetSaved) {
  const auto shapes =
      parse_shapes_csv("\xef\xbb\xbfgroup,transa,transb,m,n,k,batch,pad\r\n\r\nmine, T,N,10,20,30,2,1\r\n", "x");
  ASSERT_EQ(shapes.size(), 1);
  EXPECT_EQ(shapes[0].group, "mine");
  EXPECT_EQ(shapes[0].problem.a.ld, 31);
  EXPECT_EQ(shapes[0].problem.a.stride, 310);
  EXPECT_EQ(shapes[0].problem.d.ld, 11);
}

TEST(Shapes, MayHaveAQuotedHeaderAndEmptyRows) {
  const auto shapes =
      parse_shapes_csv("\"Group\", TRANSA,transb,m,n,k,batch,pad\n,,,,,,,\n\"mine\",\"T\",N,1,2,3,1,0\n", "x");
  ASSERT_EQ(shapes.size(), 1);
  EXPECT_EQ(shapes[0].group, "mine");
  EXPECT_EQ(shape_name(shapes[0].problem), "TN 1x2x3");
}

TEST(Shapes, OfLayersRangeFromOneTokenToThousands) {
  const auto layers = random_layers(500, 5);
  const auto some = [&](auto wanted) { return std::ranges::any_of(layers, wanted, &Shape::problem); };
  EXPECT_TRUE(some([](const GemmProblem& layer) { return layer.n == 1 && layer.batch == 1; }));
  EXPECT_TRUE(some([](const GemmProblem& layer) { return layer.a.transposed() && layer.n > 4000; }));
  EXPECT_TRUE(some([](const GemmProblem& layer) { return layer.b.transposed() && layer.batch > 1; }));
  EXPECT_FALSE(some([](const GemmProblem& layer) { return std::min({layer.m, layer.n, layer.k, layer.batch}) < 1; }));
}

TEST(Shapes, OfSignalLayersHoldEachKindOfModelInEveryPass) {
  std::set<std::string> names;
  for (const Shape& shape : random_signal_layers(50000, 5)) names.insert(shape_name(shape.problem));
  const char* const expected[]{
      "TN 5120x6000x1280", "NN 1280x6000x5120", "NT 1280x5120x6000",  // Whisper large's feed-forward, on 4 clips
      "TN 1500x1x64*6",                                               // Whisper tiny's decoder, attending to the audio
      "TN 2600x1x650",                                                // a step of an LSTM of 650 units
      "TN 2600x256x650",   "NN 650x256x2600",   "NT 650x2600x256",    // the same in training
      "NN 3136x64x576",    "NT 3136x576x64",    "TN 576x64x3136",     // a 3 x 3 filter of ResNet-50, channels first
      "NN 1024x1568x512",  // a 1 x 1 of MobileNet, channels last, on 32 images
  };
  for (const char* name : expected) EXPECT_TRUE(names.contains(name)) << name;
  EXPECT_FALSE(names.contains("TN 51866x1500x1280")) << "Whisper's encoder has no output layer";
}

TEST(Shapes, OfSignalLayersStayWithinAGigabyteAndHalfATeraflop) {
  const auto layers = random_signal_layers(20000, 6);
  ASSERT_EQ(layers.size(), 20000);
  for (const Shape& layer : layers) {
    const GemmProblem& p = layer.problem;
    ASSERT_GE(std::min({p.m, p.n, p.k, p.batch}), 1) << shape_name(p);
    ASSERT_LE(4 * std::max({p.m * p.k, p.k * p.n, p.m * p.n}) * p.batch, 1'000'000'000) << shape_name(p);
    ASSERT_LE(2 * p.m * p.n * p.k * p.batch, 500'000'000'000) << shape_name(p);
  }
}

TEST(Shapes, DrawnAtRandomAreLogUniform) {
  const auto shapes = random_shapes(2000, 5);
  const auto share_up_to = [&](std::int64_t size) {
    return std::count_if(shapes.begin(), shapes.end(), [&](const Shape& shape) { return shape.problem.k <= size; }) /
           2000.0;
  };
  EXPECT_NEAR(share_up_to(128), 0.5, 0.04);
  EXPECT_NEAR(share_up_to(2048), 11 / 14.0, 0.04);
  EXPECT_EQ(share_up_to(16384), 1);
  EXPECT_EQ(share_up_to(0), 0);
}

TEST(Table, HasGeometricMeansAndListsOnlyClearLosses) {
  const std::string summary = table_summary({
      {"a", "twice", {.vendor = {{2}}, .ours = {{1}}}},
      {"a", "eight times", {.vendor = {{8}}, .ours = {{1}}}},
      {"b", "tie", {.vendor = {{9, 9, 11}}, .ours = {{10, 10, 10}}}},
      {"b", "loss", {.vendor = {{9, 9, 9}}, .ours = {{10, 10, 10}}}},
      {"b", "wrong", {.vendor = {{9}}, .fault = "rule 2"}},
  });
  EXPECT_THAT(summary, testing::ContainsRegex("\na +2 +4.00"));
  EXPECT_THAT(summary, testing::ContainsRegex("\nb +2 +0.90"));
  EXPECT_THAT(summary, HasSubstr("loss"));
  EXPECT_THAT(summary, Not(HasSubstr("tie")));
  EXPECT_THAT(summary, HasSubstr("wrong: rule 2"));
}

TEST(Table, CountsLossesOfOverFivePercentByRoute) {
  EXPECT_THAT(table_summary({{"a", "4%", {.kernel = "ours", .vendor = {{100}}, .ours = {{104}}}},
                             {"a", "6%", {.kernel = "ours", .vendor = {{100}}, .ours = {{106}}}},
                             {"a", "tie", {.kernel = "cublas (shape)", .vendor = {{100}}, .ours = {{100}}}}}),
              HasSubstr("1 of 2 routed, 0 of 1 forwarded"));
}

TEST(Level3Shapes, AreListedByGroupOrByName) {
  EXPECT_EQ(split_lines(bench({"--list", "--group", "level3"}).out).size(), 36);
  EXPECT_THAT(bench({"--list", "--group", "level3-c"}).out, HasSubstr("level3-c/cherk UC 2048x32768\n"));
  EXPECT_EQ(bench({"--list", "--family", "relu", "--level3", "ssyrk:UT:5x7,ctrsm:RLCN:3x4"}).out,
            "given/ssyrk UT 5x7 relu\ngiven/ctrsm RLCN 3x4 relu\n");
  EXPECT_EQ(split_lines(bench({"--list", "--random-level3", "7"}).out).size(), 7);
  for (const char* bad :
       {"", "strsm:LL:3x4", "sherk:LN:3x4", "xsyrk:LN:3x4", "ssyrk:LN:3", "ssyrk:LN:3x4x5", "ssyrk:LN:0x4"})
    EXPECT_THROW(parse_level3_shape(bad), std::invalid_argument) << bad;
}

TEST(Level3Shapes, DrawnAtRandomHoldEveryFormAndLayout) {
  std::set<std::string> forms;
  const auto shapes = random_level3_shapes(3000, 5);
  for (const Level3Shape& shape : shapes) {
    const std::string name = shape_name(shape.call.problem);
    forms.insert(name.substr(0, name.rfind(' ')));
  }
  EXPECT_EQ(forms.size(), every_level3_call(Type::f32, 1, 1, 1).size() + every_level3_call(Type::c32, 1, 1, 1).size());
  const auto some = [&](auto wanted) { return std::ranges::any_of(shapes, wanted, &Level3Shape::call); };
  EXPECT_TRUE(some([](const Level3Case& call) { return call.in_place && call.problem.c.ld > call.problem.m; }));
  EXPECT_TRUE(some([](const Level3Case& call) { return call.problem.n > 8000 && call.problem.n % 2 == 1; }));
  EXPECT_FALSE(some([](const Level3Case& call) { return std::min(call.problem.m, call.problem.n) < 16; }));
}

TEST(Graphs, HoldFewerCallsOfLongerProducts) {
  EXPECT_EQ(calls_per_graph(2, 12), 200);
  EXPECT_EQ(calls_per_graph(5e9, 1e6), 20);  // 100 us of arithmetic
  EXPECT_EQ(calls_per_graph(1e6, 6e8), 10);  // 200 us of memory traffic
  EXPECT_EQ(calls_per_graph(1e12, 1e9), 1);
}

TEST(BenchCommand, ListsWhatItWouldRun) {
  EXPECT_EQ(split_lines(bench({"--list"}).out).size(), 50);
  EXPECT_EQ(split_lines(bench({"--list", "--group", "small", "--random", "3"}).out).size(), 9);
  EXPECT_EQ(bench({"--list", "--family", "ReLU", "--f64", "NT:8"}).out, "given/NT 8x8x8 f64 relu\n");
}

TEST(BenchCommand, DrawsSignalLayersByTheSeed) {
  const auto listed = [](const char* seed) { return bench({"--list", "--signal-layers", "20", "--seed", seed}).out; };
  EXPECT_THAT(split_lines(listed("5")), testing::Contains(testing::StartsWith("signal-layers/")).Times(20));
  EXPECT_EQ(listed("5"), listed("5"));
  EXPECT_NE(listed("5"), listed("6"));
}

TEST(BenchCommand, TakesAKindOfDataForAllItsFamilies) {
  const std::string structured = bench({"--list", "--family", "structured", "8"}).out;
  EXPECT_EQ(split_lines(structured).size(), 11);
  EXPECT_THAT(structured, HasSubstr("8x8x8 banded\n"));
  EXPECT_EQ(bench({"--list", "--family", "ordinary,structured,hard,constant,exact,relu", "8"}).out,
            bench({"--list", "--family", "all", "8"}).out);
}

TEST(BenchCommand, LooksForItsLibrariesBesideItselfFirst) {
  EXPECT_THAT(run({{"readelf", "-d", built_file("gemmshim_bench")}}).out, HasSubstr("path: [$ORIGIN"));
}

TEST(BenchCommand, SaysWhatIsWrongWithItsInput) {
  const TempDir folder;
  write_file(folder.file("bad.csv"), "a,N,N,1,1,1,1,0\na,N,N,1,one,1,1,0\n");
  const std::pair<std::vector<std::string>, const char*> cases[]{
      {{"--shapes", folder.file("bad.csv")}, "bad.csv:2: 'one' is not a number"},
      {{"--shapes", folder.file("absent.csv")}, "cannot read"},
      {{"--group", "lage"}, "large"},
      {{"--kernel", "fast"}, "fma_tiled"},
      {{"--rounds", "0"}, "--rounds"},
      {{"--settle-ms", "-1"}, "--settle-ms"},
      {{"--tf32", "--bf16"}, "excludes"},
      {{"--graph", "--each-kernel"}, "excludes"},
      {{"--graph", "--group", "small,reduce"}, "--graph times only GEMMs"},
      {{"--graph", "64"}, "looking for a GPU"},
      {{"64"}, "looking for a GPU"},
  };
  for (const auto& [arguments, message] : cases) {
    const Outcome outcome = bench(arguments);
    EXPECT_EQ(outcome.exit_status, 2) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

}  // namespace
}  // namespace gemmshim::test
