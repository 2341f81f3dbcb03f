"""Compares counts, order, architectures and resource figures with cuobjdump's, hidden containers aside.

Usage: compare_with_cuobjdump.py GPURR FILE|FOLDER...
gpurr gets a wheel unopened, and cuobjdump gets each of its libraries. It does not read DLLs.
"""

import json
import re
import subprocess
import sys
import tempfile
import zipfile
from collections import Counter
from pathlib import Path

from cuobjdump import find_or_skip

FIGURES = {
    "REG": "registers",
    "STACK": "stack_bytes",
    "SHARED": "shared_bytes",
    "LOCAL": "local_bytes",
    "CONSTANT[0]": "constant_bytes",
}


def ask(cuobjdump, flag, path):
    done = subprocess.run([cuobjdump, flag, path], capture_output=True, text=True, check=False)
    if done.returncode != 0 and "does not contain device code" not in done.stderr:
        raise RuntimeError(f"cuobjdump {flag} {path}: {done.stderr}")
    return done.stdout


def their_kernels(cuobjdump, path):
    """cuobjdump also lists device functions, which have no bank of parameters."""
    kernels = Counter()
    for name, line in re.findall(r"^ Function (.*):\n(.*)", ask(cuobjdump, "-res-usage", path), re.MULTILINE):
        figures = dict(item.split(":") for item in line.split())
        if "CONSTANT[0]" in figures:
            kernels[(name, *(int(figures[key]) for key in FIGURES))] += 1
    return kernels


def compare(listed, cuobjdump, path):
    images = [image for image in listed if not image["hidden"]]
    cubins = [image for image in images if image["kind"] == "cubin"]
    # cuobjdump drops the `f` of a cubin, though not of PTX.
    cubin_targets = [image["arch"].removesuffix("f") for image in cubins]
    ptx_targets = [image["arch"] for image in images if image["kind"] == "ptx"]
    kernels = Counter(
        (kernel["name"], *(kernel[key] for key in FIGURES.values())) for image in cubins for kernel in image["kernels"]
    )

    differences = []
    for flag, ours in (("-lelf", cubin_targets), ("-lptx", ptx_targets)):
        theirs = re.findall(r"\.(sm_\w+)\.(?:cubin|ptx)$", ask(cuobjdump, flag, path), re.MULTILINE)
        if theirs != ours:
            differences.append(f"{flag}: {Counter(theirs)} against our {Counter(ours)}")
    theirs = their_kernels(cuobjdump, path)
    differences += [f"only cuobjdump: {kernel}" for kernel in list(theirs - kernels)[:3]]
    differences += [f"only gpurr: {kernel}" for kernel in list(kernels - theirs)[:3]]
    counts = Counter(
        cubins=len(cubins), ptx=len(ptx_targets), kernels=kernels.total(), hidden=len(listed) - len(images)
    )
    print("DIFFERENT" if differences else "equal    ", path.name, dict(counts), *differences, flush=True)
    return counts + Counter(files=1, different=bool(differences))


def compare_file(gpurr, cuobjdump, path):
    listed = json.loads(subprocess.check_output([gpurr, "fatbin", path, "--kernels", "--json"]))["images"]
    if path.suffix != ".whl":
        return compare(listed, cuobjdump, path)
    total = Counter()
    with zipfile.ZipFile(path) as wheel, tempfile.TemporaryDirectory() as folder:
        libraries = {name for name in wheel.namelist() if re.search(r"\.so[.\d]*$", name)}
        for name in sorted(libraries | {image["member"] for image in listed}):
            own = [image for image in listed if image["member"] == name]
            total += compare(own, cuobjdump, Path(wheel.extract(name, folder)))
    return total


def main():
    gpurr, *places = sys.argv[1:]
    cuobjdump = find_or_skip()
    paths = {path.resolve() for place in map(Path, places) for path in (place.iterdir() if place.is_dir() else [place])}
    # cuobjdump does not read bare PTX.
    files = sorted(path for path in paths if path.is_file() and path.suffix != ".ptx")
    total = sum((compare_file(gpurr, cuobjdump, path) for path in files), Counter())
    print("in all:", dict(total))
    return 1 if total["different"] or not total["kernels"] else 0


if __name__ == "__main__":
    sys.exit(main())
