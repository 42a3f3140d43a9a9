// The built-in kernels, for stock LLVM to vectorize. Define one's name.

#define N 100001
#define EACH for (long i = 0; i < N; i++)

unsigned a[N], c[N], at[N], table[256], xs[10][N];
int b[N];
float x[N], y[N];

float kernel(float alpha) {
#if defined(VECTOR_SUM)
  EACH a[i] = b[i] + c[i];
#elif defined(MASKED_TAIL_SUM)
#pragma clang loop vectorize_predicate(enable)
  EACH a[i] = b[i] + c[i];
#elif defined(SAXPY)
  EACH y[i] = __builtin_fmaf(alpha, x[i], y[i]);
#elif defined(DOT_PRODUCT)
  EACH {
#pragma clang fp reassociate(on) contract(fast)
    alpha += x[i] * y[i];
  }
#elif defined(SUM_REDUCTION)
  unsigned sum = 0;
  EACH sum += a[i];
  alpha = sum;
#elif defined(CONDITIONAL_UPDATE)
  EACH if (b[i] > 0) a[i] += b[i];
#elif defined(GATHER)
  EACH a[i] = table[at[i] % 256];
#elif defined(REGISTER_PRESSURE)
  EACH {
    unsigned sum = 0, mix = 0;
    for (int k = 0; k < 10; k++)
      sum += xs[k][i];
    for (int k = 0; k < 10; k++)
      mix ^= xs[k][i] - sum;
    a[i] = mix;
  }
#endif
  return alpha;
}
