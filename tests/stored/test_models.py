"""A model of every kind, as the first release saved it, opens and predicts as it did, inside and outside its data."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from turbostudy.surrogates import load_model


@pytest.mark.parametrize("path", sorted(Path(__file__).parent.glob("models-*/*.npz")), ids=lambda path: path.stem)
def test_a_stored_model_predicts_as_it_did(path):
    expected = pd.read_csv(path.parent / "expected.csv")
    mean, std = load_model(path).predict(expected, return_std=True)
    np.testing.assert_allclose(mean[:, 0], expected[path.stem], rtol=1e-5)
    np.testing.assert_allclose(std[:, 0], expected[f"{path.stem}_std"], rtol=1e-2)
