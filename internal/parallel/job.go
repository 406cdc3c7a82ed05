package parallel

import (
	"runtime"
	"sync/atomic"
	"time"
)

const (
	// patience is how long a goroutine looks for a job before it gives its core back. Waking one takes longer than
	// many jobs do, so it does not sleep between them.
	patience = 1500 * time.Microsecond
	// turn is how long it looks before it lets other goroutines run.
	turn = 50 * time.Microsecond
)

// A Gap keeps the fields that one core writes off the cache lines that another reads.
type Gap [64]byte

// crew is all the goroutines that take jobs: helpers, and those that wait for a job of their own.
var crew struct {
	_      Gap
	offers [16]atomic.Pointer[Job]
	_      Gap
	idle   atomic.Int32 // helpers that look for a job
	_      Gap
	owners atomic.Int32 // of a core, by Occupy
	extra  atomic.Int32 // helpers, less the goroutines that sleep in Finish
	_      Gap
}

// Occupy says that the caller keeps a core busy until it calls leave. Jobs go only to cores that are left over.
func Occupy() (leave func()) {
	crew.owners.Add(1)
	return func() { crew.owners.Add(-1) }
}

func spareCores() int32 { return int32(Workers()) - max(1, crew.owners.Load()) }

// A Job is work, from a few microseconds up, that another core may take over. It is done again and again, each time
// by an Offer and a Finish. Which goroutine does it must make no difference.
type Job struct {
	do     func()
	shared bool
	wake   chan struct{}
	_      Gap
	offer  *atomic.Pointer[Job] // nil unless it has been offered
	taken  uint64               // the number of times that others have taken it
	_      Gap
	// state is twice the number of times that others have done it, and one more while its owner sleeps.
	state atomic.Uint64
	_     Gap
}

// NewJob returns a job. Unless it is shared, it is never offered.
func NewJob(shared bool, do func()) *Job {
	return &Job{do: do, shared: shared, wake: make(chan struct{}, 1)}
}

// Offer lets a spare core begin the job. It does nothing to nil.
func (j *Job) Offer() {
	if j == nil || !j.shared {
		return
	}
	spare := spareCores()
	if spare <= 0 {
		return
	}
	for i := range crew.offers {
		if offer := &crew.offers[i]; offer.CompareAndSwap(nil, j) {
			j.offer = offer
			recruit(spare, int32(i))
			return
		}
	}
}

// recruit starts a helper, if there is a core for one and the idle are needed for the offers that lie ahead.
func recruit(spare, ahead int32) {
	extra := crew.extra.Load()
	if extra < spare && crew.idle.Load() <= ahead && crew.extra.CompareAndSwap(extra, extra+1) {
		crew.idle.Add(1)
		go help()
	}
}

func help() {
	work(nil)
	crew.idle.Add(-1)
	crew.extra.Add(-1)
}

// Finish does the job, unless another core has begun it. It then takes other jobs until that one is done.
func (j *Job) Finish() {
	offer := j.offer
	j.offer = nil
	if offer == nil || offer.Load() == j && offer.CompareAndSwap(j, nil) {
		j.do()
		return
	}
	j.taken++
	work(j)
	if !j.finished() && j.state.CompareAndSwap(2*j.taken-2, 2*j.taken-1) {
		crew.extra.Add(-1)
		<-j.wake
		j.state.Store(2 * j.taken)
		crew.extra.Add(1)
	}
}

func (j *Job) finished() bool { return j.state.Load() == 2*j.taken }

// work takes jobs until own, if there is one, is finished, or none comes.
func work(own *Job) {
	for idle := time.Duration(0); idle < patience; {
		j, late := look(own)
		switch {
		case j != nil:
			j.run(own == nil)
			idle = 0
		case late:
			runtime.Gosched()
			idle += turn
		default:
			return
		}
	}
}

// look returns a job that it has taken, or nil once own is finished or its turn is over.
func look(own *Job) (j *Job, late bool) {
	const looksPerClock = 64
	var since time.Time
	for looks := 1; own == nil || !own.finished(); looks++ {
		j = take()
		switch {
		case j != nil:
			return j, false
		case looks == looksPerClock:
			since = time.Now()
		case looks%looksPerClock == 0 && time.Since(since) > turn:
			return nil, true
		}
	}
	return nil, false
}

func take() *Job {
	for i := range crew.offers {
		if j := crew.offers[i].Load(); j != nil && crew.offers[i].CompareAndSwap(j, nil) {
			return j
		}
	}
	return nil
}

func (j *Job) run(byHelper bool) {
	if byHelper {
		crew.idle.Add(-1)
	}
	j.do()
	if byHelper {
		crew.idle.Add(1)
	}
	if j.state.Add(2)%2 == 1 {
		j.wake <- struct{}{}
	}
}

// MaxParts is the most parts that are of use to [Split].
const MaxParts = len(crew.offers)

// Split returns a function that does every part and waits: the first on the caller's core, and the others as jobs.
// Unlike [For], it allocates nothing, and pays for work of a few microseconds if it is called often.
func Split(shared bool, parts ...func()) func() {
	var jobs []*Job
	for _, part := range parts[1:] {
		jobs = append(jobs, NewJob(shared, part))
	}
	return func() {
		for _, j := range jobs {
			j.Offer()
		}
		parts[0]()
		for _, j := range jobs {
			j.Finish()
		}
	}
}
