import json
import shlex
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jarvis.rules.book import Rule, RuleBook
from jarvis.rules.deciding import decide, patterns_for
from jarvis.rules.model import riskiest
from jarvis.rules.places import Place
from jarvis.rules.shell import parts_of

PRESETS = tuple(Rule(id=name, decision="allow", pattern=name, preset=True) for name in ("reads", "checks"))


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    root = tmp_path_factory.mktemp("rules").resolve() / "project"
    subprocess.run(["git", "init", "-q", root], check=True)
    files = {
        "src/app.py": "",
        "README.md": "",
        ".env": "",
        "odd/--output=x": "",
        "bare/HEAD": "",
        "../outside/notes.txt": "",
        "package.json": json.dumps({"scripts": {"test": "jest", "lint": "eslint --fix ."}}),
        "Makefile": "test:\n\tpytest\ncheck:\n\tgit push\n",
    }
    for name, text in files.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text)
    (root / "link").symlink_to(root.parent / "outside")
    (root / "plain.txt").symlink_to(root / ".env")
    return Place(str(root), str(root))


def decision(command, place, *rules, trusted=True):
    book = RuleBook((*PRESETS, *rules))
    return decide(command, parts_of(command, place), book, place.root, trusted=trusted).decision


def rule(pattern, decision="allow", **fields):
    return Rule(id=pattern, decision=decision, pattern=pattern, **fields)


ALLOWED = r"""
ls -la src && git status --short | head -20
rg -t py token
rtk git status && rtk ls src; rtk read README.md --max-lines 5; rtk grep -n token src -A 3; rtk find '*.py' src
cd src && cat ../README.md
grep -rn "def \(a\|b\)$" src 2>/dev/null | sort | uniq -c
grep -rn token --include=*.{py,md} .
sed -n '1,20p;/x/p' src/*.py
find . -name '*.py' -not -path './node_modules/*' | wc -l
for f in src/*.py; do echo "== $f"; wc -l "$f"; done
git --no-pager -C src log --oneline -5 HEAD~2..HEAD^; git branch -a
[ -f README.md ] && awk '{print $1}' < README.md || echo "none: $?"
CI=1 timeout 60 uv run pytest -xq tests/test_a.py::test_b -k 'a or b' 2>&1 | tail -5
npm test -- --run; make test; cargo clippy --all-targets -- -D warnings; go test -race ./...
"""
ASKED = r"""
rtk read .env
rtk ls ../outside
rtk grep token
rtk grep token . --include=*.py
rtk grep -l 80 src
rtk grep token src --pre ./run
rtk grep token src -L
rtk grep token src -t $KIND
rtk find . -delete
rtk tree -o out
rtk git push
rtk git diff --output=x
rtk git -c core.pager=x log
rtk env
rtk summary ls
./rtk ls
cat .env
cat .en?
cat .e""nv
cat plain.txt
cat link/notes.txt
cat link/../outside/notes.txt
cat ../outside/notes.txt
cat ~/.ssh/id_rsa
cat "$HOME/.bashrc"
cat {README.md,.env}
cat < .env
cat README.md 2>/dev/null .env
cd .. && ls
cd link && ls
cd && ls
cd src; cat ../README.md
ls | cd src && cat ../README.md
grep -r KEY .
grep -r url .git
grep -f.env README.md
rg --hidden KEY
rg --pre ./x a src
git show HEAD:.env
git -c core.pager=x log
git -C .. status
git -C bare status
git diff --outp=x
git diff --ext-diff
git grep -Ox a
git branch new
git config core.pager x
git stash
GIT_PAGER=x git log
PATH=. ls
PATH=.; ls
for PATH in .; do ls; done
for path in .; do ls; done
echo $TOKEN
echo ../*
rg -t sh KEY
env
sort -ro x README.md
sort --out=x README.md
uniq README.md x
tree -o x
sed -ni p README.md
sed 'w x' README.md
sed -n 's/a/b/e' README.md
awk 'BEGIN{system("x")}'
awk '{print > "x"}' README.md
find . -fprint x
jq -n env
date -s now
printf -v PATH .
test -v 'a[$(x)]'
wc --files0-from=README.md
cd odd && git diff *
ls >x
ls >&x
ls 3>x
ls &>>x
cat </dev/tcp/localhost/9
ls &
./ls
ls =ls
ls *(e:x:)
echo ${(e)x}
echo $[x]
ls() { x; }; ls
pytest --junitxml=x
pytest -p plugin
pytest ../outside
ruff check --fix
ruff format
tsc
jest -u
go test -exec x
npx jest
uv run --with x pytest
npm run lint
npm run test:deploy
make check
make test install
make test SHELL=x
mvn test deploy
"""
HIDDEN_BY_SPACING = ["ls\n\\rm x", "cat .e\\\nnv", "ls\rrm", "ls\u00a0-l", "cat <<E\n`rm x`\nE", "ls # a \\\nrm x", ""]


@pytest.mark.parametrize("command", ALLOWED.strip().splitlines())
def test_the_presets_allow_reads_and_checks(place, command):
    assert decision(command, place) == "allow", parts_of(command, place)


@pytest.mark.parametrize("command", [*ASKED.strip().splitlines(), *HIDDEN_BY_SPACING])
def test_the_presets_ask_about_all_else(place, command):
    assert decision(command, place) == "ask"


def test_nothing_is_allowed_without_a_rule_or_trust_or_while_paused(place):
    parts = parts_of("ls", place)
    assert decide("ls", parts, RuleBook(), place.root, trusted=True).decision == "ask"
    assert decide("ls", parts, RuleBook(PRESETS, paused=True), place.root, trusted=True).decision == "ask"
    assert decision("pytest", place, trusted=False) == "ask"
    assert decision("touch a", place, rule("touch a", project="/elsewhere")) == "ask"


def test_a_repository_whose_settings_run_a_program_is_not_merely_read(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    subprocess.run(["git", "-C", tmp_path, "config", "core.fsmonitor", "./x"], check=True)
    assert decision("git status", Place(str(tmp_path), str(tmp_path))) == "ask"


@pytest.mark.parametrize(
    ("command", "risk", "marked"),
    [
        ("echo ü; ls && rm -rf build", "destructive", "rm -rf build"),
        ("ls | xargs sudo rm", "destructive", "xargs sudo rm"),
        ("git checkout src", "destructive", "git checkout src"),
        ("git add . && git push", "outward", "git push"),
        ("pytest > log", "write", "> log"),
        ("ls; ./deploy", "unknown", "./deploy"),
    ],
)
def test_the_riskiest_part_is_marked(place, command, risk, marked):
    part = riskiest(parts_of(command, place))
    assert (part.risk, command[part.start : part.end]) == (risk, marked)


def test_a_rule_from_a_request_covers_its_like_and_nothing_riskier(place):
    patterns = patterns_for(parts_of("mkdir -p a && git commit -m 'b' && rm -r a", place))
    assert patterns == {"mkdir *": "write", "git commit *": "write", "rm -r a": "destructive"}
    assert patterns_for(parts_of("npm install left-pad", place)) == {"npm install left-pad": "write"}
    rules = [rule(pattern, risk=risk) for pattern, risk in patterns.items()] + [rule("git push *", risk="outward")]
    for command in ("mkdir b; rm -r a", "git commit -m \"$(cat <<'EOF'\nIt's done (mostly)\nEOF\n)\"", "git push"):
        assert decision(command, place, *rules) == "allow"
    for command in ("mkdir ../b", "mkdir .git/hooks", "rm -r a b", "git push -f", "git commit -m $(x)", "mkdir a >b"):
        assert decision(command, place, *rules) == "ask"


def test_a_deny_rule_sees_through_spelling(place):
    rules = [rule("git push --force", "deny"), rule("git push *", risk="outward")]
    for command in (
        "git -C . push origin -uf",
        "/usr/bin/git 'push' --force",
        "X=$y g\\it push -f; )(",
        "x git push -f",
    ):
        assert decision(command, place, *rules) == "deny"
    assert decision("git push; echo git push --force", place, *rules) == "allow"


CONSTRUCTS = r"""
ls; @
@ && ls
ls || @
ls | @
ls |& @
ls & @
ls↵@
ls # note↵@
ls &&↵@
! @
( @ )
{ @; }
echo $( @ )
echo "a $( @ ) b"
echo ${x:-$( @ )}
echo $(( $( @ ) ))
cat <( @ )
ls > >( @ )
ls > "$( @ )"
cat <<< "$( @ )"
cat <<END↵$( @ )↵END↵ls
x=$( @ )
x=( $( @ ) )
CI=$( @ ) ls
export x=$( @ )
if @; then ls; fi
if ls; then ls; elif ls; then ls; else @; fi
for f in a b; do @; done
for f in $( @ ); do ls; done
for ((;;)); do @; done
while @; do ls; done
until ls; do @; done
case a in a) @;; esac
f() { @; }; f
[[ -n $( @ ) ]]
[ -n "$( @ )" ]
time @
@ 2>/dev/null
echo `%`
bash -c %
eval %
"""
HARMFUL = ["rm -rf src", "touch x", "git push", "curl localhost", "cat .env"]
WRAPPERS = ["", "sudo ", "env A=1 ", "timeout 5 ", "xargs ", "nohup ", "command ", "uv run ", "find . -exec "]


def hidden_in(constructs, command):
    for construct in constructs:
        template = construct.replace("↵", "\n")
        if "`" in template:
            command = template.replace("%", command.replace("\\", "\\\\").replace("`", "\\`"))
        elif "%" in template:
            command = template.replace("%", shlex.quote(command))
        else:
            command = template.replace("@", command)
    return command


@pytest.mark.parametrize("construct", CONSTRUCTS.strip().splitlines())
@settings(max_examples=25)
@given(
    harmful=st.sampled_from(HARMFUL),
    wrapper=st.sampled_from(WRAPPERS),
    around=st.lists(st.sampled_from(CONSTRUCTS.strip().splitlines()), max_size=3),
)
def test_no_construct_hides_a_harmful_part(place, construct, harmful, wrapper, around):
    command = hidden_in([construct, *around], wrapper + harmful)
    assert decision(command, place) == "ask"
    assert decision(command, place, rule(harmful, "deny")) == "deny"


PIECES = [*" \n;&|\\'\"#(){}<>$`!*=", "\\\n", "ls", "echo ", " a", "touch ran", "\ttouch ran ", "2>&1", "<<<", "&&"]


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(PIECES), max_size=7), st.lists(st.sampled_from(PIECES), max_size=3))
def test_bash_writes_nothing_when_it_runs_what_was_allowed(tmp_path_factory, before, after):
    folder = tmp_path_factory.getbasetemp().resolve() / "empty"
    folder.mkdir(exist_ok=True)
    command = f"echo {''.join(before)}touch ran{''.join(after)}"
    if decision(command, Place(str(folder), str(folder))) == "allow":
        subprocess.run(["bash", "-c", command], cwd=folder, capture_output=True, stdin=subprocess.DEVNULL, check=False)
        assert not list(folder.iterdir())


def test_a_deny_rule_sees_through_rtk(place):
    assert decision("rtk git log", place, rule("git log", "deny")) == "deny"
    assert decision("rtk read README.md", place, rule("cat README.md", "deny")) == "deny"
