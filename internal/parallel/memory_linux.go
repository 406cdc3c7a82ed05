package parallel

import "syscall"

// addressSpace is the limit that ulimit -v sets.
func addressSpace() (uint64, error) {
	var limit syscall.Rlimit
	err := syscall.Getrlimit(syscall.RLIMIT_AS, &limit)
	return limit.Cur, err
}
