package shaken

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/spaces"
	"github.com/gyrogym/gyrogym/task"
)

// An observation is P₋₃ … P₃, y/40 and p_y/4. The full one goes on with the share of the episode that has passed,
// P₋₆ … P₆, and the real and imaginary parts of each coherence from c̄₋₆·c₋₅ to c̄₅·c₆. No count shows those,
// so they are left out under shot noise. Last may come the draw: the places of Ω and the depth in their ranges.
const (
	paperReach, observedReach = 3, 6

	beltAt        = 2*paperReach + 1
	timeAt        = beltAt + 2
	populationsAt = timeAt + 1
	coherencesAt  = populationsAt + 2*observedReach + 1
	fullLength    = coherencesAt + 4*observedReach
)

type observer struct {
	space    spaces.Box
	belt     [][2]float32 // the belt's features at each tick
	obs      []float32
	features int     // of obs, without the draw
	atoms    float64 // that are counted, or 0 for exact populations
	source   rand.PCG
}

func newObserver(m Model) observer {
	length := timeAt
	if m.Observation == "full" {
		length = fullLength
	}
	if m.ObservedAtoms > 0 {
		length = min(length, coherencesAt)
	}
	o := observer{features: length, atoms: float64(m.ObservedAtoms)}
	if m.ObserveDraw {
		length += len(task.Place{})
	}
	o.space, o.obs = spaces.NewBox(length, 0, 1), make([]float32, length)
	for i := min(coherencesAt, o.features); i < length; i++ {
		o.space.Low[i] = -1
	}
	times, belt := m.TimeGrid(), m.Problem.Belt(m.Duration)
	for tick := range times.Steps + 1 {
		y, velocity := belt.At(float64(tick) * times.Step)
		features := [2]float32{float32(y / 40), float32(velocity / 2 / 4)}
		for i, x := range features {
			o.space.Low[beltAt+i] = min(o.space.Low[beltAt+i], x)
			o.space.High[beltAt+i] = max(o.space.High[beltAt+i], x)
		}
		o.belt = append(o.belt, features)
	}
	return o
}

func (o *observer) observe(moments *lattice.Moments, tick int) []float32 {
	populations := func(dst []float32, reach int) {
		for i := range 2*reach + 1 {
			dst[i] = moments.Population(i - reach)
			if dst[i] > 1 { // by rounding
				dst[i] = 1
			}
		}
	}
	populations(o.obs, paperReach)
	o.obs[beltAt], o.obs[beltAt+1] = o.belt[tick][0], o.belt[tick][1]
	if o.features > timeAt {
		o.obs[timeAt] = float32(tick) / float32(len(o.belt)-1)
		populations(o.obs[populationsAt:], observedReach)
	}
	if o.atoms > 0 {
		o.count()
	}
	if o.features == fullLength {
		for i := range 2 * observedReach {
			o.obs[coherencesAt+2*i], o.obs[coherencesAt+2*i+1] = moments.Coherence(i - observedReach)
		}
	}
	return o.obs
}

// count turns the populations into the shares of one multinomial sample of the atoms.
func (o *observer) count() {
	populations := o.obs[:beltAt]
	if o.features > timeAt {
		populations = o.obs[populationsAt:coherencesAt]
	}
	atoms, rest := o.atoms, 1.0
	for i, p := range populations {
		var counted float64
		if share := float64(p) / rest; atoms > 0 && share >= 1 {
			counted = atoms
		} else if atoms > 0 && share > 0 {
			counted = distuv.Binomial{N: atoms, P: share, Src: &o.source}.Rand()
		}
		populations[i], atoms, rest = float32(counted/o.atoms), atoms-counted, rest-float64(p)
	}
	copy(o.obs[:beltAt], populations[(len(populations)-beltAt)/2:])
}

// showDraw keeps an episode's draw in its observations, if those have room for it.
func (o *observer) showDraw(x task.Place, r task.Ranges) {
	shown := o.obs[o.features:]
	clear(shown)
	for i, width := range []float64{r.OmegaRange, r.DepthError}[:len(shown)] {
		if width > 0 {
			shown[i] = float32(x[i])
		}
	}
}
