"""Write the files of the current format: `python tests/storage/saved/make.py`.

Run it when the format's version goes up. The files of earlier versions stay as they are.
"""

from pathlib import Path

import pandas as pd
import xarray as xr

import bayescrowd as bc
from bayescrowd.storage.netcdf import FORMAT_VERSION

labels = pd.DataFrame(
    {"item": [7, 7, "007", "007"], "annotator": ["a1", "a2"] * 2, "label": ["cat"] * 3 + ["dog"]}
)
data = bc.Annotations(labels, gold={7: "cat"})
model = bc.IBCC(confusion=bc.ConfusionPrior(3, 1), prevalence={"cat": 2, "dog": 1})
replay = xr.Dataset(
    {"accuracy": (("run", "annotations"), [[0.5, 1.0]]), "cost": ("run", [4])},
    {"annotations": [2, 4]},
    {"model": "IBCC", "budget": None},
)
folder = Path(__file__).parent
bc.save(model.fit(data, known={"007": "dog"}), folder / f"fit-{FORMAT_VERSION}.nc")
bc.save(replay, folder / f"replay-{FORMAT_VERSION}.nc")
