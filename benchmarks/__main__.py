"""Rerun every benchmark, or those named, each in a process of its own: `python -m benchmarks [NAME...]`."""

import subprocess
import sys

AREAS = (
    "commands",
    "reading",
    "preparation",
    "distances",
    "routes",
    "monitor",
    "live",
    "identify",
    "groups",
    "operations",
    "scale",
)

failed = []
for area in sys.argv[1:] or AREAS:
    print(f"\n## {area.capitalize()}", flush=True)
    if subprocess.run([sys.executable, "-m", f"benchmarks.{area}"]).returncode:
        failed.append(area)
sys.exit(f"Failed to run: {', '.join(failed)}" if failed else 0)
