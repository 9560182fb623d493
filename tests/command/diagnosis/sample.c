#ifdef HOLDS_CUBLAS
int cublasCreate_v2(void) { return 0; }
int main(void) { return cublasCreate_v2(); }
#else
int cublasSgemm_v2(void);
__attribute__((weak, visibility("default"))) int cublasStrsm_v2(void), cublasZgemm_v2(void), cublasSaxpy_v2(void),
    cublasDtrsm_v2(void), cublasDtrsmBatched(void), cublasOfALaterRelease(void);
int main(void) {
  return cublasSgemm_v2() + cublasStrsm_v2() + cublasZgemm_v2() + cublasSaxpy_v2() + cublasDtrsm_v2() +
         cublasDtrsmBatched() + cublasOfALaterRelease();
}
#endif
