"""The timeline in report.json, and `faro report`."""

import json
from html.parser import HTMLParser
from pathlib import Path

import pytest
from harness import generate_input, read_report, run_expecting_error, run_faro, run_unchecked, write_file

RELEASED_RESULTS = sorted(path for path in (Path(__file__).parent / "version_1").iterdir() if path.is_dir())
MARKUP = "</title></code>'\"><script>alert(1)</script>&amp;"


class Page(HTMLParser):
    """The result of `faro report` for a result directory, or for a report given as a dict."""

    def __init__(self, source):
        super().__init__()
        self.elements, self.text = [], ""
        path = write_file("report.json", json.dumps(source)) if isinstance(source, dict) else source
        run_faro("report", path, "-o", "run.html")
        self.feed(Path("run.html").read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        assert tag != "script" and not {"src", "href"} & dict(attributes).keys()
        self.elements.append((tag, dict(attributes).get("class")))

    def handle_data(self, data):
        self.text += data

    def count_rows(self):
        return self.elements.count(("g", "row"))


@pytest.fixture
def report():
    run_faro("wordcount", write_file("in", "a b a\n"), "-o", "out")
    return read_report()


def test_the_timeline_has_every_task_and_common_phase_boundaries():
    generate_input("words", "3M")
    run_faro("sort", "in", "-o", "out", "--reducers", 70, "--split-size", "200K", "--memory", "1M", ranks=3)
    report = read_report()
    names = [phase["name"] for phase in report["timeline"]["phases"]]
    assert names == ["start-up", "plan", "map", "splitters", "exchange", "reduce", "write", "commit"]
    timelines = report["timeline"]["ranks"]
    for rank, spans in zip(report["ranks"], timelines, strict=True):
        assert sum(names[span[0]] == "map" for span in spans) == max(1, rank["tasks"])
        ends = [span[1] for span in spans]
        assert ends == sorted(ends) and ends[0] == timelines[0][0][1]
    assert sum(names[span[0]] == "reduce" for spans in timelines for span in spans) == 70
    (stage,) = report["stages"]
    assert len(stage["partition_maxima"]) == 64 and max(stage["partition_maxima"]) == stage["partition_records"]["max"]
    assert sum(rank["bytes_spilled"] for rank in report["ranks"]) == report["bytes_spilled"] > 0

    page = Page("out")
    assert page.count_rows() == 3
    for text in ("limited the run", "partitions 68–69", "Spilled to scratch", "a larger --memory"):
        assert text in page.text


def test_names_from_data_stay_text():
    write_file("<b>in", b"".join(b"%d %s \xff\x01\n" % (index, MARKUP.encode()) for index in range(300)))
    run_faro("word-index", "<b>in", "-o", "out", "--reducers", 8)
    page = Page("out")
    assert MARKUP in page.text and "<b>in" in page.text and ("b", None) not in page.elements

    report = read_report()
    report |= dict.fromkeys(("job", "faro_version"), MARKUP) | {"notes": [MARKUP], "counters": {MARKUP: 1}}
    report["ranks"][0]["host"] = report["stages"][0]["exchange"] = MARKUP
    report["phases"][MARKUP] = report["phases"]["map"]
    assert Page(report).text.count(MARKUP) >= page.text.count(MARKUP) + 8


@pytest.mark.parametrize("result", RELEASED_RESULTS, ids=lambda path: path.name)
def test_a_report_of_the_release(result):
    page = Page(result)
    assert page.count_rows() == 1
    assert "limited the run" in page.text and "no times per rank" in page.text and "Faro 0.1.0" in page.text


def test_the_page_of_4096_ranks_is_small_and_shows_a_straggler(report):
    report["seconds"] = 70
    report["ranks"] *= 4096
    report["timeline"]["ranks"] = [
        [[2, task + 1, 0 if rank == 1234 else 0.5] for task in range(64)] for rank in range(4096)
    ]
    page = Page(report)
    assert page.count_rows() == 32 and "ranks 1152–1279" in page.text and "rank 1234 on" in page.text
    assert Path("run.html").stat().st_size < 300_000


@pytest.mark.parametrize(
    ("phase", "mean_work", "max_work", "mean_wait", "expected"),
    [
        ("start-up", 90, 90, 0, "Start-up limited the run: it took 90%"),
        ("map", 81, 90, 9, "The map phase limited the run: it took 90% of the time, and the ranks worked for 90%"),
        ("exchange", 9, 10, 81, "Waiting between ranks limited the run: the exchange phase took 90%"),
        ("reduce", 30, 90, 60, "worked for 90.00 s, against a mean of 30.00 s. The key “the” has 40%"),
    ],
)
def test_the_bottleneck_sentence(report, phase, mean_work, max_work, mean_wait, expected):
    report["seconds"] = 100
    report["phases"][phase] = {"working": {"mean": mean_work, "max": max_work}, "waiting": {"mean": mean_wait}}
    report["stages"][0]["hot_keys"] = [{"key": "the", "share": 0.4}]
    text = Page(report).text
    assert expected in text and "more ranks than CPUs" not in text


def test_oversubscription_is_reported(report):
    del report["timeline"]
    rank = report["ranks"][0] | {"cpus": "0-1,4"}
    assert "more ranks than CPUs" not in Page(report | {"ranks": [rank] * 3}).text
    assert "more ranks than CPUs" in Page(report | {"ranks": [rank] * 4}).text


def test_invalid_reports_and_paths_are_rejected(report):
    for change, expected in [
        ({"faro_report_version": 99}, "version is 99"),
        ({"ranks": []}, "must not be empty"),
        ({"seconds": "1"}, "must be number"),
        ({"timeline": report["timeline"] | {"phases": []}}, "out of range"),
    ]:
        assert expected in run_expecting_error("report", write_file("bad", json.dumps(report | change)), "-o", "page")
    assert "not valid JSON" in run_expecting_error("report", "in", "-o", "page")
    assert "_logs/report.json" in run_expecting_error("report", ".", "-o", "page")
    assert not Path("page").exists()
    assert "missing/page" in run_expecting_error("report", "out", "-o", "missing/page")
    assert run_unchecked("report", "out").returncode == 2
    assert run_faro("report", "out", "-o", "-").stdout.startswith(b"<!doctype html>")
