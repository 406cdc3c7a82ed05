package kernel

import "golang.org/x/sys/unix"

// preferHugePages spares the processor most of its address translations. It is a hint, which may be refused.
func preferHugePages(memory []byte) { _ = unix.Madvise(memory, unix.MADV_HUGEPAGE) }
