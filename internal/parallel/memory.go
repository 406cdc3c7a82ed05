package parallel

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"golang.org/x/sync/semaphore"
)

// Memory is the most bytes that this process may take: the least of the machine's memory, and the limits of its
// control group (a container's, or Slurm's), of ulimit -v and of GOMEMLIMIT.
func Memory() int64 { return memory() }

var memory = sync.OnceValue(func() int64 {
	least := uint64(debug.SetMemoryLimit(-1))
	for _, limit := range []memlimit.Provider{memlimit.FromSystem, memlimit.FromCgroup, addressSpace} {
		if bytes, err := limit(); err == nil {
			least = min(least, bytes)
		}
	}
	return int64(least)
})

// A budget is bytes for jobs to share.
type budget struct {
	total int64
	free  *semaphore.Weighted
}

func newBudget(total int64) budget { return budget{total, semaphore.NewWeighted(total)} }

// Jobs share a third of the memory, since the heap grows to twice what is in use before it is collected.
var shared = sync.OnceValue(func() budget { return newBudget(Memory() / 3) })

// Reserve waits until a job that holds so many bytes fits beside the others that have reserved theirs. One that
// needs more than there is runs alone. The job calls release when it ends. The only error is ctx's.
func Reserve(ctx context.Context, bytes int64) (release func(), err error) {
	return shared().reserve(ctx, bytes)
}

func (b budget) reserve(ctx context.Context, bytes int64) (release func(), err error) {
	bytes = min(bytes, b.total)
	if err := b.free.Acquire(ctx, bytes); err != nil {
		return nil, err
	}
	return func() { b.free.Release(bytes) }, nil
}

var measuring sync.Mutex

// Allocated calls build, and returns the bytes that were allocated meanwhile: too many, if other goroutines
// allocate too. Calls take turns, as nothing has been reserved for them.
func Allocated(build func()) int64 {
	measuring.Lock()
	defer measuring.Unlock()
	before := allocated()
	build()
	return allocated() - before
}

func allocated() int64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}
