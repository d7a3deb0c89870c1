/* SPDX-License-Identifier: GPL-2.0-only */
/* Compiled as part of QEMU's x86 translator: the code that counts instructions. */
#ifndef PMU_TRANSLATE_H
#define PMU_TRANSLATE_H

static __thread TCGOp *pmu_block_charge;

static int pmu_countdown_offset(DisasContextBase *block)
{
	bool user = block->tb->flags & HF_CPL_MASK;

	return offsetof(CPUX86State, pmu_countdown) + user * sizeof(int64_t);
}

/* Returns the operation that holds the number. */
static TCGOp *gen_pmu_charge(DisasContextBase *block, int instructions)
{
	TCGv_i64 left = tcg_temp_new_i64();
	TCGOp *charge;

	tcg_gen_ld_i64(left, cpu_env, pmu_countdown_offset(block));
	tcg_gen_sub_i64(left, left, tcg_constant_i64(instructions));
	charge = tcg_last_op();
	tcg_gen_st_i64(left, cpu_env, pmu_countdown_offset(block));
	tcg_temp_free_i64(left);
	return charge;
}

/* A block is charged whole when it starts. Its length is known only at gen_pmu_block_end(). */
static void gen_pmu_block_start(DisasContextBase *block)
{
	TCGv_i64 left = tcg_temp_new_i64();
	TCGLabel *not_yet = gen_new_label();

	tcg_gen_ld_i64(left, cpu_env, pmu_countdown_offset(block));
	tcg_gen_brcondi_i64(TCG_COND_GT, left, 0, not_yet);
	tcg_temp_free_i64(left);
	gen_helper_pmu_expired(cpu_env);
	gen_set_label(not_yet);
	pmu_block_charge = gen_pmu_charge(block, 0);
}

static void gen_pmu_block_end(DisasContextBase *block)
{
	tcg_set_insn_param(pmu_block_charge, 2, tcgv_i64_arg(tcg_constant_i64(block->num_insns)));
}

/* Under -icount, only a block's last instruction may read the clock. */
static void gen_pmu_access(DisasContextBase *block)
{
	if (tb_cflags(block->tb) & CF_USE_ICOUNT)
		gen_io_start();
	block->is_jmp = DISAS_TOO_MANY;
}

#endif
