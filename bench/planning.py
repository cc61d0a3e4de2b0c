"""The rows that measure how planning grows with the number of claims."""

import subprocess
import sys

from bench.measure import measure
from bench.rows import BUILD, PROGRAM, Bench, Pair, at_two_sizes
from bench.table import Result, Target

CLAIMS = 10_000
# Against a tenth as many claims, linear time keeps the time for each at 1, and quadratic time would make it 10. The
# rest is room for the processor's caches, which hold only the smaller frame.
GROWTH_LIMIT = 2
PARSE = "import sys, tomllib; tomllib.load(open(sys.argv[1], 'rb'))"
RESOURCE = '[[resource]]\nkey = "r{0}"\nkind = "surface-page"\nfile = "page.csv"\n'
CLAIM = '[[claim]]\nid = "c{0}"\nresource = "r{0}"\nencoding = "height"\n'


@at_two_sizes(CLAIMS // 10, "plan, {} claims and files", "Python, only parsing it")
def plan(bench: Bench, count: int) -> Pair:
    """plan, against Python only parsing the scene"""
    (bench.scratch / "page.csv").write_text("0,1\n1,0\n")
    scene = bench.scratch / "many.toml"
    scene.write_text("format = 1\n" + "".join((RESOURCE + CLAIM).format(number) for number in range(count)))
    return Pair(measure(PROGRAM, "plan", scene, "--json", runs=3), measure(sys.executable, "-c", PARSE, scene, runs=3))


def planner(_: Bench) -> Result:
    """planning 10,000 claims, against a tenth as many"""
    few, many = (
        [float(ms) for ms in subprocess.check_output([BUILD / "bin/plan_bench", str(claims)]).split()]
        for claims in (CLAIMS // 10, CLAIMS)
    )
    return Result(
        {},
        [
            Target("the planner alone, ms", many[0], 1000 / 60),
            Target("time a claim / at a tenth", many[0] / few[0] / 10, GROWTH_LIMIT),
            Target("the same, over budget", many[1] / few[1] / 10, GROWTH_LIMIT),
        ],
    )
