"""The report in headless Chromium."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import turbostudy
from turbostudy.reports import write_report
from turbostudy.reports.sections import profiler
from turbostudy.surrogates.posterior import Z_95

MARKUP = "</script><b>bold</b>"


def blade(angle, blades, profile):
    if angle < 23:
        raise RuntimeError(MARKUP)
    return {"gain": np.sin(angle / 9) + blades / 40 + 0.1 * (profile == "=1+1"), "mass": angle * blades}


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    variables = {
        "angle": {"low": 20, "high": 35, "unit": "<i>deg</i>"},
        "blades": {"low": 23, "high": 35, "step": 1},
        "profile": {"choices": [MARKUP, "=1+1"]},
    }
    goal = {"maximize": "gain", "minimize": "mass", "budget": 32, "batch": 2}
    study = turbostudy.Study(title=MARKUP, variables=variables, evaluator=blade, design={"runs": 30}, optimize=goal)
    return turbostudy.run(study, tmp_path_factory.mktemp("report"))


def downloaded(page, button):
    with page.expect_download() as download:
        button.click()
    return download.value.path()


def shown_runs(page):
    return [int(text) for text in page.locator("table.runs td:first-child").all_text_contents()]


def test_everything_is_drawn_and_users_text_stays_text(result, open_page):
    page = open_page(result.report)
    assert page.locator(".plot:not(.js-plotly-plot), [data-widget]:empty").count() == 0
    assert page.locator("h1").text_content() == MARKUP
    assert page.locator("b, i, tspan[style*=italic], tspan[style*=bold]").count() == 0
    assert "angle (<i>deg</i>)" in page.locator(".xtitle").all_text_contents()
    assert "Failures cluster where angle < 2" in page.locator("section").first.text_content()


def test_the_three_views_share_a_selection_that_sorts_and_downloads(result, open_page):
    page = open_page(result.report)
    views = page.locator("[data-widget=explorer]")
    views.get_by_role("button", name="mass", exact=True).click()
    assert shown_runs(page) == result.runs.sort_values("mass", kind="stable")["run"][:12].tolist()

    grip = views.locator(".grip").first
    grip.scroll_into_view_if_needed()
    box = grip.bounding_box()
    page.mouse.move(box["x"] + 10, box["y"] + 1)
    page.mouse.down()
    page.mouse.move(box["x"] + 10, box["y"] + box["height"] / 2)
    page.mouse.up()
    expect(views.locator(".legend")).to_contain_text("Not selected")
    saved = pd.read_csv(downloaded(page, views.get_by_role("button", name="Download CSV")))
    lowest = saved["angle (<i>deg</i>)"].min()
    assert lowest == pytest.approx(27.6, abs=0.7)
    assert set(saved["Run"]) == set(result.runs.loc[result.runs["angle"] >= lowest - 1e-9, "run"])
    assert set(saved["profile"]) == {MARKUP, "'=1+1"}

    views.get_by_role("button", name="Clear selection").click()
    views.get_by_label("Front only").check()
    expect(views.locator(".count")).to_contain_text(f"of {len(result.front)} runs")
    assert set(shown_runs(page)) <= set(result.front["run"])


def test_figures_and_tables_download(result, open_page):
    page = open_page(result.report)
    figure = page.locator("figure", has_text="Hypervolume")
    assert downloaded(page, figure.get_by_role("button", name="PNG")).read_bytes().startswith(b"\x89PNG")
    assert pd.read_csv(downloaded(page, figure.get_by_role("button", name="CSV"))).iloc[-1, 2] == 1
    table = pd.read_csv(downloaded(page, page.locator("[data-save=table]").first), index_col=0)
    best = result.runs.set_index("run").loc[result.summary["optimization"]["recommended"]]
    assert float(table.loc["gain"].iloc[0]) == best["gain"]


@pytest.mark.parametrize("small_page", [False, True])
def test_the_profiler_gives_pythons_prediction(result, open_page, monkeypatch, small_page):
    if small_page:
        monkeypatch.setattr(profiler, "_MOST_NUMBERS", 0)
    write_report(result)
    page = open_page(result.report)
    page.get_by_label("blades", exact=True).fill("3")
    page.get_by_label("profile", exact=True).fill("0")
    page.get_by_label("angle (<i>deg</i>), value").fill("21.25")
    page.keyboard.press("Enter")
    expect(page.locator(".warning")).to_contain_text("angle")
    design = pd.DataFrame([{"angle": 21.25, "blades": 26, "profile": MARKUP}])
    for name, row in zip(("gain", "mass"), page.locator(".response").all(), strict=True):
        (mean,), (std,) = result.models[name].predict(design, return_std=True)
        std = result.summary["surrogates"][name]["rmse"] if small_page else std
        assert float(row.locator("output").get_attribute("data-number")) == pytest.approx(mean, rel=1e-7)
        assert float(row.locator("small").get_attribute("data-number")) == pytest.approx(Z_95 * std, rel=1e-3)


def test_a_result_displays_in_a_notebook(result, open_page, tmp_path):
    (tmp_path / "notebook.html").write_text("<meta charset=utf-8>" + result._repr_html_(), encoding="utf-8")
    frame = open_page(tmp_path / "notebook.html").frame_locator("iframe")
    frame.get_by_role("link", name="Profiler").click()
    expect(frame.locator(".response")).to_have_count(2)
