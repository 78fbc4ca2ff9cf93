# Runs its arguments as a command, and leaves none of that command's descendants behind.
#
# Standard input is a lifeline. When it closes, because Gatepost stops the command or is itself killed, the
# command gets SIGTERM and two seconds. On Linux this shell is a subreaper, so even a daemon that has left
# the process group comes back to it as a child.
exec 3<&0 </dev/null
trap : TERM PIPE

kill_children() {
    children= newest_first=
    { read -r children <"/proc/$$/task/$$/children"; } 2>/dev/null
    for child in $children; do newest_first="$child $newest_first"; done
    # The watcher is the oldest child, and must not kill itself before the others.
    [ -n "$newest_first" ] && { kill -KILL $newest_first || :; }
}

{
    trap '' TERM
    read -r _ <&3
    kill -TERM 0
    sleep 2
    kill_children || kill -KILL 0
} >/dev/null 2>&1 &

"$@" 3<&-
status=$?
while kill_children; do (:); done 2>/dev/null # waiting for the subshell reaps the dead
exit $status
