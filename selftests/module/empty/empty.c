// SPDX-License-Identifier: GPL-2.0-only
/* Does nothing, to show the least memory that the kernel gives a module. */

#include <linux/init.h>
#include <linux/module.h>

static void __exit empty_exit(void)
{
}
module_exit(empty_exit);

MODULE_DESCRIPTION("An empty module, for pmutab's tests");
MODULE_LICENSE("GPL");
