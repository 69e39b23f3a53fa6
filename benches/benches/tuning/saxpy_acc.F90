#define LENGTH 1000000

subroutine whole(x, y, z, n)
  integer :: n, i
  real :: x(n), y(n), z(n)
  !$tuner start saxpy x(float*:LENGTH) y(float*:LENGTH) z(float*:LENGTH) n(int:LENGTH) i(int:0)
  !$acc parallel loop num_gangs(chunk)
  do i = 1, n
    z(i) = 2 * x(i) + y(i)
  end do
  !$acc end parallel loop
  !$tuner stop
end subroutine
