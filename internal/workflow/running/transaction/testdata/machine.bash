# Stands for the machine around the scripts. Each bash of a test reads it first, through BASH_ENV.

log() { echo "$*" >>"$ROOT/test/calls"; }

# The worker runs at once, and not beside its caller, so that each test has one order of events.
systemd-run() {
	while [[ $1 != -- ]]; do shift; done
	printf '%q ' "${@:2}" >"$ROOT/test/worker"
	run_worker
}

run_worker() {
	if [[ -e $ROOT/test/worker && -e $ROOT/var/lib/parbake/apply/transaction.sh ]]; then
		eval "IS_WORKER=yes $(<"$ROOT/test/worker")" >>"$ROOT/test/journal"
	fi
}

# A worker that would wait ends, and the test runs it again when there is more to do.
if [[ ${IS_WORKER-} ]]; then
	read() {
		if [[ $1 == -rt ]]; then exit 0; fi
		builtin read "$@"
	}
fi

power_on() {
	command rm -rf "$ROOT"/run/* "$ROOT/test/worker"
	if [[ -e $ROOT/etc/systemd/system/sysinit.target.wants/parbake-apply-boot.service ]]; then
		bash "$ROOT/var/lib/parbake/apply/transaction.sh" boot
	fi
}

# step_taken counts down the number in test/fuse. At zero every process dies, and goes on dying until the file goes.
step_taken() {
	local left
	[[ -e $ROOT/test/fuse ]] || return 0
	builtin read -r left <"$ROOT/test/fuse"
	echo $((left - 1)) >"$ROOT/test/fuse"
	if ((left <= 0)); then kill -KILL $$ $BASHPID; fi
}

for tool in chmod chown cp ln mkdir mv rm rmdir; do
	eval "$tool() { step_taken; command $tool \"\$@\"; }"
done

# It has to name what exists, but a test need not wait for the disk.
sync() {
	local path
	step_taken
	for path; do [[ $path == -* || -e $path ]] || return; done
}

fallocate() { : >"${*: -1}"; }

stat() {
	if [[ $1 != --file-system ]]; then
		command stat "$@"
	elif [[ -e $ROOT/test/full ]]; then
		echo 256 1000000 4096
	else
		echo 500000 1000000 4096
	fi
}
