#!/bin/bash
# Stands for the program whose name it has. An answer runs in the archive's folder, and finds the node in $ROOT.
cd "$WORK" || exit
# shellcheck disable=SC2123 # An answer is to reach the real tools, and no other fake.
PATH=$WORK/tools
call="${0##*/}${*:+ $*}"
call=${call//"$ROOT"/}
echo "$call" >>state/calls

read -r sleeps <state/sleeps
if [[ $call == sleep* ]]; then
	echo $((sleeps + 1)) >state/sleeps
	if ((sleeps + 1 >= SLEEP_LIMIT)); then
		echo "$call" >state/stopped
		kill "$PPID"
		exit
	fi
fi

# shellcheck source=/dev/null
. state/answers
echo "$call" >>state/unanswered
exit 127
