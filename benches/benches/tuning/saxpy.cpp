#define N 1000000

void saxpy(float *x, float *y, float *z, int n) {
#pragma tuner start saxpy x(float*:N) y(float*:N) z(float*:N) n(int:N)
#pragma omp parallel for schedule(dynamic, chunk)
    for (int i = 0; i < n; i++) z[i] = 2 * x[i] + y[i];
#pragma tuner stop
}
