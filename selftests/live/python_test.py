# SPDX-License-Identifier: GPL-2.0-only
"""The Python package, from the build tree and from its wheel."""

import json
import sys
import textwrap
import unittest

from support import BUILD, ROOT, main, pmutab, require, run, scratch
from support.process import make

PRELUDE = """
import json, mmap, sys
import pmutab

def touch(pages):
    with mmap.mmap(-1, pages * mmap.PAGESIZE) as memory:
        memory.madvise(mmap.MADV_NOHUGEPAGE)
        for page in range(pages):
            memory[page * mmap.PAGESIZE] = 1
"""


def python(text, path=BUILD / "python", **env):
    script = scratch() / "script.py"
    script.write_text(PRELUDE + textwrap.dedent(text))
    return run(sys.executable, "-B", script, env={"PYTHONPATH": path, **env})


def regions(text, **options):
    """Each region's calls, thousands of faults and state, merged over the processes."""
    folder = scratch()
    done = python(text, PMUTAB_EVENTS="page-faults:u", PMUTAB_OUTPUT=folder / "out", **options)
    assert not done.stderr, done.stderr
    return {row["region"]: (row["calls"], row["value"] // 1000, row["state"])
            for row in pmutab("report", "--format", "json", *folder.iterdir()).rows("count")}


class Regions(unittest.TestCase):
    def test_blocks_nest_and_end_when_an_exception_leaves_them(self):
        self.assertEqual(regions("""
            with pmutab.region("é, outer"):
                touch(1000)
                try:
                    with pmutab.region("inner"):
                        touch(2000)
                        raise KeyError
                except KeyError:
                    pass
            """), {"é, outer": (1, 3, "exact"), "inner": (1, 2, "exact")})

    def test_a_decorator_covers_functions_generators_and_coroutines(self):
        self.assertEqual(regions("""
            import asyncio

            @pmutab.region("function")
            def function(pages):
                "Its own words."
                touch(pages)
                return pages

            @pmutab.region("generator")
            def generator():
                yield touch(3000)

            @pmutab.region("coroutine")
            async def coroutine():
                await asyncio.sleep(0)
                touch(4000)

            assert function(1000) + function(pages=1000) == 2000
            assert function.__doc__ == "Its own words."
            first = generator()
            next(first)
            with pmutab.region("crossed"):
                list(first)
            asyncio.run(coroutine())
            """), {"function": (2, 2, "exact"), "generator": (1, 3, "exact"),
                   "crossed": (1, 0, "exact"), "coroutine": (1, 4, "exact")})

    def test_a_team_region_counts_other_threads(self):
        self.assertEqual(regions("""
            from concurrent.futures import ThreadPoolExecutor
            with pmutab.region("team", team=True), pmutab.region("own"):
                with ThreadPoolExecutor(2) as pool:
                    list(pool.map(touch, [2000, 2000]))
            """), {"team": (1, 4, "exact"), "own": (1, 0, "exact")})

    def test_the_workers_of_a_pool_are_reported_although_it_kills_them(self):
        self.assertEqual(regions("""
            import multiprocessing

            @pmutab.region("task")
            def task(pages):
                touch(pages)

            with multiprocessing.get_context("fork").Pool(3) as pool:
                pool.map(task, [1000] * 6)
            """), {"task": (6, 6, "exact")})

    def test_flush_writes_before_the_end(self):
        self.assertEqual(regions("""
            import os
            with pmutab.region("a"):
                touch(1000)
            pmutab.flush()
            os._exit(0)
            """), {"a": (1, 1, "exact")})


class Count(unittest.TestCase):
    def faults(self, text):
        rows = json.loads(python(textwrap.dedent(text) + "\nprint(json.dumps(rows))").stdout)
        self.assertEqual(len({tuple(row) for row in rows}), 1)
        [row] = (row for row in rows if row["name"] == "page-faults:u")
        self.assertEqual(row["state"], "exact")
        return row["value"] // 1000

    def test_a_function_a_block_and_a_command(self):
        self.assertEqual(self.faults("""
            rows = pmutab.count(lambda: touch(2000), "page-faults:u,task-clock:u")"""), 2)
        self.assertEqual(self.faults("""
            with pmutab.counting(["page-faults:u", "cycles"]) as rows:
                touch(3000)"""), 3)
        self.assertEqual(self.faults("""
            rows = pmutab.count(["true"], "page-faults:u")
            assert rows[0]["value"] > 10"""), 0)

    def test_rows_make_a_data_frame(self):
        done = python("""
            import pandas
            frame = pandas.DataFrame(pmutab.count(lambda: touch(1000), "task-clock:u,page-faults:u",
                                                  "insn_per_cycle")).set_index("name")
            print(frame.value.dtype, frame.value["page-faults:u"] // 1000,
                  frame.kind["page_faults_per_second"])
            """)
        self.assertEqual(done.stdout, "float64 1.0 metric\n")

    def test_work_that_has_not_run_gives_no_counts(self):
        done = python("""
            async def coroutine(): pass
            def generator(): yield
            for work in coroutine, generator, []:
                try:
                    print(pmutab.count(work))
                except TypeError:
                    print("refused")
            """)
        self.assertEqual(done.stdout.split(), ["refused"] * 3)

    def test_mistakes_raise_and_leave_no_descriptor_open(self):
        done = python("""
            import os
            before = os.listdir("/proc/self/fd")
            for mistake in (lambda: pmutab.count(print, "page-fauls"), lambda: pmutab.count("ls"),
                            lambda: pmutab.count(["false"]), lambda: pmutab.count(lambda: 1 / 0),
                            lambda: pmutab.region(print), lambda: pmutab.region("a\\0b")):
                try:
                    mistake()
                except Exception as error:
                    print(type(error).__name__, "page-faults" in str(error))
            assert os.listdir("/proc/self/fd") == before
            """)
        self.assertEqual(done.stdout.split()[::2], ["Error", "TypeError", "CalledProcessError",
                                                    "ZeroDivisionError", "TypeError", "ValueError"])
        self.assertEqual(done.stdout.split()[1], "True")


class Wheel(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        make("-C", ROOT, "wheel", f"PYTHON={sys.executable}")
        cls.site = scratch()
        run(sys.executable, "-m", "pip", "install", "--no-index", "--target", cls.site,
            max((BUILD / "wheel").glob("*.whl"), key=lambda path: path.stat().st_mtime))

    def test_it_carries_its_own_library(self):
        self.assertEqual(regions(f"""
            with pmutab.region("a"):
                touch(1000)
            assert "{self.site}/pmutab/libpmutab" in open("/proc/self/maps").read()
            """, path=self.site), {"a": (1, 1, "exact")})

    def test_the_example_runs_and_its_types_are_checked(self):
        example = ROOT / "tools/lib/examples/regions.py"
        env = {"PYTHONPATH": self.site}
        self.assertRegex(run(sys.executable, example, env=env).stderr,
                         r"(?s)\nfill +2 .*\nsort +1 ")
        wrong = example.read_text() + "fill(1)\n"
        done = run(require("mypy"), "--strict", "-c", wrong, env=env, cwd=scratch(), status=1)
        self.assertRegex(done.stdout, r"^\S+ error: Too many arguments.*\nFound 1 error")


if __name__ == "__main__":
    main()
