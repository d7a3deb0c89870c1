# SPDX-License-Identifier: GPL-2.0-only
"""Sphinx's settings, for `make docs`."""

project = "pmutab"
author = "The pmutab project"
html_show_copyright = False
# Literal blocks hold commands and their output, not Python.
highlight_language = "none"
# Smart quotes would turn the two hyphens of an option into a dash.
smartquotes = False
