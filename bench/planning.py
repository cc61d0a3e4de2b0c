"""The row that measures how planning grows with the number of claims."""

import subprocess
from pathlib import Path

from bench.measure import Result, Target, measure

CLAIMS = 10_000
# Against a tenth as many claims, linear time keeps the time for each at 1, and quadratic time would make it 10. The
# rest is room for the processor's caches, which hold only the smaller frame.
GROWTH_LIMIT = 2
RESOURCE = '[[resource]]\nkey = "r{0}"\nkind = "surface-page"\nfile = "page.csv"\n'
CLAIM = '[[claim]]\nid = "c{0}"\nresource = "r{0}"\nencoding = "height"\n'


def measure_planning(program: Path, scratch: Path) -> Result:
    build = program.parents[1]
    subprocess.run(["cmake", "--build", build, "--target", "plan_bench"], check=True, capture_output=True)
    few, many = (
        [float(ms) for ms in subprocess.check_output([build / "bin/plan_bench", str(claims)]).split()]
        for claims in (CLAIMS // 10, CLAIMS)
    )
    (scratch / "page.csv").write_text("0,1\n1,0\n")
    scene = scratch / "many.toml"
    scene.write_text("format = 1\n" + "".join((RESOURCE + CLAIM).format(number) for number in range(CLAIMS)))
    return Result(
        {f"fieldloom plan, {CLAIMS} claims and files": measure(program, "plan", scene, "--json", runs=3)},
        [
            Target("the planner alone, ms", many[0], 1000 / 60),
            Target("time a claim / at a tenth", many[0] / few[0] / 10, GROWTH_LIMIT),
            Target("the same, over budget", many[1] / few[1] / 10, GROWTH_LIMIT),
        ],
    )
