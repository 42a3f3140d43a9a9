// The loop that started it all: one wide add, and one scalar add.
// wisel: cpu=skylake-avx512,knl phases=types-legalized,selected

int a[65], b[65], c[65];

void sum(void) {
  for (int i = 0; i < 65; i++)
    a[i] = b[i] + c[i];
}
