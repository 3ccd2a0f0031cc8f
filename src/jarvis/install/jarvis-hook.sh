#!/bin/sh
# Jarvis's hook: jarvis-hook HARNESS EVENT [--from-agent], with the payload on stdin.
# It leaves one file in the spool and rings the daemon. It always exits 0, because 2 would block the agent,
# and it prints nothing but an answer that the user gave. On the usual path its only child is `cat`.
exec 2>/dev/null
trap 'exit 0' HUP INT TERM
trap '' PIPE XFSZ
umask 077
home=${0%/*}/..
spool=$home/spool

# A run is no session. Its process may be gone by the time the daemon could look for this mark in it.
if [ -n "${JARVIS_RUN-}" ]; then
  cat >/dev/null
  exit 0
fi

n=0
while [ -e "$spool/$$.$n" ]; do n=$((n + 1)); done # pids recur while the daemon is down
name=$$.$n

waiter=
if [ "$2" = PermissionRequest ] && read -r daemon <"$home/daemon.pid" && kill -0 "$daemon" &&
  mkfifo "$spool.answers/$name"; then
  waiter=$name
  command exec 3<>"$spool.answers/$name" 4<"$spool.answers/$name" || waiter=
fi

awaits_ring() { [ ! -e "$spool.rung" ] && [ -p "$spool.bell" ]; }

# While the daemon is behind or down, each event also grows the tally by its size on disk, until the daemon deletes it.
# The file size limit (128 MiB, in blocks of 512 bytes) therefore bounds the whole spool, with no further process.
copy_payload() {
  if awaits_ring; then cat; else printf '%4096s' '' >>"$spool.tally" && tee -a "$spool.tally"; fi
}

ulimit -f 262144
if { copy_payload && printf '\0%s\0%s\0%s\0%s\0%s\0end' "$1" "$2" "$3" "$PPID" "$waiter"; } >"$spool/$name"; then
  :
else
  cat >/dev/null
  rm -f "$spool/$name" "$spool.answers/$name"
  [ -e "$spool.gap" ] || true >"$spool.gap"
  waiter=
fi

# One ring until the daemon has heard it, so that a frozen daemon cannot fill the pipe.
if awaits_ring; then
  true >"$spool.rung"
  printf . 1<>"$spool.bell" # opening for reading too never waits for a reader
fi
[ -n "$waiter" ] || exit 0

# The read below ends when nobody holds the pipe open for writing. `sleep` holds it for the daemon's first second.
sleep 1 4<&- >/dev/null &
exec 3>&-
patience=0
while :; do
  if IFS= read -r line <&4; then
    # "hold" means that the terminal shows the dialog meanwhile, so it is harmless to wait out a daemon restart.
    [ "$line" = hold ] && patience=4 && continue
    [ -z "$line" ] || printf '%s\n' "$line"
    break
  fi
  [ $((patience -= 1)) -ge 0 ] || break
  sleep 1 4<&- >/dev/null
done
rm -f "$spool.answers/$name"
exit 0
