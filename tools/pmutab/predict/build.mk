# SPDX-License-Identifier: GPL-2.0-only
predict-packages := capstone libelf
predict-libs := -lm
