! SPDX-License-Identifier: GPL-2.0-only
! gfortran regions.f90 $(pkg-config --libs pmutab)
program regions
   use, intrinsic :: iso_c_binding, only: c_char, c_int, c_null_char
   implicit none

   interface
      integer(c_int) function pmutab_region_begin(name) bind(c)
         import :: c_char, c_int
         character(kind=c_char), intent(in) :: name(*)
      end function

      integer(c_int) function pmutab_region_end(name) bind(c)
         import :: c_char, c_int
         character(kind=c_char), intent(in) :: name(*)
      end function
   end interface

   real, allocatable :: a(:, :), b(:, :)
   integer :: step

   allocate (a(200, 200), source=0.005)
   do step = 1, 3
      if (pmutab_region_begin("multiply"//c_null_char) /= 0) error stop "cannot begin"
      b = matmul(a, a)
      if (pmutab_region_end("multiply"//c_null_char) /= 0) error stop "cannot end"
   end do
   print *, sum(b)
end program
