"""Holds the README and docs/ to the programs and their source."""

import functools
import os
import re
import shutil
import subprocess

import pytest
from harness import BUILD, PHP, hotframe
from harness.programs import ROOT
from pages import EVERYTHING, FENCED, PAGES, command_lines, first_cells, page, prose, spans

QUERIES = {"report", "top", "lines", "callers", "tree", "diff", "calls", "errors", "routes", "requests", "request", "export"}


@functools.cache
def source():
    """The product's C++, with the parts of each long text joined."""
    files = [path for top in ("agent", "daemon", "proto") for kind in ("cc", "h") for path in (ROOT / top).rglob(f"*.{kind}")]
    text = "\n".join(path.read_text() for path in [*files, *ROOT.glob("daemon/cli/*/*")])
    return re.sub(r'"\s*\n\s*"', "", text).replace('\\"', '"')


@functools.cache
def help_of(program, *path):
    """A command's sub-commands, and its options with what the help calls their values."""
    text = subprocess.check_output([BUILD / "bin" / program, *path, "--help"], text=True)
    text = text.partition("Examples:")[0]
    options = re.findall(r"(?m)^  (-\S+)(?: (\S+))?", text)
    subcommands = re.findall(r"(?m)^  (\w+)", text.partition("Subcommands:")[2])
    return subcommands, {name: value for names, value in options for name in names.split(",")}


def all_commands(*path):
    yield path
    for name in help_of(*path)[0]:
        yield from all_commands(*path, name)


def is_placeholder(word):
    return re.search(r"^\[|\]$|^[A-Z]+(\.\.\.)?$|\w\|\w", word)


def test_links_lead_somewhere():
    def anchors(path):
        headings = re.findall(r"(?m)^#+ (.*)", prose(path.read_text()))
        return [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]

    broken = []
    for path, text in [*PAGES.items(), (ROOT / "CHANGELOG.md", (ROOT / "CHANGELOG.md").read_text())]:
        for target in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(text)):
            name, _, anchor = target.partition("#")
            linked = path.parent / name if name else path
            if not linked.exists() or anchor and anchor not in anchors(linked):
                broken.append(f"{path.name}: {target}")
    assert broken == []


def test_the_readme_lists_every_page():
    index = PAGES[ROOT / "README.md"].partition("## Manual")[2]
    assert [path.name for path in PAGES if path.parent != ROOT and f"({path.relative_to(ROOT)})" not in index] == []


def test_the_index_lists_every_page():
    docs = ROOT / "docs"
    names = [str(path.relative_to(docs)) for path in PAGES if path.name != "README.md"]
    assert [name for name in names if f"({name})" not in page("README.md")] == []


def test_the_manual_stays_short():
    """It counts as wc -w does."""
    assert len(EVERYTHING.split()) <= 34_000


@pytest.mark.parametrize("program, name", [("hotframe", "commands.md"), ("hotframed", "settings.md")])
def test_the_generated_pages_are_up_to_date(program, name):
    generated = subprocess.check_output([BUILD / "bin" / program, "--generate", "markdown"], text=True)
    assert page(f"reference/{name}") == generated, "run: ninja -C build update_reference"


def test_the_rules_of_findings_are_those_that_the_daemon_applies(daemon):
    shown = re.findall(r"(?m)^\| `(\w+)` \| (.*)\. \|$", page("reference/findings.md"))
    assert len(shown) > 10
    assert shown == [(rule["kind"], rule["text"]) for rule in daemon.query("report")["rules"]]


def test_the_code_mentions_only_pages_that_exist():
    scripts = [ROOT / "build.sh", ROOT / "tests/platforms/run", *ROOT.glob("proto/*.proto"), *ROOT.glob("daemon/*/*.proto")]
    mentioned = re.findall(r"\bdocs/[\w/-]+\.md", source() + "".join(path.read_text() for path in scripts))
    assert len(mentioned) > 3
    assert [name for name in mentioned if ROOT / name not in PAGES] == []


def test_the_walks_through_the_code_name_files_and_functions_that_exist():
    walks = spans(page("internals/architecture.md").partition("## Making a change")[2])
    files = {path.name for top in ("agent", "daemon") for kind in ("cc", "h") for path in (ROOT / top).rglob(f"*.{kind}")}

    def exists(name):
        if "/" in name:
            return (ROOT / name).exists()
        return name in files or all(re.search(rf"\b{re.escape(part)}\b", source()) for part in name.split("::"))

    names = [name for name in walks if re.fullmatch(r"\w[\w/.:]*", name)]
    assert len(names) > 30
    assert [name for name in names if not exists(name)] == []


def test_command_lines_have_real_commands_options_and_choices():
    wrong, lines = [], list(command_lines())
    for line in lines:
        path, words = line[:1], [word.strip("[]") for word in line[1:]]
        while words and words[0] in help_of(*path)[0]:
            path.append(words.pop(0))
        subcommands, options = help_of(*path)
        if words[:1] == ["--generate"] or words[:1] == ["COMMAND"]:
            continue
        if subcommands and words and words[0][0] != "-":
            wrong.append(line)
        words = words[: words.index("--")] if "--" in words else words
        for word, value in zip(words, [*words[1:], ""]):
            choices = options.get(word, "").split("|")
            is_unknown = word.startswith("-") and word != "-" and word not in options
            value = re.sub(r"^label:[a-z.]+$", "label:KEY", value)
            is_choice = len(choices) > 1 and choices[0].islower() and value[:1].islower()
            if is_unknown or is_choice and not set(value.split("|")) <= set(choices):
                wrong.append(line)
    assert len(lines) > 100
    assert wrong == []


def test_example_queries_are_not_wrong_usage(daemon, tmp_path):
    examples = {
        tuple(line[1:])
        for line in command_lines()
        if line[0] == "hotframe" and line[1] in QUERIES and len(line) > 2
        if not help_of(*line[:2])[1].get(line[-1])  # a sentence may only name an option
        if not any(is_placeholder(word) or word.startswith("--server") or word in ("--live", "-") for word in line)
    }
    assert len(examples) > 20
    (tmp_path / "shop").mkdir()
    for example in examples:
        words = [word.replace("~", str(tmp_path)) for word in example]
        env = {**os.environ, "HOTFRAME_SERVER": str(daemon.query_socket)}
        result = subprocess.run([BUILD / "bin/hotframe", *words], cwd=tmp_path, env=env, capture_output=True)
        assert result.returncode in (0, 1), (words, result.stderr)


def test_every_command_and_option_is_documented():
    missing = []
    for path in all_commands("hotframe"):
        if len(path) > 1 and not re.search(rf"(`|hotframe ){' '.join(path[1:])}\b", EVERYTHING):
            missing.append(path)
        for option in help_of(*path)[1].keys() - {"-h"}:
            if not re.search(rf"(?<![\w-]){option}(?![\w-])", EVERYTHING):
                missing.append((*path, option))
    assert missing == []


def test_every_setting_of_the_daemon_is_documented_and_in_the_example():
    keys = re.findall(r'\{"(\w+)", Kind::', source())
    assert len(keys) == len(help_of("hotframed")[1].keys() - {"-h", "--help", "--version", "--config", "--check-config", "--import-store"})
    example = (ROOT / "daemon/service/hotframed.toml").read_text()
    assert set(re.findall(r"(?m)^#(\w+) = ", example)) == set(keys)
    assert set(first_cells(page("reference/settings.md").partition("## The daemon")[2])) == set(keys)


def test_the_variables_are_those_that_the_programs_read():
    read = set(re.findall(r'"((?:PHP_)?PERF_[A-Z_]+|HOTFRAME_[A-Z_]+|hotframe\.(?!so|db|ini|html)[a-z_]+)"', source()))
    named = set(re.findall(r"\b(?:(?:PHP_)?PERF_[A-Z_]+|HOTFRAME_[A-Z_]+|hotframe\.[a-z_]+)", EVERYTHING))
    assert len(read) > 20
    # That one only passes a name to a shell.
    assert read - named == {"HOTFRAME_DOCTOR_PHP"}
    assert {name for name in named - read if "PERF_" in name} == set()


def test_troubleshooting_quotes_real_messages_and_every_cause_of_loss():
    messages, _, rest = page("running/troubleshooting.md").partition("## Lost time")
    messages += page("reference/diff.md").partition("| If it is undecided")[2].partition("\n\n")[0]
    parts = [part.strip() for message in first_cells(messages) for part in message.split("…")]
    assert len(parts) > 50
    assert [part for part in parts if part not in source()] == []
    causes = re.findall(r'\{LossCause::k\w+, "(\w+)"', source())
    assert set(first_cells(rest.partition("\n## ")[0])) == set(causes)


def test_the_worked_example_gives_the_tables_that_it_shows(tmp_path):
    """The figures differ from run to run, so it compares the headings and the names."""
    shutil.copy(ROOT / "docs/guides/shop.php", tmp_path)
    steps = re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(FENCED.findall(page("guides/first-profile.md"))))
    assert len(steps) > 5
    for command, shown in steps:
        words = command.removeprefix("PERF_ROOT=. ").replace("-- php", f"-- {PHP}").split()
        # Chance decides the order of rows, and a stall can make any change look like noise.
        words += {"top": ["-n", "0"], "diff": ["--noise"]}.get(words[1], [])
        printed = hotframe(*words[1:], cwd=tmp_path, env={**os.environ, "PERF_ROOT": "."}).stdout
        expected = re.findall(r"\b[A-Z][A-Z/%]{3,}|\w+::\w+|shop\.php:\d+|/cart|usleep", shown)
        assert [word for word in expected if word not in printed] == [], f"{command}\n{printed}"
