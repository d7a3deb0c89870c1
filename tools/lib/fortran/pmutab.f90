! SPDX-License-Identifier: LGPL-2.1-only
! Regions for Fortran. The module holds only interfaces, so there is no object file to link:
!
!    use pmutab
!    call pmutab_region_begin("solve")
!    call pmutab_region_end("solve")
!
! Blanks at the end of a name are dropped. The optional status is 0 or a negative errno.
module pmutab
   implicit none

   interface
      subroutine pmutab_region_begin(name, status)
         character(*), intent(in) :: name
         integer(4), intent(out), optional :: status
      end subroutine

      subroutine pmutab_region_begin_team(name, status)
         character(*), intent(in) :: name
         integer(4), intent(out), optional :: status
      end subroutine

      subroutine pmutab_region_end(name, status)
         character(*), intent(in) :: name
         integer(4), intent(out), optional :: status
      end subroutine

      subroutine pmutab_region_flush(status)
         integer(4), intent(out), optional :: status
      end subroutine
   end interface
end module
