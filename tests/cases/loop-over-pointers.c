// A length that is known only at run time: a wide loop, a narrower one, and a scalar one.
// wisel: phases=selected

void scale(float *restrict y, const float *restrict x, float k, long n) {
  for (long i = 0; i < n; i++)
    y[i] = k * x[i];
}
