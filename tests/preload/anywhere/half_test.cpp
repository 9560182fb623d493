// Half precision through each entry point. programs/half_products.cpp says what the words mean.
#include <gmock/gmock.h>

#include "tests/preload/machine.h"
#include "tests/support/files.h"

namespace gemmshim::test {
namespace {

using testing::ElementsAre;

constexpr const char* kRight = "0 0 wrong";

const Words kEveryDoor{"hgemm,f16,137x72x131",           "hgemm_strided,f16,137x72x131,beta",
                       "gemm_ex,bf16,137x72x131,beta",   "gemm_ex,f16,137x72x131,sums16,beta",
                       "gemm_ex,f16,136x72x128,device",  "gemm_ex,bf16,137x72x131,f32,beta",
                       "strided_ex,bf16,137x72x131",     "batched_ex,f16,137x72x131,beta",
                       "lt,bf16,137x72x131,device,beta", "lt,f16,137x72x131,sums16",
                       "lt,bf16,137x72x131,bias",        "lt,f16,137x72x131,bias,relu,beta"};

class Half : public testing::Test {
 protected:
  void SetUp() override {
    static const Words reasons =
        run_half_products({kEveryDoor.front()}, {{"GEMMSHIM_MODE", "custom"}}).calls({"reason"});
    if (machine().has_gpu && reasons == Words{"data_type"}) GTEST_SKIP() << "half_wgmma needs Hopper";
  }
};

TEST_F(Half, EachDoorGivesOpenBlasResultByEitherRoute) {
  for (const std::string mode : {"custom", "vendor"}) {
    const Logged run = run_half_products(kEveryDoor, {{"GEMMSHIM_MODE", mode}});
    EXPECT_EQ(split_lines(run.out), Words(kEveryDoor.size(), kRight)) << mode;
    EXPECT_EQ(run.calls({"route"}), Words(kEveryDoor.size(), mode));
  }
}

TEST_F(Half, TheLogNamesThePrecisionAndHasFp16Scalars) {
  const Logged run =
      run_half_products({"hgemm,f16,137x72x131,beta", "lt,bf16,137x72x131"}, {{"GEMMSHIM_MODE", "custom"}});
  EXPECT_THAT(run.calls({"seq", "kernel", "precision", "lowered_by", "alpha", "beta"}),
              ElementsAre("1 half_wgmma fp16 - -2 0.5", "2 half_wgmma bf16 - -2 0"));
}

TEST_F(Half, Fp16ScalarsOnTheDeviceAndPedanticCallsStayWithCublas) {
  const Words products{"hgemm,f16,137x72x131,device", "lt,f16,137x72x131,sums16,device",
                       "gemm_ex,f16,137x72x131,pedantic"};
  const Logged run = run_half_products(products, {{"GEMMSHIM_MODE", "custom"}});
  EXPECT_EQ(split_lines(run.out), Words(3, kRight));
  EXPECT_EQ(run.calls({"route", "reason"}), Words(3, "vendor data_type"));
  EXPECT_THAT(run_half_products({"gemm_ex,bf16,137x72x131,fast"}, {{"GEMMSHIM_MODE", "custom"}}).calls({"reason"}),
              ElementsAre("data_type"));
}

TEST_F(Half, CompareModeKeepsCublasResultAndFindsNoMismatch) {
  const Logged run = run_half_products(kEveryDoor, {{"GEMMSHIM_MODE", "compare"}});
  EXPECT_EQ(split_lines(run.out), Words(kEveryDoor.size(), kRight));
  EXPECT_EQ(run.calls({"route", "mismatches", "custom_error_max"}), Words(kEveryDoor.size(), "both 0 0"));
}

TEST_F(Half, AutoRoutesALargeUnalignedProductAndNoAlignedOne) {
  const Logged run =
      run_half_products({"gemm_ex,bf16,2047x2048x1024,no_sum", "gemm_ex,bf16,2048x2048x1024,no_sum"}, {});
  if (run.calls({"reason"}).at(0) == "gpu_not_measured") GTEST_SKIP() << "auto routes nothing on this GPU";
  EXPECT_EQ(split_lines(run.out), Words(2, kRight));
  EXPECT_THAT(run.calls({"route", "reason"}), ElementsAre("custom faster", "vendor vendor_faster"));
}

}  // namespace
}  // namespace gemmshim::test
