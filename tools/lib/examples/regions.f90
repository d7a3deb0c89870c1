! SPDX-License-Identifier: GPL-2.0-only
! gfortran regions.f90 $(pkg-config --cflags --libs pmutab-fortran)
program regions
   use pmutab
   implicit none

   real, allocatable :: a(:, :), b(:, :)
   integer :: step

   allocate (a(200, 200), source=0.005)
   do step = 1, 3
      call pmutab_region_begin("multiply")
      b = matmul(a, a)
      call pmutab_region_end("multiply")
   end do
   print *, sum(b)
end program
