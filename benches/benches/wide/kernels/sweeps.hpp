// The loops of `sweeps.rs`.

constexpr int kSteps = 24;

KERNEL floyd_warshall(Range range, OUT(int) next, IN(int) path, int n, int k) {
  EACH_2D(i, j) next[i * n + j] = min(path[i * n + j], path[i * n + k] + path[k * n + j]);
}
CASE(floyd_warshall) {
  Array<int> even(n * n), odd(n * n), edges = noise<int>(n * n, 1, 1, 1000);
  return writing(even, [=] {
    const int* path = edges;
    for (int k = 0; k < kSteps; ++k) {
      int* next = k % 2 ? even : odd;
      launch(floyd_warshall, {{0, n}, {0, n}}, next, path, n, k);
      path = next;
    }
  });
}

KERNEL strengthen_diagonal(Range range, OUT(double) a, int n, double weight) { EACH(i) a[i * n + i] += weight; }

KERNEL multipliers(Range range, OUT(double) factors, IN(double) a, int n, int k) {
  EACH(i) factors[i] = a[i * n + k] / a[k * n + k];
}

// C++ may read the pivot's row where it lies, so it needs no launch to copy it.
KERNEL eliminate(Range range, OUT(double) a, IN(double) factors, IN(double) pivots, int n) {
  EACH_2D(i, j) a[i * n + j] -= factors[i] * pivots[j];
}
CASE(elimination) {
  Array<double> a(n * n), factors(n), matrix = noise<double>(n * n, 1, -1, 1);
  launch(strengthen_diagonal, {{0, n}}, matrix, n, 10.0);
  return writing(a, [=] {
    copy(a, matrix);
    for (int k = 0; k < kSteps; ++k) {
      launch(multipliers, {{k + 1, n}}, factors, a, n, k);
      launch(eliminate, {{k + 1, n}, {k, n}}, a, factors, a.data() + k * n, n);
    }
  });
}

KERNEL pathfinder(Range range, OUT(int) next, IN(int) cost, IN(int) wall, int n, int row) {
  EACH(j) {
    int least = cost[j];
    if (j > 0) least = min(least, cost[j - 1]);
    if (j + 1 < n) least = min(least, cost[j + 1]);
    next[j] = least + wall[row * n + j];
  }
}
CASE(pathfinder) {
  Array<int> even(n), odd(n), first = noise<int>(n, 1, 0, 10), wall = noise<int>(kSteps * n, 2, 0, 10);
  return writing(even, [=] {
    const int* cost = first;
    for (int row = 0; row < kSteps; ++row) {
      int* next = row % 2 ? even : odd;
      launch(pathfinder, {{0, n}}, next, cost, wall, n, row);
      cost = next;
    }
  });
}
