// The loops of `algebra.rs`.

KERNEL matrix_product(Range range, OUT(float) c, IN(float) a, IN(float) b, int n) {
  EACH_2D(i, j) {
    float sum = 0;
    for (int k = 0; k < n; ++k) sum += a[i * n + k] * b[k * n + j];
    c[i * n + j] = sum;
  }
}
CASE(matrix_product) {
  Array<float> c(n * n), a = noise<float>(n * n, 1, -1, 1), b = noise<float>(n * n, 2, -1, 1);
  return writing(c, [=] { launch(matrix_product, {{0, n}, {0, n}}, c, a, b, n); });
}

KERNEL rank_update(Range range, OUT(double) out, IN(double) c, IN(double) a, int n, int m, double alpha) {
  EACH_2D(i, j) {
    double sum = 0;
    for (int k = 0; k < m; ++k) sum += a[i * m + k] * a[j * m + k];
    out[i * n + j] = alpha * sum + c[i * n + j];
  }
}
CASE(rank_update) {
  Array<double> out(n * n), a = noise<double>(n * 250, 1, -1, 1), c = noise<double>(n * n, 2, 0, 1);
  return writing(out, [=] { launch(rank_update, {{0, n}, {0, n}}, out, c, a, n, 250, 1.5); });
}

KERNEL matrix_vector(Range range, OUT(double) y, IN(double) a, IN(double) x, int n) {
  EACH(i) {
    double sum = 0;
    for (int k = 0; k < n; ++k) sum += a[i * n + k] * x[k];
    y[i] = sum;
  }
}
CASE(matrix_vector) {
  Array<double> y(n), a = noise<double>(n * n, 1, -1, 1), x = noise<double>(n, 2, -1, 1);
  return writing(y, [=] { launch(matrix_vector, {{0, n}}, y, a, x, n); });
}

KERNEL vector_matrix(Range range, OUT(float) y, IN(float) a, IN(float) x, int rows, int n) {
  EACH(j) {
    float sum = 0;
    for (int i = 0; i < rows; ++i) sum += x[i] * a[i * n + j];
    y[j] = sum;
  }
}
CASE(vector_matrix) {
  Array<float> y(n), a = noise<float>(700 * n, 1, -1, 1), x = noise<float>(700, 2, -1, 1);
  return writing(y, [=] { launch(vector_matrix, {{0, n}}, y, a, x, 700, n); });
}

KERNEL row_sums(Range range, OUT(float) sums, IN(float) a, int m) {
  EACH(i) {
    float sum = 0;
    for (int k = 0; k < m; ++k) sum += a[i * m + k];
    sums[i] = sum;
  }
}
CASE(row_sums) {
  Array<float> sums(n), a = noise<float>(n * 300, 1, -1, 1);
  return writing(sums, [=] { launch(row_sums, {{0, n}}, sums, a, 300); });
}

KERNEL softmax(Range range, OUT(float) out, IN(float) scores, int m) {
  EACH(i) {
    float top = -3.4e38f, total = 0;
    for (int k = 0; k < m; ++k) top = max(top, scores[i * m + k]);
    for (int k = 0; k < m; ++k) {
      out[i * m + k] = std::exp(scores[i * m + k] - top);
      total += out[i * m + k];
    }
    for (int k = 0; k < m; ++k) out[i * m + k] /= total;
  }
}
CASE(softmax) {
  Array<float> out(n * 50), scores = noise<float>(n * 50, 1, -4, 4);
  return writing(out, [=] { launch(softmax, {{0, n}}, out, scores, 50); });
}

KERNEL transpose(Range range, OUT(float) out, IN(float) a, int n) {
  EACH_2D(i, j) out[i * n + j] = a[j * n + i];
}
CASE(transpose) {
  Array<float> out(n * n), a = noise<float>(n * n, 1, 0, 1);
  return writing(out, [=] { launch(transpose, {{0, n}, {0, n}}, out, a, n); });
}

KERNEL place_row(Range range, OUT(int) starts) { EACH(row) starts[row] += 9 * row; }

KERNEL place_entry(Range range, OUT(int) columns, int n) {
  EACH(entry) columns[entry] = (columns[entry] + entry / 9) % n;
}

KERNEL sparse_product(Range range, OUT(double) y, IN(int) starts, IN(int) columns, IN(double) values, IN(double) x) {
  EACH(row) {
    double sum = 0;
    for (int entry = starts[row]; entry < starts[row + 1]; ++entry) sum += values[entry] * x[columns[entry]];
    y[row] = sum;
  }
}
CASE(sparse_product) {
  const int entries = 9 * n + 7;
  Array<int> starts = noise<int>(n + 1, 1, 0, 7), columns = noise<int>(entries, 2, 0, 1000);
  launch(place_row, {{0, n + 1}}, starts);
  launch(place_entry, {{0, entries}}, columns, n);
  Array<double> y(n), values = noise<double>(entries, 3, -1, 1), x = noise<double>(n, 4, -1, 1);
  return writing(y, [=] { launch(sparse_product, {{0, n}}, y, starts, columns, values, x); });
}
