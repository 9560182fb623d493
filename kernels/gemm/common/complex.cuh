// The epilogue of a StridedGemm whose type is c32.
#pragma once

#include "kernels/gemm/common/operands.cuh"

namespace gemmshim {

// D(i, j) = alpha sum + beta C(i, j). With real scalars and finite entries, it has the bits of the real epilogue.
__device__ __forceinline__ void finish_complex(const StridedGemm& gemm, int batch, int i, int j, ComplexFloat sum) {
  const auto entry_of = [&](const View& view) {
    return const_cast<ComplexFloat*>(matrix_of<ComplexFloat>(view, gemm.pointer_arrays, batch)) + view.index(i, j);
  };
  const auto alpha = value_of<ComplexFloat>(gemm.alpha);
  const auto beta = value_of<ComplexFloat>(gemm.beta);
  ComplexFloat value{fmaf(alpha.real, sum.real, -alpha.imag * sum.imag),
                     fmaf(alpha.real, sum.imag, alpha.imag * sum.real)};
  if (beta != ComplexFloat{}) {
    const ComplexFloat c = *entry_of(gemm.c);
    value = {fmaf(beta.real, c.real, fmaf(-beta.imag, c.imag, value.real)),
             fmaf(beta.real, c.imag, fmaf(beta.imag, c.real, value.imag))};
  }
  *entry_of(gemm.d) = value;
}

}  // namespace gemmshim
