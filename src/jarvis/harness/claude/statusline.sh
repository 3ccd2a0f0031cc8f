#!/bin/sh
# Jarvis's statusline for Claude Code. It is one awk process, needs no daemon and opens no transcript.
# It also leaves the quota in its input for Jarvis to record.
exec 2>/dev/null
umask 077
JARVIS_ROOT=${0%/*}/.. JARVIS_LIVE='' JARVIS_GIT='' LC_ALL=C
read -r daemon <"$JARVIS_ROOT/daemon.pid" && kill -0 "$daemon" && JARVIS_LIVE=1
[ -d "$JARVIS_ROOT/readings" ] || mkdir "$JARVIS_ROOT/readings"

# Claude Code runs this in the session's folder. In a worktree, .git is a file that names the real one.
folder=$PWD
while [ -n "$folder" ] && [ ! -e "$folder/.git" ]; do folder=${folder%/*}; done
git=$folder/.git
if [ -f "$git" ] && read -r link <"$git"; then
  git=${link#gitdir: }
  [ "${git#/}" != "$git" ] || git=$folder/$git
fi
read -r JARVIS_GIT <"$git/HEAD"

export JARVIS_ROOT JARVIS_LIVE JARVIS_GIT LC_ALL
awk '
function slurp(file,    line, text) {
  while ((getline line < file) > 0) text = text line " "
  close(file)
  return text
}

# Fill `values` from JSON, by paths such as ".model.id". A list also gets its length, under "path.#".
function flatten(text, values,    token, depth, path, key, count, list) {
  while (match(text, /"([^"\\]|\\.)*"|[][{}]|[-0-9a-z][-+.0-9a-zE]*/)) {
    token = substr(text, RSTART, RLENGTH)
    text = substr(text, RSTART + RLENGTH)
    if (token == "}" || token == "]") { depth--; continue }
    if (text ~ /^[ \t\r]*:/) { key = substr(token, 2, length(token) - 2); continue }
    if (list[depth]) key = values[path[depth] ".#"] = ++count[depth]
    if (token == "{" || token == "[") {
      depth++
      path[depth] = depth > 1 ? path[depth - 1] "." key : ""
      count[depth] = 0
      list[depth] = (token == "[")
      if (list[depth]) values[path[depth] ".#"] = 0
    } else if (token != "null") {
      values[path[depth] "." key] = token ~ /^"/ ? substr(token, 2, length(token) - 2) : token
    }
  }
}

function plain(text) {
  gsub(/[\001-\037\177]|\302[\200-\237]/, "", text)
  return text
}

function share(label, percent,    colour) {
  if (percent == "") return ""
  colour = percent + 0 >= 90 ? "\033[31m" : percent + 0 >= 70 ? "\033[33m" : ""
  return label " " colour int(percent + 0.5) "%" (colour == "" ? "" : "\033[0m")
}

function joined(left, right, between) {
  return left == "" ? right : right == "" ? left : left between right
}

# Claude Code charges a model of another maker at the rates of one of its own.
function cost(period,    dollars, own) {
  own = tolower(given[".model.id"]) ~ /^$|^arn:|claude|opus|sonnet|haiku/ ? given[".cost.total_cost_usd"] : ""
  dollars = period == "" || period == "session" ? own : facts[".cost." period ".usd"]
  if (dollars == "") return ""
  return sprintf("$%.2f", dollars) (facts[".cost." period ".partial"] == "true" ? "+" : "") \
    (period == "day" ? " today" : period == "week" || period == "month" ? " this " period : "") \
    (limits == "" ? "" : " API equiv.")
}

function waiting(    n, others) {
  for (n = 1; n <= facts[".waiting.#"] + 0; n++) others += facts[".waiting." n] != given[".session_id"]
  return others ? "\033[33m" others " waiting\033[0m" : ""
}

function segment(name,    head) {
  if (name == "model") return plain(given[".model.display_name"] != "" ? given[".model.display_name"] : given[".model.id"])
  if (name == "effort") return plain(given[".effort.level"])
  if (name == "context") return share("ctx", given[".context_window.used_percentage"])
  if (name == "cost") return cost(settings[".statusline.period"])
  if (name == "quota") return limits
  if (name == "waiting") return waiting()
  if (name != "branch" || (head = ENVIRON["JARVIS_GIT"]) == "ref: refs/heads/.invalid") return ""
  return plain(sub(/^ref: refs\/heads\//, "", head) ? head : substr(head, 1, 8))
}

# An idle session is drawn again with old figures. Only a new response makes a new reading.
# It is marked as fresh if the time spent on responses has changed. A first drawing may have figures of any age.
function leave_reading(    file, mark, old, spent) {
  if (limits == "" || given[".session_id"] ~ /[^-0-9A-Za-z_]/) return
  file = ENVIRON["JARVIS_ROOT"] "/readings/" given[".session_id"] ".statusline"
  mark = given[".cost.total_api_duration_ms"] " " given[".rate_limits.five_hour.used_percentage"] " " \
    given[".rate_limits.seven_day.used_percentage"] " " given[".rate_limits.five_hour.resets_at"]
  getline old < file
  close(file)
  sub(/ fresh$/, "", old)
  if (old == mark) return
  spent = given[".cost.total_api_duration_ms"] " "
  if (old != "" && index(old, spent) != 1) mark = mark " fresh"
  print mark "\n" input > file
}

{ input = input $0 " " }

END {
  if (length(input) > 65536) exit
  flatten(input, given)
  flatten(slurp(ENVIRON["JARVIS_ROOT"] "/settings.json"), settings)
  if (ENVIRON["JARVIS_LIVE"] != "") flatten(slurp(ENVIRON["JARVIS_ROOT"] "/facts.json"), facts)
  limits = joined(share("5h", given[".rate_limits.five_hour.used_percentage"]),
    share("7d", given[".rate_limits.seven_day.used_percentage"]), " ")
  total = split("model effort branch context cost quota waiting", names, " ")
  if (".statusline.segments.#" in settings) total = settings[".statusline.segments.#"]
  for (n = 1; n <= total; n++) {
    name = (".statusline.segments." n) in settings ? settings[".statusline.segments." n] : names[n]
    line = joined(line, segment(name), " · ")
  }
  if (line != "") print line
  fflush()
  leave_reading()
}'
exit 0
