package lattice

import (
	"slices"

	"github.com/gyrogym/gyrogym/internal/parallel"
)

// A playback takes each block through many steps by itself, which stays in the cache and can go to a spare core.
type playback struct {
	run    func()
	states [2]*State
	rates  []float64
}

// Play takes a state through a step for each rate, as [Stepper.Step] does. It overwrites both states, and returns
// first the one that holds the result.
func (s *Stepper) Play(st, spare *State, rates []float64) (final, other *State) {
	if len(rates) == 0 { // even no work would set a spare core spinning
		return st, spare
	}
	const parts = 4 // so that a core which comes late still finds one
	compiled := slices.ContainsFunc(s.cases, func(c steppedCase) bool { return c.propagators[0][0] == nil })
	if s.blocks() < parts || compiled || s.field != nil || slices.ContainsFunc(rates, s.between) {
		for _, rate := range rates {
			s.Step(spare, st, rate)
			st, spare = spare, st
		}
		return st, spare
	}
	p := &s.playback
	if p.run == nil {
		var jobs []func()
		for i := range parts {
			jobs = append(jobs, func() { s.playBlocks(i*s.blocks()/parts, (i+1)*s.blocks()/parts) })
		}
		p.run = parallel.Split(true, jobs...)
	}
	p.states, p.rates = [2]*State{st, spare}, rates
	p.run()
	final, other = p.states[len(rates)%2], p.states[1-len(rates)%2]
	final.Tick = st.Tick + len(rates)
	return final, other
}

func (s *Stepper) playBlocks(first, end int) {
	p, size, each := &s.playback, s.basis.blockSize(), s.basis.blocks()
	exposures := s.exposures[p.states[0].Tick:]
	for i := first; i < end; i++ {
		c, k := &s.cases[i/each/len(s.directions)], i/each%len(s.directions)
		from, to := p.states[0].sheets[i*size:], p.states[1].sheets[i*size:]
		for step, rate := range p.rates {
			gained := exposures[step+1].since(exposures[step])
			s.propagator(c, k, rate).apply(to, from, i%each, s.directions[k].of(gained)+s.directions[k][Depth])
			from, to = to, from
		}
	}
}
