/* SPDX-License-Identifier: LGPL-2.1-only */
/*
 * Other names for models: those of libpfm4 and LIKWID, and those of the CPUs that share a list.
 * --model takes the first row that has the name. As a prefix, as in icx::INST_RETIRED, a name
 * stands for the models of all its rows, and picks the PMU where a row gives one.
 */
/* clang-format off */
{ "adl", "alderlake" }, { "rpl", "alderlake" }, { "raptorlake", "alderlake" },
{ "adl_glc", "alderlake", "cpu_core" }, { "adl_grt", "alderlake", "cpu_atom" },
{ "adl_grt", "alderlaken" },
{ "arl", "arrowlake" }, { "lnl", "lunarlake" }, { "mtl", "meteorlake" }, { "nvl", "novalake" },
{ "ptl", "pantherlake" },
{ "atom", "bonnell" }, { "slm", "silvermont" }, { "glm", "goldmont" }, { "glm", "goldmontplus" },
{ "tmt", "snowridgex" }, { "tmt", "elkhartlake" }, { "snr", "snowridgex" },
{ "grr", "grandridge" }, { "srf", "sierraforest" }, { "cwf", "clearwaterforest" },
{ "knl", "knightslanding" }, { "knm", "knightslanding" },
{ "nhm", "nehalemep" }, { "nhm_ex", "nehalemex" },
{ "wsm", "westmereep-sp" }, { "wsm_dp", "westmereep-dp" }, { "wsm_dp", "westmereex" },
{ "snb", "sandybridge" }, { "snb_ep", "jaketown" }, { "snbep", "jaketown" },
{ "ivb", "ivybridge" }, { "ivb_ep", "ivytown" }, { "ivbep", "ivytown" },
{ "hsw", "haswell" }, { "hsw_ep", "haswellx" }, { "hswep", "haswellx" }, { "hsx", "haswellx" },
{ "bdw", "broadwell" }, { "bdw_ep", "broadwellx" }, { "bdw_ep", "broadwellde" },
{ "bdx", "broadwellx" }, { "bdx", "broadwellde" },
{ "skl", "skylake" }, { "skx", "skylakex" }, { "skx", "cascadelakex" }, { "clx", "cascadelakex" },
{ "icl", "icelake" }, { "icl", "tigerlake" }, { "icl", "rocketlake" },
{ "tgl", "tigerlake" }, { "rkl", "rocketlake" }, { "icx", "icelakex" },
{ "spr", "sapphirerapids" }, { "spr", "emeraldrapids" }, { "emr", "emeraldrapids" },
{ "gnr", "graniterapids" },

{ "zen1", "amdzen1" }, { "zen2", "amdzen2" }, { "zen3", "amdzen3" }, { "zen4", "amdzen4" },
{ "zen5", "amdzen5" }, { "zen6", "amdzen6" },
{ "amd64_fam15h_interlagos", "amdfam15h" },
{ "amd64_fam17h", "amdzen1" }, { "amd64_fam17h_zen1", "amdzen1" },
{ "amd64_fam17h_zen2", "amdzen2" }, { "amd64_fam19h_zen3", "amdzen3" },
{ "amd64_fam19h_zen4", "amdzen4" }, { "amd64_fam1ah_zen5", "amdzen5" },

{ "cortex-a57", "cortex-a57-a72" }, { "cortex-a72", "cortex-a57-a72" },
{ "cortex-a65", "cortex-a65-e1" }, { "neoverse-e1", "cortex-a65-e1" },
{ "neoverse-n2", "neoverse-n2-v2" }, { "neoverse-v2", "neoverse-n2-v2" },
{ "arm_ac53", "cortex-a53" }, { "arm_ac55", "cortex-a55" }, { "arm_ac57", "cortex-a57-a72" },
{ "arm_ac72", "cortex-a57-a72" }, { "arm_ac76", "cortex-a76" },
{ "arm_n1", "neoverse-n1" }, { "arm_n2", "neoverse-n2-v2" }, { "arm_n3", "neoverse-n3" },
{ "arm_v1", "neoverse-v1" }, { "arm_v2", "neoverse-n2-v2" }, { "arm_v3", "neoverse-v3" },
{ "arm_a64fx", "a64fx" }, { "arm_monaka", "monaka" }, { "arm_thunderx2", "thunderx2" },
{ "arm_kunpeng", "hip08" }, { "arm_xgene", "emag" },
