package parallel

import (
	"runtime"
	"sync"
	"testing"
	"time"
)

func TestNestedJobsAreEachDoneOnce(t *testing.T) {
	for _, cores := range []int{1, 2, 5} {
		before := runtime.GOMAXPROCS(cores)
		var owners sync.WaitGroup
		for range 2 {
			owners.Go(func() {
				var counts [3]int
				inner := Split(true, func() { counts[0]++ }, func() { counts[1]++ })
				outer := Split(true, func() { counts[2]++ }, inner)
				for n := 1; n <= 2000; n++ {
					if outer(); counts != [3]int{n, n, n} {
						t.Errorf("on %d cores, after %d rounds: %v", cores, n, counts)
						return
					}
				}
			})
		}
		owners.Wait()
		runtime.GOMAXPROCS(before)
	}
}

func TestASpareCoreTakesAJobAndWakesItsOwner(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	for crew.extra.Load() > 0 { // helpers leave by themselves
		runtime.Gosched()
	}
	begun, done := make(chan bool), false
	job := NewJob(true, func() {
		begun <- true
		time.Sleep(10 * patience)
		done = true
	})
	job.Offer()
	<-begun
	if job.Finish(); !done {
		t.Error("Finish did not wait")
	}
}

func TestNothingIsOfferedWhenEveryCoreIsOccupied(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	defer Occupy()()
	defer Occupy()()
	job := NewJob(true, func() {})
	if job.Offer(); job.offer != nil {
		t.Error("the job was offered")
	}
	job.Finish()
}

func BenchmarkSplit(b *testing.B) {
	var sums [2][16]float64
	part := func(k int) func() {
		return func() {
			for range 2000 {
				sums[k][0]++
			}
		}
	}
	both := Split(true, part(0), part(1))
	b.ReportAllocs()
	for b.Loop() {
		both()
	}
}
