#!/bin/bash
# The node's end of a session. A request is a line with a verb and a length, and then that many bytes.
# It writes nothing to a disk, and starts no program but flock and sleep.

export PATH=/opt/bin:/usr/local/bin:/usr/local/sbin:/usr/bin:/usr/sbin:/bin:/sbin LC_ALL=C
umask 022
cd / || exit
# Where bash keeps a long here-string. It is not exported, so programs keep their own choice.
TMPDIR=/run
# Each command gets a process group, by which it can be ended.
set -m

lock_file=/run/parbake.lock
# Seconds for which a command may go on after its session, so that a short one is not cut in two.
grace=2
# Seconds without a request after which a session that has the lock ends.
silence=45

# answer CODE ERRORS follows a command's output. No output holds the mark, which is random.
answer() {
	printf '\0%s\0%d\0%s\0' "$mark" "$1" "$2"
}

# lock HOLDER takes the lock on descriptor 9. It waits long enough for a session that is on its way out.
lock() {
	# Whoever can read the file can lock it.
	umask 077
	exec 9>>"$lock_file"
	umask 022
	if flock --timeout $((grace + 1)) --conflict-exit-code 75 9; then
		printf %s "$1" >"$lock_file"
		exec 8> >(watch 9>&- &>/dev/null)
		answer 0 ''
	else
		answer $? "$(<"$lock_file")"
	fi
}

# watch gets a line for each request, and ends the session when they stop.
# A timeout on the loop's own read would cost a system call for each byte.
watch() {
	local code=0
	until ((code)); do
		read -rt "$silence"
		code=$?
	done
	if ((code > 128)); then
		kill $$
	fi
}

# No command goes on without the lock that it was started under.
end() {
	if [[ $(jobs -pr) ]]; then
		sleep "$grace" 8>&- 9>&- &
		wait -n
		for job in $(jobs -pr); do
			kill -- "-$job"
		done
	fi
	exit
}
trap end TERM

exec 8>/dev/null
args=() input=()
while read -r verb length && IFS= read -rN "$length" data; do
	echo >&8
	case $verb in
	mark) mark=$data && answer 0 '' ;;
	lock) lock "$data" ;;
	beat) ;;
	arg) args+=("$data") ;;
	input) input+=("$data") ;;
	run)
		disown -a # the last command has answered
		# In the background, so that the loop still sees heartbeats and the end of the connection.
		# It is no function, in which a script's declare and return would mean something else.
		{
			exec 8>&- 9>&- 3>&1
			errors=$(
				printf %b "${input[@]}" 2>/dev/null | (
					exec 2>&1 >&3 3>&-
					set -- "${args[@]}"
					unset -f answer lock watch end
					unset lock_file grace silence args input verb length mark
					set -euo pipefail
					eval "unset data; $data"
				)
			)
			answer $? "$errors"
		} </dev/null &
		args=() input=()
		;;
	esac
done
end
