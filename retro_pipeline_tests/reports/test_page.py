"""The HTML page in Chromium."""

import re
from contextlib import contextmanager

import pytest

from retro_pipeline.core.workspace import retro_home
from retro_pipeline.simulation.demo import DEMO, write_demo
from retro_pipeline.simulation.transcript import UNREAD, Transcript
from retro_pipeline_tests.helpers.project import Project, hour
from retro_pipeline_tests.helpers.servers import chromium

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=document.title=1></script><script>document.title=2</script> `<b>\"'&amp;` </svg><!--"
OUR_TAGS = set(
    "html head meta title link style body header nav a main footer script section article div span p h1 h2 h3 ul ol "
    "li small code b form label select option figure details summary table tbody tr th td "
    "svg g text line circle path polygon polyline".split()
)


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@contextmanager
def opened(browser, path, **options):
    """On leaving, the page has asked for nothing but itself and logged nothing."""
    page, requests, logged = browser.new_page(**options), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: logged.append(message.text))
    page.on("pageerror", logged.append)
    page.route(lambda url: not url.startswith("file:"), lambda route: route.abort())
    page.goto(path.as_uri(), wait_until="networkidle")
    yield page
    assert (requests, logged) == ([path.as_uri()], [])
    page.close()


def shown(page, selector):
    return page.locator(f"{selector}:visible").all_inner_texts()


def test_the_demo_on_a_desk_and_a_phone_by_day_and_night(browser, project):
    write_demo(project.workspace)
    waiting, brightness = [one.id for one in project.run().proposals.open], {}
    for scheme, width in (("light", 1280), ("dark", 320)):
        options = {"color_scheme": scheme, "viewport": {"width": width, "height": 700}}
        with opened(browser, project.workspace.page, **options) as page:
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            ground = page.evaluate("getComputedStyle(document.body).backgroundColor")
            brightness[scheme] = sum(map(int, re.findall(r"\d+", ground)))
            assert page.locator("#trends .band:visible").count() == 6
            assert "from example-model-1 to example-model-2" in shown(page, ".marks li")[0]
            helping = page.locator(".effect", has_text=DEMO.planted_lessons[0].text)
            line, zero = (helping.locator(name).bounding_box() for name in (".line", ".zero"))
            assert line["x"] + line["width"] < zero["x"]
            assert [title.partition(":")[0] for title in shown(page, "#proposals h3")] == waiting
    assert brightness["dark"] < 100 < 700 < brightness["light"]
    with opened(browser, project.workspace.page, java_script_enabled=False) as page:
        assert shown(page, ".sessions .figure") == ["160"]


def test_filters_and_drill_down(browser, tmp_path):
    everything = Project(retro_home(), all_projects=True)
    for day in range(40):
        name = "blog" if day % 4 == 0 else "shop"
        transcript = Transcript(f"{name}{day}", hour(24 * day), f"/code/{name}").prompt(f"Do task {day}")
        stumbles = name == "blog" and day <= 20
        everything.save(transcript.call("Edit", f"{day}.py", UNREAD if stumbles else "Done", is_error=stumbles))
    everything.run()
    with opened(browser, everything.workspace.page) as page:

        def choose(project, period):
            page.select_option("[name=project]", label=project)
            page.select_option("[name=period]", label=period)
            return shown(page, ".sessions .figure"), len(shown(page, ".pattern"))

        def evidence():
            return re.findall(r"blog\d+\.jsonl:\d+", " ".join(shown(page, ".evidence li")))

        assert choose("All projects", "Whole history") == (["40"], 1)
        assert evidence() == []
        page.click(".pattern summary")
        assert evidence() == ["blog20.jsonl:3", "blog16.jsonl:3", "blog12.jsonl:3"]
        assert choose("shop", "Whole history") == (["30"], 0)
        assert choose("blog", "Last 30 days") == (["7"], 1)
        assert "3 of 7" in shown(page, ".pattern summary")[0]
        assert choose("blog", "Last 7 days") == (["1"], 0)

    output = tmp_path / "january.html"
    everything.retro("report", "--all-projects", "--since", "2026-01-05", "--until", "2026-01-10", "--output", output)
    with opened(browser, output) as page:
        assert shown(page, ".sessions .figure") == ["6"]
        page.click(".pattern summary")
        assert evidence() == ["blog4.jsonl:3", "blog0.jsonl:3"]


def test_an_agents_markup_shows_as_text(browser, tmp_path):
    project = Project(tmp_path / "<i>shop")
    for number in range(24):
        failure = {"description": f"Broke {MARKUP}", "prevention": f"Always avoid {MARKUP}", "mode": "timeout"}
        fields = {"intent": f"Build {MARKUP}", "model": f"{number // 12}<u>", "learnings": [MARKUP]}
        project.retrospect(24 * number, failures=[failure], **fields)
    project.run()
    with opened(browser, project.workspace.page) as page:
        page.click(".pattern summary")
        as_read = MARKUP.replace("`", "")
        for place in ("#verdict", ".pattern summary", ".evidence", "#proposals"):
            assert as_read in shown(page, place)[0], place
        assert as_read[:50] in shown(page, "#next")[0]
        assert "from 0<u> to 1<u>" in shown(page, ".marks")[0]
        assert page.title() == "Agent retrospective: <i>shop"
        assert set(page.evaluate("[...document.querySelectorAll('*')].map(one => one.localName)")) <= OUR_TAGS
        assert page.locator("script").count() == 1


def test_an_empty_project_says_how_to_get_data(browser, project, tmp_path):
    project.run()
    (tmp_path / "empty.html").write_text(project.retro("report", "--format", "html").stdout, "utf-8")
    with opened(browser, tmp_path / "empty.html") as page:
        assert "retro run --transcripts DIR" in page.inner_text("main")
        assert "%" not in page.inner_text("body")


def test_the_page_stays_small_with_many_projects_patterns_and_years(browser, tmp_path):
    everything = Project(retro_home(), all_projects=True)
    for number in range(3000):
        transcript = Transcript(f"s{number}", hour(-5 * number), f"/code/p{number % 25}").prompt(f"Do task {number}")
        for tool in {number // 25 % 13, number % 7 + 13}:
            name = f"tool{chr(97 + tool)}"
            transcript.call("Bash", name, f"Exit code 127\nbash: {name}: command not found", is_error=True)
        everything.save(transcript.run_tests(number % 3 > 0))
    views = everything.run().views
    assert (len(views.all), len(views.opening.patterns)) == (21 * 5, 10)
    assert everything.workspace.page.stat().st_size < 5_000_000
    with opened(browser, everything.workspace.page) as page:
        assert len(shown(page, ".pattern")) == 10
