package twin

import (
	"fmt"
	"testing"
)

// A step updates the generator, the discriminator and the encoder.
func BenchmarkStep(b *testing.B) {
	s := DefaultSettings()
	s.Steps = 1
	all := trainingShots().Shots
	l, rng := newLearner(must(Train(b.Context(), trainingShots(), s, nil))), s.stream(stepStreams)
	l.step(all, s.Rate, false, rng) // the first one touches all of the memory
	for b.Loop() {
		l.step(all, s.Rate, false, rng)
	}
}

func BenchmarkTrainLinear(b *testing.B) {
	for _, n := range []int{3600, 36000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			set := simulate(n, 0, 1)
			for b.Loop() {
				must(Train(b.Context(), set, linearSettings(), nil))
			}
		})
	}
}

func BenchmarkScore(b *testing.B) {
	s := DefaultSettings()
	s.Steps = 1
	m := calibrated(trainingShots(), s)
	for _, n := range []int{1, 360, 3600} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			all := simulate(n, 0, 5).Shots
			for b.Loop() {
				must(m.Score(b.Context(), setOf(all...)))
			}
			b.ReportMetric(b.Elapsed().Seconds()*1e3/float64(b.N*n), "ms/shot")
		})
	}
}

func BenchmarkSensitivity(b *testing.B) {
	for _, n := range []int{360, 3600} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			m, trial := linearModel(), Trial{simulate(n, 0, 5), []Push{{testForce, simulate(n, testForce, 6)}}, 38}
			for b.Loop() {
				must(m.Sensitivity(b.Context(), trial))
			}
		})
	}
}
