"""Time skface beside its peers, and print ratios and peak memory.

python benchmarks/speed.py FACES [SECTION ...]
"""

import argparse
import subprocess
import sys
import warnings
from pathlib import Path

import speed_parts
import speed_pretrained
import speed_systems
from timing import HEADER

SECTIONS = {
    "mixture": speed_parts.mixture,
    "mlp": speed_parts.mlp,
    "eigenfaces": speed_parts.eigenfaces,
    "features": speed_parts.features,
    "metrics": speed_parts.metrics,
    "pretrained": speed_pretrained.networks,
    "gallery": speed_pretrained.gallery,
    "clusters": speed_pretrained.clusters,
    "search": speed_systems.search,
    "studies": speed_systems.studies,
    "cores": speed_systems.cores,
    "systems": speed_systems.systems,
    "commands": speed_systems.commands,
    "scale": speed_systems.scale,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faces", type=Path)
    parser.add_argument("sections", nargs="*", help=", ".join(SECTIONS))
    args = parser.parse_args()
    if len(args.sections) == 1:
        warnings.filterwarnings("ignore", module="sklearn|bob")
        print(f"\n## {args.sections[0]}\n\n{HEADER}")
        SECTIONS[args.sections[0]](args.faces)
        return
    # A process each, so that one section's memory does not count in the next.
    for section in args.sections or SECTIONS:
        subprocess.run([sys.executable, __file__, args.faces, section], check=True)


if __name__ == "__main__":
    main()
