// A fresh context and a stream of the fake driver for each test.
#pragma once

#include <gtest/gtest.h>

#include "shim/device/run_kernel.h"
#include "tests/unit/device/fake_device.h"

namespace gemmshim::test {

class OnFakeGpu : public FakeDevice {
 protected:
  void TearDown() override { fake_cuda_release_all(); }

  CUstream stream_ = new_stream();
  RunTarget target_{current_context(), stream_, std::size_t{64} << 20};
};

}  // namespace gemmshim::test
