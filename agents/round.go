package agents

import "context"

type watcherKey struct{}

// WatchRound returns a context in which [Simulated] calls watch.
func WatchRound(ctx context.Context, watch func(steps int)) context.Context {
	return context.WithValue(ctx, watcherKey{}, watch)
}

// Simulated says how many steps a [Planner]'s round has taken so far, which moves a run's progress bar.
// Call it often, with the context and on the goroutine of Plan.
func Simulated(ctx context.Context, steps int) {
	if watch, ok := ctx.Value(watcherKey{}).(func(int)); ok {
		watch(steps)
	}
}
