package parallel

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

func TestJobsWaitUntilTheyFit(t *testing.T) {
	for bytes, want := range map[int64]int64{1: 10, 30: 3, 100: 1, 1000: 1} {
		synctest.Test(t, func(t *testing.T) {
			b, end := newBudget(100), make(chan struct{})
			var started atomic.Int64
			for range 10 {
				go func() {
					release, err := b.reserve(t.Context(), bytes)
					if err != nil {
						t.Error(err)
						return
					}
					defer release()
					started.Add(1)
					<-end
				}()
			}
			synctest.Wait()
			atOnce := started.Load()

			ctx, cancel := context.WithCancel(t.Context())
			go cancel()
			if _, err := b.reserve(ctx, 100); !errors.Is(err, context.Canceled) {
				t.Errorf("a wait that was cancelled gave %v", err)
			}
			close(end)
			synctest.Wait()
			if atOnce != want || started.Load() != 10 {
				t.Errorf("%d bytes each: %d jobs at once, want %d; %d in all", bytes, atOnce, want, started.Load())
			}
		})
	}
}

func TestAllocatedSeesWhatIsBuilt(t *testing.T) {
	var built []byte
	bytes := Allocated(func() { built = make([]byte, 8<<20) })
	if size := int64(len(built)); bytes < size || bytes > 2*size || Memory() < bytes {
		t.Errorf("%d bytes were counted as %d, of %d", size, bytes, Memory())
	}
}
