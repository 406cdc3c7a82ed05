package tune

import (
	"context"
	"sync"
)

// A task is a job, and what its study does with the news of it.
type task struct {
	job     Job
	prune   func(rung int, value float64) (bool, error)
	finish  func(Outcome) error
	started bool

	pool *pool
}

func (t *task) Started() {
	t.pool.lock.Lock()
	defer t.pool.lock.Unlock()
	t.started = true
	t.pool.wake.Signal()
}

func (t *task) Prune(rung int, value float64) bool {
	t.Started()
	t.pool.lock.Lock()
	defer t.pool.lock.Unlock()
	prune, err := t.prune(rung, value)
	if err != nil {
		t.pool.stop(err)
	}
	return prune
}

// A pool runs tasks side by side. It asks for the next only once the last has started, so that it keeps any
// number of workers busy, and yet each trial is proposed as late, and so as well informed, as it can be.
type pool struct {
	execute Executor
	size    int
	changed func()
	lock    *sync.Mutex // held whenever the pool calls the study
	wake    sync.Cond
	stop    context.CancelCauseFunc
}

// run takes tasks from next, which is told how many are running, until it has none and none is.
func (p *pool) run(ctx context.Context, next func(running int) (*task, error)) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	p.wake.L, p.stop = p.lock, stop
	p.lock.Lock()
	defer p.lock.Unlock()
	p.changed()

	running, last := 0, &task{started: true}
	for {
		if ctx.Err() == nil && running < p.size && last.started {
			t, err := next(running)
			if err != nil {
				stop(err)
			} else if t != nil {
				running, last, t.pool = running+1, t, p
				go func() {
					outcome, err := p.execute(ctx, t.job, t)
					p.lock.Lock()
					defer p.lock.Unlock()
					if err == nil {
						err = t.finish(outcome)
						p.changed()
					}
					if err != nil {
						stop(err)
					}
					running, t.started = running-1, true
					p.wake.Signal()
				}()
				continue
			}
		}
		if running == 0 {
			return context.Cause(ctx)
		}
		p.wake.Wait()
	}
}
