"""The HTML page, opened as a file in Chromium and Firefox."""

import re
from contextlib import contextmanager
from itertools import pairwise
from urllib.parse import parse_qsl, urlsplit

import pytest

from retro_pipeline.core.workspace import retro_home
from retro_pipeline.reports import page as page_module
from retro_pipeline.simulation.demo import DEMO, write_demo
from retro_pipeline.simulation.transcript import UNREAD, Transcript
from retro_pipeline_tests.helpers.project import MIGRATE, Project, hour
from retro_pipeline_tests.helpers.servers import chromium, firefox
from retro_pipeline_tests.rules.test_audit import TESTS, rule_of, work, write_rules

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=document.title=1></script><script>document.title=2</script> `<b>\"'&amp;` </svg><!--"
OUR_TAGS = set(
    "html head meta title link style body header nav a main footer script noscript section article div span p h1 h2 h3 "
    "ul ol li small code b q blockquote mark ins del form label select option datalist input button figure details "
    "summary table thead tbody tr th td svg g text line circle rect path polygon polyline".split()
)
PHONE = {"viewport": {"width": 320, "height": 700}}


@pytest.fixture(scope="module", params=[chromium, firefox])
def browser(request):
    with request.param() as launched:
        yield launched


def only_in_chromium(test):
    return pytest.mark.parametrize("browser", [chromium], indirect=True)(test)


@contextmanager
def opened(browser, path, address="", **options):
    """On leaving, the page has asked for nothing but itself and logged nothing."""
    page, requests, logged = browser.new_page(**options), [], []
    page.set_default_timeout(10_000)
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: logged.append(message.text))
    page.on("pageerror", lambda error: logged.append(error.message))
    page.goto(f"{path.as_uri()}#{address}")
    yield page
    assert ([url for url in requests if not url.startswith((path.as_uri(), "data:"))], logged) == ([], [])
    page.close()


def shown(page, selector):
    return page.locator(f"{selector}:visible").all_inner_texts()


def follow(page, text, within="body"):
    """Clicks a link, and waits until the page has answered the change of address."""
    page.evaluate("void (window.arrived = new Promise(done => addEventListener('hashchange', done, {once: true})))")
    page.locator(f"{within} a:visible", has_text=text).first.click()
    page.evaluate("window.arrived.then(() => true)")


def state(page):
    return dict(parse_qsl(urlsplit(page.evaluate("location.href")).fragment))


def boxes(page, selector):
    script = "all => all.map(one => one.getBoundingClientRect().toJSON())"
    return page.locator(f"{selector}:visible").evaluate_all(script)


def test_the_demo_leads_from_its_verdict_to_a_turn(browser, project):
    write_demo(project.workspace)
    findings = project.run()
    with opened(browser, project.workspace.page) as page:
        assert [title.split()[-1] for title in shown(page, ".tile h3")] == [*["improving"] * 3, "degrading"]
        assert page.locator(".tile .spark:visible").count() == 4
        follow(page, "Pushback", ".tiles")
        assert page.locator("#measures .band:visible").count() == 6
        assert "from example-model-1 to example-model-2" in shown(page, ".marks li")[0]
        page.click(".revealed .numbers summary")
        page.wait_for_selector(".revealed .numbers tr")
        assert page.locator(".revealed .numbers tr").count() == page.locator(".revealed circle").count()

        follow(page, "Details", ".marks")
        (row,) = page.locator(".revealed tr", has_text="Pushback").all()
        assert re.findall(r"\d+%", row.inner_text()) == ["36%", "13%"]
        line, zero = (row.locator(name).bounding_box() for name in (".line", ".zero"))
        assert line["x"] + line["width"] < zero["x"]

        follow(page, "example-model-2", ".groups")
        newer = sum(one.model == "example-model-2" for one in findings.sessions)
        assert shown(page, "#session-count")[0].startswith(f"{newer} of 160 sessions")
        follow(page, "Issues", "nav")
        page.locator(".pattern summary:visible", has_text="port 8000").click()
        follow(page, "", ".pattern[open] .evidence li")
        assert "port 8000" in shown(page, ".revealed")[0] and ".json:" in shown(page, ".revealed .path")[0]

        follow(page, "Lessons", "nav")
        helping = page.locator(".effect", has_text=DEMO.planted_lessons[0].text)
        line, zero = (helping.locator(name).bounding_box() for name in (".line", ".zero"))
        assert line["x"] + line["width"] < zero["x"]
        follow(page, "Proposals", "nav")
        titles = shown(page, "#proposals .open h3")
        assert [title.partition(":")[0] for title in titles] == [one.id for one in findings.proposals.open]

        follow(page, "Overview", "nav")
        follow(page, "Leaves out tests until you ask")
        quote = page.locator(".revealed .evidence li").first.inner_text().splitlines()[0]
        follow(page, "", ".revealed .evidence li")
        assert shown(page, ".revealed .request") == [quote] and "pushback" in shown(page, ".revealed .tag")[0]
        assert page.locator(".turn-bars button").count() == page.locator(".turns > li").count() > 1
        follow(page, "Repeated ask", ".revealed")
        follow(page, "List its sessions", ".revealed")
        assert shown(page, "#session-count")[0].startswith("40 of 160 sessions")


def test_on_a_phone_nothing_is_cut_off_covered_or_overlapping(browser):
    everything = Project(retro_home(), all_projects=True)
    for day in range(0, 420, 3):
        folder = "/code/a-project-whose-name-is-longer-than-a-phone-is-wide" if day % 2 else "/code/shop"
        transcript = Transcript(f"s{day}", hour(-24 * day), folder).prompt("Do " + "x" * 150)
        everything.save(transcript.call("Edit", f"{day}.py", UNREAD, is_error=True).run_tests(day % 5 > 0))
    everything.run()
    with opened(browser, everything.workspace.page, **PHONE) as page:
        for tab in shown(page, "nav a")[::-1]:
            follow(page, tab, "nav")
            assert page.evaluate("document.documentElement.scrollWidth") <= 320, tab
            assert all(0 <= box["left"] < box["right"] <= 320 for box in boxes(page, ":is(select, nav a)")), tab
        follow(page, "Friction", ".tiles")
        (bar,), (heading,) = boxes(page, "#bar"), boxes(page, ".revealed h3")
        assert bar["bottom"] <= heading["top"] < 700 and heading["top"] >= 0
        for period in ("30", "90", "364", "all"):
            page.select_option("[name=period]", period)
            labels = boxes(page, "[data-subject=friction] text[text-anchor=middle]:not(.mark-number)")
            assert len(labels) > 1 and all(one["right"] < later["left"] for one, later in pairwise(labels)), period


@only_in_chromium
def test_it_follows_the_systems_theme_and_reads_without_a_script(browser, project):
    project.miss_migration(range(10))
    project.run()
    brightness = {}
    for scheme in ("light", "dark"):
        with opened(browser, project.workspace.page, color_scheme=scheme) as page:
            ground = page.evaluate("getComputedStyle(document.body).backgroundColor")
            brightness[scheme] = sum(map(int, re.findall(r"\d+", ground)))
    assert brightness["dark"] < 100 < 700 < brightness["light"]
    with opened(browser, project.workspace.page, java_script_enabled=False) as page:
        assert (shown(page, "#issues .count"), len(shown(page, ".pattern"))) == (["10"], 1)
        assert MIGRATE in shown(page, "#proposals ins")[-1]


def test_sessions_are_searched_sorted_and_opened_and_the_address_holds_it_all(browser, project):
    for number in range(60):
        transcript = project.transcript(number)
        for attempt in range(number % 7):
            transcript.call("Edit", f"{attempt}.py", UNREAD, is_error=True)
        project.save(
            transcript.prompt("Now fix the Zebra crossing") if number in (5, 20) else transcript.run_tests(True)
        )
    project.run()

    def goals():
        return [int(goal.split()[-1]) for goal in shown(page, "#session-rows tbody a")]

    with opened(browser, project.workspace.page, "tab=sessions") as page:
        assert goals() == list(range(59, 9, -1))
        page.click("#session-rows button")
        assert (len(goals()), shown(page, "#session-rows button")) == (60, [])
        follow(page, "number 2")
        page.go_back()
        page.wait_for_selector("#session-rows:visible")
        assert len(goals()) == 60
        follow(page, "Tool errors", "thead")
        assert goals()[:3] == [55, 48, 41]
        page.fill("[name=q]", "zebra TASK")
        assert (goals(), shown(page, "mark")) == ([20, 5], ["Zebra"] * 2)
        follow(page, "number 5")
        assert shown(page, ".revealed .request") == ["Now fix the Zebra crossing"]
        assert shown(page, ".notes .tag") == ["failure"] * 5
        address = urlsplit(page.evaluate("location.href")).fragment
    with opened(browser, project.workspace.page, address) as page:
        assert shown(page, "#session h2") == ["Do task number 5"]
        follow(page, "The list of sessions")
        assert (state(page), goals()) == ({"tab": "sessions", "sort": "errors", "q": "zebra TASK"}, [20, 5])
    with opened(browser, project.workspace.page, "tab=nothing&period=3&project=x&sort=y&open=z&session=") as page:
        assert shown(page, "#overview .count") == ["60"]


def test_a_project_has_its_own_periods_counts_advice_and_states(browser, tmp_path):
    everything = Project(retro_home(), all_projects=True)

    def session(name, day, missing):
        transcript = Transcript(f"{name}{day}", hour(24 * day), f"/code/{name}").prompt(f"Do task {day}")
        for number in range(40):
            transcript.call("Read", f"{number}.py")
        everything.save(transcript.call("Read", missing, "File does not exist.", True) if missing else transcript)

    for day in range(60):
        session("blog", day, "posts/index.md" if day < 12 else None)
    for day in range(200, 240):
        session("shop", day, "cart/prices.toml" if day % 2 else None)
    everything.run()
    with opened(browser, everything.workspace.page, "tab=issues") as page:

        def choose(project, period):
            page.select_option("[name=project]", label=project)
            page.select_option("[name=period]", label=period)
            for summary in page.locator(".pattern:not([open]) > summary:visible").all():
                summary.click()
            return shown(page, ".count"), shown(page, ".state"), " ".join(shown(page, ".pattern"))

        sessions, states, text = choose("blog", "Whole history")
        assert (sessions, states) == (["60"], ["resolved"])
        assert "12 of 60" in text and "index.md" in text and "prices.toml" not in text and "32 sessions" not in text
        assert re.findall(r"/some-folder/(\w+)\.jsonl:\d+", text) == ["blog11", "blog10", "blog9"]
        assert choose("blog", "Last 30 days") == (["30"], [], "")
        assert "This project has had none since" in shown(page, ".span")[0]
        assert state(page) == {"tab": "issues", "project": "/code/blog", "period": "30"}
        follow(page, "Measures", "nav")
        (plot,), dots = boxes(page, "[data-subject=friction] .plot"), boxes(page, "[data-subject=friction] circle")
        assert len(dots) == 3 and dots[-1]["x"] - dots[0]["x"] > plot["width"] / 2
        follow(page, "Issues", "nav")
        sessions, states, text = choose("shop", "Whole history")
        assert (sessions, states) == (["40"], ["ongoing"]) and "prices.toml" in text and "index.md" not in text
        assert "32 of 100" in choose("All projects", "Whole history")[2]

    output = tmp_path / "january.html"
    everything.retro("report", "--all-projects", "--since", "2026-01-05", "--until", "2026-01-10", "--output", output)
    with opened(browser, output) as page:
        assert shown(page, ".count") == ["6"]
        page.select_option("[name=project]", label="shop")
        follow(page, "The whole history", ".span")
        assert shown(page, ".count") == ["40"]


def test_a_rule_shows_before_and_since_and_leads_to_its_breaches(browser, project):
    write_rules(project, 50, f"- {TESTS}\n")
    for number in (*range(8), *range(60, 72)):
        work(project, number, is_tested=number > 62)
    project.run()
    with opened(browser, project.workspace.page) as page:
        follow(page, rule_of(project, TESTS)["rule_id"])
        before, since = (box["width"] for box in boxes(page, ".revealed rect.dot"))
        assert since / before == pytest.approx(3 / 12, abs=0.02)
        follow(page, "List the sessions that broke it")
        assert shown(page, "#session-rows tbody a") == [f"Do task number {number}" for number in (62, 61, 60)]
        follow(page, "number 62")
        assert shown(page, ".notes .tag") == ["broken rule"]
        follow(page, "The rule", ".notes")
        assert shown(page, ".revealed .state") == ["broken"]


def test_users_markup_shows_as_text(browser, tmp_path):
    project = Project(tmp_path / "<i>shop")
    for number in range(24):
        failure = {"description": f"Broke {MARKUP}", "prevention": f"Always avoid {MARKUP}", "mode": "timeout"}
        fields = {"intent": f"Build {MARKUP}", "model": f"{number // 12}<u>", "learnings": [MARKUP]}
        project.retrospect(24 * number, failures=[failure], session_id=f"{number}\"'><s>&q=#", **fields)
    typed = project.transcript(600).prompt(f"Typed {MARKUP}")
    project.save(typed.call("Bash", f"echo {MARKUP}", f"Exit code 1\nerror: {MARKUP}", is_error=True))
    project.run()
    as_read = MARKUP.replace("`", "")
    with opened(browser, project.workspace.page) as page:

        def has_only_our_tags():
            return set(page.evaluate("[...document.querySelectorAll('*')].map(one => one.localName)")) <= OUR_TAGS

        assert as_read[:50] in shown(page, "#next")[0]
        follow(page, "Broke", "#mistakes")
        assert as_read in shown(page, ".pattern summary")[0] and as_read in shown(page, ".evidence")[0]
        follow(page, "Build", ".evidence")
        assert state(page)["session"] == "23\"'><s>&q=#" and shown(page, "#session h2") == [f"Build {as_read}"]
        assert has_only_our_tags()
        follow(page, "The list of sessions")
        page.fill("[name=q]", "typed <img")
        assert shown(page, "mark") == ["Typed"] and has_only_our_tags()
        follow(page, "Do task number 600")
        assert shown(page, ".request")[-1] == f"Typed {as_read}" and "<img" in shown(page, ".notes")[0]
        follow(page, "Proposals", "nav")
        assert MARKUP[:70] in shown(page, "#proposals ins")[-1]
        follow(page, "Measures", "nav")
        assert "from 0<u> to 1<u>" in shown(page, ".marks")[0]
        assert (page.title(), page.locator("script").count()) == ("Agent retrospective: <i>shop", 2)
        assert has_only_our_tags()


def test_an_empty_project_says_how_to_get_data(browser, project):
    project.run()
    with opened(browser, project.workspace.page) as page:
        assert "retro run --transcripts DIR" in page.inner_text("main")
        assert "%" not in page.inner_text("body")


@only_in_chromium
def test_the_page_stays_small_and_says_what_it_left_out(browser, monkeypatch):
    everything = Project(retro_home(), all_projects=True)
    for number in range(3000):
        transcript = Transcript(f"s{number}", hour(-5 * number), f"/code/p{number % 25}").prompt(f"Do task {number}")
        for tool in {number // 25 % 23, number % 11 + 23}:
            name = f"tool{chr(97 + tool % 26)}{chr(97 + tool // 26)}"
            transcript.call("Bash", name, f"Exit code 127\nbash: {name}: command not found", is_error=True)
        everything.save(transcript.run_tests(number % 3 > 0))
    findings = everything.run()
    assert everything.workspace.page.stat().st_size < 5_000_000
    with opened(browser, everything.workspace.page, "tab=issues&period=all") as page:
        in_all, listed, others = map(int, re.findall(r"\d+", shown(page, ".issue-count")[0])[:3])
        assert (in_all, listed + others, len(shown(page, ".pattern"))) == (34, 34, listed) and others
        *projects, rest = page.locator("[name=project] option").all_inner_texts()[1:]
        assert len(projects) + int(rest.split()[0]) == 25
        follow(page, "Sessions", "nav")
        assert "lists 2,000 of 3,000 sessions" in shown(page, "#left-out")[0]

    monkeypatch.setattr(page_module, "MOST_BYTES", 1_500_000)
    monkeypatch.setattr(page_module, "_MOST_BYTES_OF_VIEWS", 1_000_000)
    with everything.store() as store:
        everything.workspace.page.write_text(page_module.render_page(findings, store), "utf-8")
    assert everything.workspace.page.stat().st_size < 1_500_000
    with opened(browser, everything.workspace.page, "tab=sessions") as page:
        assert 1 < page.locator("[name=project] option").count() - 2 < len(projects)
        assert re.search(r"has the timelines of [\d,]+ of", shown(page, "#left-out")[0])
