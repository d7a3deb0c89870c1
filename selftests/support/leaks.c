// SPDX-License-Identifier: GPL-2.0-only
/*
 * kselftest_harness.h ends each test with _exit(), which LeakSanitizer does not
 * see. Tests are linked with --wrap=_exit, so that one that leaks fails.
 */
#include <sanitizer/lsan_interface.h>

#include "leaks.h"

void __wrap__exit(int status)
{
	__real__exit(status ? status : __lsan_do_recoverable_leak_check());
}
