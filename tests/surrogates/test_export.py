import ctypes
import runpy
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from turbostudy.surrogates.catalog import MODELS, make_model
from turbostudy.surrogates.export import c_source, program_of, python_source

ODD_NAME = 'gap */ """\n#include <x>'
RNG = np.random.default_rng(0)
ALL = pd.DataFrame(
    {"rpm": RNG.uniform(8e3, 16e3, 30), "profile": RNG.choice(["c4", "dca"], 30), ODD_NAME: RNG.random(30)}
)
X, NEW = ALL[:24], ALL[24:]
Y = np.exp(np.sin(X["rpm"] / 3000) + 0.3 * (X["profile"] == "dca") + X[ODD_NAME]) + 0.02 * RNG.normal(size=24)


@pytest.fixture(scope="module", params=MODELS)
def model(request):
    return make_model(request.param).fit(X, Y)


def test_the_python_file_gives_the_models_numbers(model, tmp_path):
    source = python_source(program_of({"y": model}), [ODD_NAME])
    (tmp_path / "surrogate.py").write_text(source)
    exported = runpy.run_path(tmp_path / "surrogate.py")
    mean, std = exported["predict"](NEW, return_std=True)
    np.testing.assert_allclose([mean["y"], std["y"]], model.predict(NEW, return_std=True), rtol=1e-6)
    design = X.iloc[0].to_dict()
    assert exported["predict"](**design)["y"] == pytest.approx(model.predict(X[:1])[0])
    assert exported["outside"](design | {"rpm": [design["rpm"], 1e5]}).tolist() == [False, True]
    with pytest.raises(ValueError, match="not one of"):
        exported["predict"](design | {"profile": "naca"})
    assert [line for line in source.splitlines() if line.startswith("import")] == [
        "import base64",
        "import numpy as np",
    ]


@pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")
def test_the_compiled_c_gives_the_models_numbers(model, tmp_path):
    (tmp_path / "blade.c").write_text(c_source(program_of({"y": model}), [ODD_NAME], "blade"))
    strict = ["-std=c99", "-pedantic", "-Wall", "-Werror"]
    subprocess.run(["cc", *strict, "-shared", "-fPIC", "blade.c", "-o", "blade.so", "-lm"], cwd=tmp_path, check=True)
    predict = ctypes.CDLL(tmp_path / "blade.so").blade_predict
    mean, std, found = ctypes.c_double(), ctypes.c_double(), []

    def call(*x):
        return predict((ctypes.c_double * 3)(*x), ctypes.byref(mean), ctypes.byref(std))

    for rpm, profile, gap in NEW.itertuples(index=False):
        call(rpm, ["c4", "dca"].index(profile), gap)
        found.append((mean.value, std.value))
    np.testing.assert_allclose(np.transpose(found), model.predict(NEW, return_std=True), rtol=1e-6)
    assert [call(12e3, 0, 0.5), call(1e5, 0, 0.5), call(12e3, 2, 0.5)] == [0, 1, -1]
