"""A multi-shot routine for lyse: counts the orders of the loaded shots, and estimates the rotation rate.

Outside lyse, name the shot files: python lyse_count.py shots/*.h5
"""

import sys
from pathlib import Path

import gyrogym
from gyrogym.labscript import read_shot

# Your names for the atoms, the light and the dark.
FRAMES = ["atoms", "probe", "background"]
# About the centres of the orders 0 and +1: column, row.
ZERO, FIRST = (256, 48), (280, 50)
ATOMS = 40_000
WAVEFORM = "waveform.csv"  # from `gyrogym export`, in the shots' folder

lyse = sys.modules.get("lyse")
paths = list(lyse.data()["filepath"]) if lyse else sys.argv[1:]
folder = Path(paths[0]).parent
counts = gyrogym.count(
    (read_shot(path, FRAMES).frames for path in paths),
    frames="atoms,light,dark",
    zero=ZERO,
    first=FIRST,
    atoms=ATOMS,
    out=folder / "counts.csv",  # beside counts.png, which has the orders marked
)
for shot, reason in counts.left_out.items():
    print(f"{paths[shot]} {reason}")

result = gyrogym.estimate(folder / WAVEFORM, counts)
rate = result["laboratory"]
print(
    f"omega = {rate['omega_rad_s']:.4g} +/- {rate['standard_deviation_rad_s']:.2g} rad/s"
)
