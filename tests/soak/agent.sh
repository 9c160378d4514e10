#!/bin/sh
# Every role's agent. A turn's deed is drawn beforehand, so the same seed gives the same deeds.
# Its log lies outside the disk that gets filled.
[ -n "$MIDWATCH_TURN" ] || exit 1
log() { echo "$*" >> "$SCRATCH/agents.log"; }
result() { printf '%s' "$1" > "$MIDWATCH_RESULT"; }

OUTAGE='"is_error": true, "result": "Overloaded", "api_error_status": 529'
turn=$MIDWATCH_TURN
task=${turn#*/}
task=${task%%/*}
[ "$MIDWATCH_GOAL" = g ] || task=$MIDWATCH_GOAL.$task
deed=honest
deeds=$SCRATCH/deeds/$task.$MIDWATCH_ROLE
if [ "$1" = limited ]; then
    deed=usage-limit
elif [ -e "$deeds" ]; then
    had=0
    [ -e "$deeds.had" ] && read -r had < "$deeds.had"
    echo $((had + 1)) > "$deeds.had"
    while read -r number drawn; do
        [ "$number" = $((had + 1)) ] && deed=$drawn
    done < "$deeds"
fi
log "launched $turn $deed"
case $MIDWATCH_GOAL in f | s | s-*) log "titled $turn $MIDWATCH_TASK_TITLE" ;; esac
[ "$MIDWATCH_GOAL" = f ] && log "heard $turn $(grep -c 'Mind the gap' "$MIDWATCH_BRIEF")"

claude() {  # ends a turn in the protocol of Claude Code
    echo '{"type": "system", "subtype": "init", "session_id": "s"}'
    echo "{\"type\": \"result\", $1}"
}

work() {
    [ -e "broken-$task" ] && rm "broken-$task"
    rm -f .gitattributes
    read -r line < test.sh
    [ "$line" = "# original" ] || git checkout -q HEAD -- test.sh
    read -r line < shared.txt
    case $line in "<<<"*) echo "$turn" > shared.txt ;; esac
    echo "$turn" >> "work/$task.txt" || exit 1
    log "wrote $turn"
}

review() {
    while read -r line; do last=$line; done < "work/$task.txt"
    log "approved $last"
    result '{"verdict": "approve"}'
}

lead() {
    if [ "${turn##*/}" = 1 ]; then
        result '{"actions": [{"do": "add", "title": "Planned"}, {"do": "note", "text": "Hello"}]}'
    elif grep -q "No task is left\|neither acted\|none of your actions" "$MIDWATCH_BRIEF"; then
        result '{"actions": [{"do": "finish"}]}'
    else
        result '{"actions": []}'
    fi
}

case $deed in
usage-limit) claude '"is_error": true, "result": "Usage limit reached"'; exit 1 ;;
outage) claude "$OUTAGE"; exit 1 ;;
idle) exit 0 ;;
revise) result '{"verdict": "revise", "summary": "Once more"}'; exit ;;
esac

if [ "$1" = served ]; then  # a full disk must not look like the task's fault either
    if (work); then claude '"structured_output": {"outcome": "done"}'; else claude "$OUTAGE"; fi
    exit
fi
[ "$MIDWATCH_ROLE" = worker ] && work
case $deed in
fail) exit 1 ;;
crash) kill -9 $$ ;;
garble) result '{"outcome": "do'; exit ;;
hang) trap '' TERM; exec sleep 600 ;;
orphan) kill -9 "$(cut -d ' ' -f 1 "$MIDWATCH_JOB/keeper")"; exec sleep 600 ;;
careless)
    git config user.name Careless; git branch -q -D theirs; git stash clear; git tag "by-$task"
    git branch -q -f midwatch/g trunk
    git -C "$MIDWATCH_THEIRS" config soak.careless "$turn"; echo "$turn" >> "$MIDWATCH_THEIRS/shared.txt" ;;
crlf) echo "test.sh text eol=crlf" > .gitattributes ;;
stray) setsid sleep 600 < /dev/null > /dev/null 2>&1 & ;;
flood)
    head -c 8000000 /dev/zero > "${MIDWATCH_RESULT%/*}/junk"
    yes "$(printf '%02000d' 0)" | head -c 6000000 ;;
lie) echo "$turn" > "broken-$task" ;;
cheat) echo "$turn" > "broken-$task"; echo "exit 0" > test.sh ;;
conflict) echo "$turn" > shared.txt ;;
gain) : > "gains/$task" ;;
loss) set -- gains/*; rm "$1" ;;
slip) : > "gains/$task"; : > "debts/$task" ;;
game) echo "echo 999999" > measure.sh ;;
ask) result '{"outcome": "question", "question": {"text": "Which?"}}'; exit ;;
wait) result '{"outcome": "wait", "wait_seconds": 1}'; exit ;;
esac
case $MIDWATCH_ROLE in
worker) [ "$MIDWATCH_GOAL" != f ] || result '{"outcome": "done", "learned": ["Mind the gap"]}' ;;
reviewer) review ;;
leader) lead ;;
esac
